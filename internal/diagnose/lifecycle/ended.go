package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// bootTime is how soon after its launch a machine that ends has not had the time to fail at joining.
const bootTime = 5 * time.Minute

// endedEarly returns the event that tells of the end of a claim's machine, soon after its launch and before it joined.
// That is the interruption queue's notice, or else the removal of the claim.
func endedEarly(v *diagnose.View, name string) *state.Event {
	var launched, end *state.Event
	for _, event := range EventsOf(v, name) {
		switch event.Reason {
		case karpenter.ConditionLaunched:
			launched = lo.Ternary(event.BecameTrue(), event, launched)
		case karpenter.ConditionRegistered:
			if event.BecameTrue() {
				return nil
			}
		case "SpotInterrupted", "DisruptionTerminating", "CapacityReservationInstanceInterrupted":
			return nil
		case "InstanceTerminating", "Finalized":
			end = cmp.Or(end, event)
		}
	}
	if launched == nil || end == nil || end.First.Sub(launched.First) > bootTime || failureEvent(v, name) != nil {
		return nil
	}
	return end
}

// EndedEarly reports that the cloud ends a pool's machines as they start, if two of some claims had notice of it, or one has gone whose class names a key.
func EndedEarly(v *diagnose.View, pool *karpenter.Pool, claims []string) []finding.Finding {
	ends := lo.Compact(lo.Map(claims, func(name string, _ int) *state.Event { return endedEarly(v, name) }))
	flaw := nodeclass.EncryptionKey(v.ClassOf(pool))
	notices := lo.CountBy(ends, func(e *state.Event) bool { return e.Reason == "InstanceTerminating" })
	// One claim that went with no notice, and that no other has followed, may have been deleted by hand.
	alone := notices == 0 && len(ends) == 1 && !slices.ContainsFunc(v.StateNodesOf(pool), func(host state.StateNode) bool { return host.Claim.Created.After(ends[0].First.Add(-time.Minute)) })
	if len(ends) == 0 || notices < 2 && (alone || nodeclass.NamedKey(v.ClassOf(pool)) == "") {
		return nil
	}
	last := lo.LatestBy(ends, func(e *state.Event) time.Time { return e.Last })
	// A node that has joined since shows that the cause has gone.
	if slices.ContainsFunc(v.StateNodesOf(pool), func(host state.StateNode) bool { return host.Node != nil && host.Claim.Created.After(last.Last) }) {
		return nil
	}
	f := finding.Finding{
		Code: finding.LaunchMachineEnded, Severity: finding.Critical, Confidence: finding.Likely, Subject: pool.Ref(),
		Summary:  "Machines of NodePool " + pool.Name + " end within minutes of their launch, before they join, and Karpenter launches the next.",
		Evidence: []finding.Evidence{v.EventEvidence(last)},
		Fix:      "The cluster does not show why. The cloud's record of those machines does; their IDs are in " + finding.LogCall(last.Name),
	}
	f.Covers(lo.Map(ends, func(e *state.Event, _ int) string { return e.Name }))
	if flaw != nil {
		flaw.Explain(&f)
		f.Fix += " EC2 keeps the reason for about an hour:"
	}
	f.Suggest(v.Provider(pool.Template.Class).StateReasonCommand(pool.Name))
	return []finding.Finding{f}
}

// recentlyEnded is [EndedEarly] for the pool's claims that have gone lately.
func recentlyEnded(v *diagnose.View, pool *karpenter.Pool) []finding.Finding {
	type key struct{}
	gone := diagnose.Once(v, key{}, func() map[string][]string {
		byPool := map[string][]string{}
		for _, event := range launchesWithoutJoin(v.Cluster) {
			if v.Now.Sub(event.Last) <= recent && v.Claim(event.Name) == nil {
				byPool[PoolName(event.Name)] = append(byPool[PoolName(event.Name)], event.Name)
			}
		}
		return byPool
	})
	if len(gone[pool.Name]) == 0 {
		return nil
	}
	return EndedEarly(v, pool, lo.Uniq(gone[pool.Name]))
}

// launchesWithoutJoin are few, also where pools turn over many nodes.
func launchesWithoutJoin(c *state.Cluster) []*state.Event {
	type key struct{}
	return state.Remember(c, key{}, c.Revision(state.Launches), func() []*state.Event {
		joined := lo.Keyify(lo.Map(c.EventsWithReason(karpenter.ConditionRegistered, time.Time{}), func(e *state.Event, _ int) string { return e.Name }))
		return slices.DeleteFunc(c.EventsWithReason(karpenter.ConditionLaunched, time.Time{}), func(e *state.Event) bool { return lo.HasKey(joined, e.Name) })
	})
}

// OfPool returns what goes wrong with a pool's machines once they are launched, as far as no claim shows it.
func OfPool(v *diagnose.View, pool *karpenter.Pool) []finding.Finding {
	return append(recentlyEnded(v, pool), UndeclaredTaints(v, pool)...)
}
