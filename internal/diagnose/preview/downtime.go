package preview

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Downtime is a workload that would have no ready replica.
type Downtime struct {
	// Pods are the ready ones that go together.
	Pods
	// Returns says whether one of them gets another node. It is Maybe where that is up to a node group.
	Returns simulate.Verdict

	// nodes are theirs, and atOnce is set when those are deleted or lost.
	nodes  []string
	atOnce bool
}

// findDowntime looks for the workloads whose ready pods all go together: with the nodes that go at once, or on one that is replaced.
func (f *forecast) findDowntime() {
	ready := func(pods []*state.Pod) []*state.Pod {
		return lo.Filter(pods, func(pod *state.Pod, _ int) bool { return pod.Ready && !pod.Terminating() && !pod.Finishes })
	}
	var lost, drained []*state.Pod
	for _, node := range f.atOnce {
		if node.Cause == lostCause {
			lost = append(lost, ready(node.Load.Pods)...)
		} else {
			drained = append(drained, ready(node.Load.Pods)...)
		}
	}
	f.addDowntime(slices.Concat(lost, lo.Reject(drained, f.guarded)), true)
	going := slices.Concat(hostsOf(f.Replaced), f.again)
	caused := lo.SliceToMap(going, func(host state.StateNode) (*karpenter.Claim, bool) { return host.Claim, true })
	for _, removal := range f.settled.Removed {
		if caused[removal.Node.Claim] {
			f.addDowntime(lo.Reject(ready(removal.Node.Load.Pods), f.guarded), false)
		}
	}
	slices.SortStableFunc(f.Down, func(a, b Downtime) int {
		return cmp.Or(cmp.Compare(a.Returns, b.Returns), mostFirst(a.Pods, b.Pods))
	})
	// One replica is down for a moment in any rollout, which its owners have chosen.
	single, others := lo.FilterReject(f.Down, func(d Downtime, _ int) bool { return d.Count == 1 && d.Returns == simulate.Yes && !d.atOnce })
	if len(others) > 0 {
		f.Findings = append(f.Findings, describeDowntime(others))
	} else if len(single) > 0 {
		brief := describeDowntime(single)
		brief.Severity = finding.Info
		f.Findings = append(f.Findings, brief)
	}
}

// guarded reports a pod of which a PDB lets a drain take no last one.
func (f *forecast) guarded(pod *state.Pod, _ int) bool {
	type key struct{ *state.Template }
	return diagnose.Once(f.after, key{pod.Template}, func() bool {
		return slices.ContainsFunc(f.after.PDBsOver(pod.Template), func(at int32) bool {
			pdb := f.after.PDBs()[at]
			return simulate.Needed(pdb, int(max(pdb.Status.ExpectedPods, 1))) > 0
		})
	})
}

func (f *forecast) addDowntime(going []*state.Pod, atOnce bool) {
	for _, p := range countPods(going) {
		type key struct{ ref string }
		pods := diagnose.Once(f.before, key{p.Workload}, func() []*state.Pod {
			return lo.Filter(runningPods(f.before, p.sample.Namespace, p.sample.Workload), func(pod *state.Pod, _ int) bool { return pod.Ready })
		})
		if p.Count < len(pods) || slices.ContainsFunc(f.resizes, func(r *resize) bool { return r.name == p.Workload && len(r.removed) > 0 }) {
			continue
		}
		returns := simulate.No
		switch {
		case p.sample.Bare():
		case slices.ContainsFunc(pods, func(pod *state.Pod) bool { return f.cluster.NodeOf(pod) != nil }):
			returns = simulate.Yes
		case f.ofNodeGroup(p.sample):
			returns = simulate.Maybe
		}
		if slices.Contains(f.before.Controller().Pods, p.sample) {
			f.note("Karpenter itself would be down, and launches nothing until it is back. The rest takes it to come back.")
		}
		f.Down = append(f.Down, Downtime{Pods: p, Returns: returns, nodes: lo.Uniq(lo.Map(pods, func(pod *state.Pod, _ int) string { return pod.Node })), atOnce: atOnce})
	}
}

func describeDowntime(down []Downtime) finding.Finding {
	pods := lo.Map(down, func(d Downtime, _ int) Pods { return d.Pods })
	first, lasting := down[0], lo.CountBy(down, func(d Downtime) bool { return d.Returns == simulate.No })
	f := finding.Finding{Code: finding.PreviewDowntime, Severity: finding.Warning, Confidence: lo.Ternary(first.atOnce, finding.Confirmed, finding.Likely), Subject: first.Workload}
	f.Summary = text.Value(nameOrCount(pods, "workload")) + " would have no ready replica"
	switch {
	case lasting == 0:
		f.Summary += " until new pods start."
	case lasting == len(down):
		f.Severity, f.Summary = finding.Critical, f.Summary+", and would not come back."
	default:
		f.Severity, f.Summary = finding.Critical, fmt.Sprintf("%s, and %d of them would not come back.", f.Summary, lasting)
	}
	f.Add(first.Workload, "ready pods", fmt.Sprintf("%d, on %s", first.Count, text.List(first.nodes, 2)))
	f.Covers(workloadsOf(pods))
	if f.Fix = "Run two replicas or more, spread over nodes and zones, with a PDB that keeps one."; lasting > 0 {
		f.Fix = lo.Ternary(first.sample.Bare(), "Nothing makes a pod without an owner anew: give it one.", "First fix what keeps its pods from another node.")
	}
	return f
}
