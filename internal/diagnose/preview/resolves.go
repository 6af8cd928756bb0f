package preview

import (
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/controller"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/disruption"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/drift"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/termination"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Resolved is a finding that the cluster has now, and would not have after the change.
type Resolved struct {
	Code    finding.Code
	Subject string
	// Confidence is only likely where the change rests on a placeholder, or on what the cloud has yet to resolve.
	Confidence finding.Confidence
}

type findingKey struct {
	code    finding.Code
	subject string
}

func keyOf(f finding.Finding, _ int) findingKey { return findingKey{f.Code, f.Subject} }

// keysOf adds the other objects that a finding stands for, where it names its subject among them.
func keysOf(f finding.Finding, _ int) []findingKey {
	subjects := lo.Ternary(slices.Contains(f.Affected, f.Subject), f.Affected, []string{f.Subject})
	return lo.Map(subjects, func(subject string, _ int) findingKey { return findingKey{f.Code, subject} })
}

func (t *trial) resolve(keys ...findingKey) {
	for _, key := range keys {
		doubted := t.doubted[key.subject] || key.code.Family() != "audit" && (len(t.unresolved) > 0 || lo.Contains(lo.Values(t.doubted), true))
		t.Resolves = append(t.Resolves, Resolved{key.code, key.subject, lo.Ternary(doubted, finding.Likely, finding.Confirmed)})
	}
}

// gone returns the findings that a diagnosis no longer has. One finding may stand for several objects under the
// name of the first, so one that has only joined another is not gone.
func gone(before, after []finding.Finding) []findingKey {
	fewer, left := map[finding.Code]int{}, lo.Keyify(lo.FlatMap(after, keysOf))
	for _, f := range before {
		fewer[f.Code] += max(f.Count, 1)
	}
	for _, f := range after {
		fewer[f.Code] -= max(f.Count, 1)
	}
	return lo.Filter(lo.FlatMap(before, keysOf), func(key findingKey, _ int) bool { return fewer[key.code] > 0 && !lo.HasKey(left, key) })
}

// findResolved puts to the fork the diagnoses that have something to say of an object that changes.
func (t *trial) findResolved() {
	changed := lo.SliceToMap(t.Objects, func(o Object) (string, bool) { return o.Ref, o.Action != Unchanged })
	for _, p := range t.pools {
		if p.before != nil && (p.after == nil || p.mayDrift) && !t.changesNothing() {
			changed[p.before.Ref()] = true
			if class := t.before.ClassOf(p.before); class != nil {
				changed[class.Ref()] = true
			}
		}
	}
	// What cannot launch has no other findings, which is no cure of those.
	if !lo.Contains(lo.Values(changed), true) || slices.ContainsFunc(t.pools, func(p touchedPool) bool { return p.broken }) {
		return
	}
	isChanged := func(f finding.Finding) bool { return changed[f.Subject] }
	compare := func(diagnosis func(*diagnose.View) []finding.Finding) {
		if now := diagnosis(t.before); slices.ContainsFunc(now, isChanged) {
			t.resolve(lo.Filter(gone(now, diagnosis(t.after)), func(key findingKey, _ int) bool { return changed[key.subject] })...)
		}
	}
	compare(nodeclass.Findings)
	t.resolveDrift()
	t.resolveStall()
	if t.unchanged == nil {
		return
	}
	compare(func(v *diagnose.View) []finding.Finding {
		return lo.FlatMap(v.Pools(), func(pool *karpenter.Pool, _ int) []finding.Finding { return scheduling.PoolFindings(v, pool) })
	})
	compare(termination.Findings)
	compare(t.blockers)
	t.resolveUnmovable()
}

// blockers are what holds the nodes that the change bears on. Those of a pool that is deleted go by other rules.
func (t *trial) blockers(v *diagnose.View) []finding.Finding {
	var hosts []*simulate.Candidate
	if len(t.pdbs)+len(t.proposal.DeletePDBs) > 0 {
		hosts = simulate.Candidates(v.Reading)
	} else {
		for _, p := range t.pools {
			if p.before != nil && p.after != nil {
				hosts = append(hosts, simulate.CandidatesOf(v.Reading, lo.Ternary(v == t.before, p.before, p.after))...)
			}
		}
	}
	// A policy with nothing to fix only waits out consolidateAfter, as the fork's nodes have yet to.
	return lo.Reject(disruption.Examine(v, hosts, disruption.Quick).Findings, func(f finding.Finding, _ int) bool {
		return f.Code == finding.DisruptionPolicy && len(f.Commands) == 0
	})
}

// resolveStall is for claims that cannot launch. Deleting them helps only if their pools make no more.
func (t *trial) resolveStall() {
	if !slices.ContainsFunc(t.proposal.Delete, func(o *karpenter.Object) bool { return t.roleOf(o.Type.GroupKind()) == karpenter.KindNodeClaim }) {
		return
	}
	store := t.after.Fork()
	for _, claim := range t.before.Starting() {
		pool := t.after.PoolOf(claim)
		if slices.Contains(t.proposal.Delete, &claim.Object) && pool != nil && simulate.LimitsOf(t.after.Reading, pool).Reached() {
			store.Delete(claim.Type.GroupKind(), "", claim.Name)
		}
	}
	if len(controller.Stalled(t.after.With(store.Current()))) == 0 {
		t.resolve(lo.Map(controller.Stalled(t.before), keyOf)...)
	}
}

// resolveUnmovable asks where pods would go, which is slow, only for a few that their own pool refuses now and would take.
func (t *trial) resolveUnmovable() {
	var pods []*state.Pod
	for _, p := range t.pools {
		if p.before == nil || p.after == nil || !t.touchesFit(&p) {
			continue
		}
		running := lo.FlatMap(t.before.StateNodesOf(p.before), func(host state.StateNode, _ int) []*state.Pod { return host.Load.Pods })
		pods = append(pods, lo.Filter(lo.UniqBy(running, func(pod *state.Pod) *state.Needs { return pod.Needs }), func(pod *state.Pod, _ int) bool {
			return !pod.Daemon && simulate.FitsPool(t.before.Reading, pod, p.before) == simulate.No && simulate.FitsPool(t.after.Reading, pod, p.after) == simulate.Yes
		})...)
	}
	t.resolve(gone(unmovable(t.before, pods), unmovable(t.after, pods))...)
}

func unmovable(v *diagnose.View, pods []*state.Pod) []finding.Finding {
	const most = 5
	return lo.Filter(disruption.Examine(v, simulate.CandidatesUnder(v.Reading, lo.Subset(pods, 0, most)), disruption.Simulated).Findings, func(f finding.Finding, _ int) bool {
		return f.Code == finding.DisruptionPodsCannotMove
	})
}

// resolveDrift goes by the rule, since the fork's claims keep their Drifted condition.
func (t *trial) resolveDrift() {
	var now, later []findingKey
	for _, p := range t.pools {
		if !p.mayDrift || p.before == nil {
			continue
		}
		drifted := lo.Filter(t.before.StateNodesOf(p.before), func(host state.StateNode, _ int) bool { return staying(host) && host.Claim.Drifted() })
		if len(drifted) == 0 {
			continue
		}
		causes := func(forecast *drift.Forecast) []findingKey {
			return lo.FlatMap(drifted, func(host state.StateNode, _ int) []findingKey {
				return lo.Map(forecast.Causes(host.Claim), func(c drift.Cause, _ int) findingKey { return findingKey{c.Code, c.Subject} })
			})
		}
		now, later = append(now, causes(drift.NewForecast(t.before, t.before, p.before))...), append(later, causes(t.driftOf(p.after))...)
	}
	t.resolve(lo.Without(lo.Uniq(now), lo.Uniq(later)...)...)
}

func (t *trial) driftOf(pool *karpenter.Pool) *drift.Forecast {
	forecast := drift.NewForecast(t.before, t.after, pool)
	if class := t.after.ClassOf(pool); class != nil {
		forecast.Resolved = t.lookedUp[class.Ref()]
	}
	return forecast
}

// resolvePending takes a cause as gone when every workload that has it gets its nodes, or is gone itself.
func (f *forecast) resolvePending() {
	if f.before.PendingCount() == 0 || f.unadvertised > 0 {
		return
	}
	waiting := func(pods []Pods) map[string]struct{} { return lo.Keyify(workloadsOf(pods)) }
	anyway, still := waiting(f.unchanged.pending), waiting(countPods(f.cluster.Pending()))
	remade := lo.SliceToMap(f.removedPods(), func(pod *state.Pod) (string, bool) { return pod.Template.Ref(), true })
	freed := func(ref string) bool { return !lo.HasKey(still, ref) && (lo.HasKey(anyway, ref) || remade[ref]) }
	if !slices.ContainsFunc(f.before.Pending(""), func(pod *state.Pod) bool { return freed(pod.Template.Ref()) }) {
		return
	}
	var cured, lasting []findingKey
	for _, w := range scheduling.Explain(f.before, f.before.Pending("")) {
		if keys := lo.Map(w.Findings, keyOf); freed(w.Pods[0].Template.Ref()) {
			cured = append(cured, keys...)
		} else {
			lasting = append(lasting, keys...)
		}
	}
	// The simulation does not repeat what the cloud or a machine did wrong.
	f.resolve(lo.Filter(lo.Without(cured, lasting...), func(key findingKey, _ int) bool {
		return remade[key.subject] || slices.Contains([]string{"pod", "nodepool"}, key.code.Family()) && key.code != finding.NodePoolRegistrationUnhealthy
	})...)
}

// resolveByPods is for findings about a workload whose pods all go. The fork still has those, so no diagnosis can tell.
func (f *forecast) resolveByPods(placings []*placing) {
	for _, p := range placings {
		if len(p.kept) > 0 || len(p.removed) == 0 {
			continue
		}
		if key := (findingKey{finding.AuditControllerOnOwnNode, p.name}); p.foreign > 0 && p.choice.Ignored != nil && slices.Contains(lo.Map(f.audited, keyOf), key) {
			f.resolve(key)
		}
		refused := func(pool *karpenter.Pool) bool {
			return simulate.FitsPool(f.before.Reading, p.removed[0], pool) == simulate.No
		}
		if p.choice.Launches() && lo.EveryBy(f.before.Pools(), refused) {
			f.resolve(lo.Filter(lo.Map(unmovable(f.before, p.removed), keyOf), func(key findingKey, _ int) bool { return key.subject == p.name })...)
		}
	}
	for _, r := range f.resizes {
		optsOut := func(pod *state.Pod) bool { return pod.Annotations[simulate.DoNotDisrupt] != "" }
		if !slices.ContainsFunc(r.removed, optsOut) || slices.ContainsFunc(r.pods(), optsOut) {
			continue
		}
		hosts := simulate.CandidatesUnder(f.before.Reading, r.removed)
		held := slices.Concat(disruption.Examine(f.before, hosts, disruption.Quick).Findings, termination.Of(f.before, hosts))
		f.resolve(lo.Filter(lo.Map(held, keyOf), func(key findingKey, _ int) bool {
			own := key.subject == r.name || slices.ContainsFunc(r.removed, func(pod *state.Pod) bool { return pod.Ref() == key.subject })
			return own && (key.code == finding.DisruptionDoNotDisrupt || key.code == finding.TerminationDoNotDisrupt)
		})...)
	}
}

// settleResolves drops what the preview itself reports.
func (t *trial) settleResolves() {
	reported := lo.Keyify(lo.Map(t.Findings, keyOf))
	t.Resolves = lo.Reject(lo.UniqBy(t.Resolves, func(r Resolved) findingKey { return findingKey{r.Code, r.Subject} }), func(r Resolved, _ int) bool {
		return lo.HasKey(reported, findingKey{r.Code, r.Subject})
	})
}
