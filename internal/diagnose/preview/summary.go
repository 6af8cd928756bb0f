package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/capacity"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func (t *trial) sayRefused() string {
	if t.refused == 0 {
		return ""
	}
	return "The cluster would refuse " + text.Count(t.refused, "object") + "."
}

func (t *trial) sayNodes() string {
	if len(t.Objects)+len(t.proposal.Lose) == len(t.companions)+len(t.proposal.DeleteWorkloads) {
		return ""
	}
	unread := lo.SomeBy(t.edits, func(e edit) bool { return e.role == karpenter.KindNodeClass && !t.before.Read(e.role) })
	if unread || !t.before.Read(karpenter.KindNodePool) || !t.before.Read(karpenter.KindNodeClaim) {
		return "Which nodes would be replaced is unknown, since part of the cluster was not read."
	}
	var parts []string
	add := func(count int, words string) {
		if count > 0 {
			parts = append(parts, text.Count(count, "node")+words)
		}
	}
	going := len(t.Replaced) + len(t.again) + t.leaving
	add(going, t.sayGoing(going))
	add(len(t.MaybeReplaced), " may be replaced, which the cluster does not show")
	if len(parts) == 0 {
		parts = append(parts, t.sayNoNode())
	}
	add(len(t.Undrifted), " would no longer be drifted")
	return strings.Join(parts, "; ") + "."
}

func (t *trial) sayGoing(going int) string {
	words := " would be " + lo.Ternary(len(t.Rollouts) > 0 || slices.ContainsFunc(t.Replaced, func(n Node) bool { return n.Cause == consolidatedCause }) && len(t.atOnce) == 0, "replaced", "removed")
	if len(t.proposal.Lose) > 0 && len(t.atOnce) == going {
		words = " would be lost"
	}
	if len(t.again) > 0 {
		words += fmt.Sprintf(" (%d drifted already)", len(t.again))
	}
	if len(t.Moving) > 0 {
		words += ", moving " + text.Count(total(t.Moving), "pod")
	}
	if stay := lo.SumBy(t.Rollouts, func(r Rollout) int { return r.Stay }); stay > 0 {
		words += fmt.Sprintf(", but the rollout would stall with %d left", stay)
	}
	return words
}

func (t *trial) sayNoNode() string {
	switch {
	case len(t.doubted) == 0 && t.changesNothing():
		return "No change: the cluster has this already"
	case t.unchanged != nil && t.Fleet == nil:
		return "No node would drift; what consolidation would do is unknown, since part of the cluster was not read"
	case t.unchanged != nil && t.Fleet.Incomplete:
		return "No node would drift; what consolidation would do is known only in part"
	case len(t.AlreadyDrifted) > 0:
		return "No node would be replaced but those that have drifted already"
	case t.unchanged != nil && len(t.unchanged.Removed) > 0:
		return "No more nodes would be replaced than without the change"
	}
	return "No node would be replaced"
}

func (t *trial) sayPods() string {
	var sentences []string
	if lasting := lo.CountBy(t.Down, func(d Downtime) bool { return d.Returns == simulate.No }); len(t.atOnce) > 0 && len(t.Down) > 0 {
		sentences = append(sentences, text.Count(len(t.Down), "workload")+" would go down"+lo.Ternary(lasting == 0, lo.Ternary(t.Down[0].Returns == simulate.Yes, " for a while.", "."), fmt.Sprintf(", and %d would stay down.", lasting)))
	}
	if len(t.Stranded) > 0 {
		sentences = append(sentences, text.Count(len(t.Stranded), "running workload")+" would get no new node.")
	}
	if len(t.Pending) > 0 {
		cause := lo.Ternary(t.firstCause == "", "", " ("+t.firstCause+")")
		sentences = append(sentences, fmt.Sprintf("%s of %s would stay pending%s.", text.Count(total(t.Pending), "pod"), text.Value(nameOrCount(t.Pending, "workload")), cause))
	}
	if len(t.Freed) > 0 {
		sentences = append(sentences, text.Count(len(t.Freed), "pending workload")+" would now fit.")
	}
	return strings.Join(sentences, " ")
}

func (t *trial) sayPlaced() string {
	switch placed := len(t.Placements); {
	case len(t.Pending) > 0:
		return ""
	case t.unadvertised > 0:
		return text.Count(t.unadvertised, "workload") + " would get machines and stay pending, for want of a device plugin."
	case t.unplaced > 0:
		return fmt.Sprintf("Karpenter would launch no node for %d of %s.", t.unplaced, text.Count(placed+t.unplaced, "workload"))
	case len(t.Scaled) > 0:
		from, to := lo.SumBy(t.Scaled, func(s Scaled) int { return s.From }), lo.SumBy(t.Scaled, func(s Scaled) int { return s.To })
		return fmt.Sprintf("%s would go from %d to %s%s.", text.Count(len(t.Scaled), "workload"), from, text.Count(to, "pod"), lo.Ternary(t.addedPods > 0, ", and each would get a node", ""))
	case placed == 1:
		return fmt.Sprintf("%s fits NodePool %s.", text.Value(t.Placements[0].Workload), t.Placements[0].Claim.Pool.Name)
	case placed > 1:
		return fmt.Sprintf("The %d workloads fit together.", placed)
	case len(t.workloads) > 0:
		return "A DaemonSet gets no nodes of its own, and takes room on the others."
	}
	return ""
}

func (t *trial) sayFleet() string {
	fleet := t.Fleet
	if fleet == nil {
		return lo.Ternary(t.proposal.Settle || len(t.proposal.DeleteWorkloads) > 0, "Where the fleet would settle is unknown, since part of the cluster was not read.", "")
	}
	other := lo.Ternary(t.changesNothing(), fleet.Now, fleet.Unchanged)
	priced := other.Unpriced+fleet.After.Unpriced == 0
	after, without := spellFleet(fleet.After, priced), spellFleet(other, priced)
	switch {
	case fleet.Incomplete:
		return fmt.Sprintf("The simulation ended early, at %s.", after)
	case t.changesNothing() && t.proposal.Settle:
		return lo.Ternary(after == without, "Left alone, the fleet stays at "+after+".", fmt.Sprintf("Left alone, the fleet goes from %s to about %s.", without, after))
	case t.changesNothing() || after == without && len(t.proposal.DeleteWorkloads) == 0:
		return ""
	}
	return fmt.Sprintf("The fleet would settle at about %s, against %s without the change.", after, without)
}

func spellFleet(fleet simulate.Fleet, priced bool) string {
	if !priced {
		return text.Count(fleet.Nodes, "node")
	}
	return fmt.Sprintf("%s and $%.0f a month", text.Count(fleet.Nodes, "node"), fleet.Hourly*capacity.HoursAMonth)
}
