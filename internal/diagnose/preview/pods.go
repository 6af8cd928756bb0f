package preview

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// group is the pods of one template, by the first of them.
type group struct {
	*state.Pod
	count int
	// pool is that of the first one's node.
	pool *touchedPool
}

// groups counts pods by template, in order of first appearance.
type groups struct {
	all   []group
	index map[*state.Template]int
}

func (g *groups) add(pods []*state.Pod, pool *touchedPool) {
	if g.index == nil {
		g.index = map[*state.Template]int{}
	}
	var last *state.Template
	at := -1
	for _, pod := range pods {
		if pod.Template != last {
			var known bool
			if last = pod.Template; pod.Daemon || pod.Mirror {
				at = -1
			} else if at, known = g.index[last]; !known {
				at, g.index[last], g.all = len(g.all), len(g.all), append(g.all, group{Pod: pod, pool: pool})
			}
		}
		if at >= 0 && !pod.Terminating() {
			g.all[at].count++
		}
	}
}

// byWorkload sums groups, most pods first.
func byWorkload(all []group) []Pods {
	counts := map[string]int{}
	for _, g := range all {
		if g.count > 0 {
			counts[g.Template.Ref()] += g.count
		}
	}
	pods := lo.MapToSlice(counts, func(workload string, count int) Pods { return Pods{workload, count} })
	slices.SortFunc(pods, func(a, b Pods) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Workload, b.Workload)) })
	return pods
}

func podsOn(hosts []state.Host) []Pods {
	var g groups
	for _, host := range hosts {
		g.add(host.Load.Pods, nil)
	}
	return byWorkload(g.all)
}

func nameOrCount(pods []Pods, noun string) string {
	if len(pods) == 1 {
		return pods[0].Workload
	}
	return text.Count(len(pods), noun)
}

// findFreed looks for pending workloads that no pool can launch for now, and a touched one then could.
func (t *trial) findFreed() {
	pools := lo.FilterMap(t.pools, func(p touchedPool, _ int) (*karpenter.Pool, bool) { return p.after, p.after != nil && !p.broken })
	if len(pools) == 0 || !t.before.Read(karpenter.KindPod) {
		return
	}
	var pending groups
	pending.add(lo.Filter(t.before.Pending(""), func(pod *state.Pod, _ int) bool { return pod.Waiting().Reason == corev1.PodReasonUnschedulable }), nil)
	freed := lo.Filter(pending.all, func(g group, _ int) bool {
		pod := scheduling.PodOf(g.Pod)
		return g.count > 0 && scheduling.CanLaunch(t.before, pod) == scheduling.No &&
			slices.ContainsFunc(pools, func(pool *karpenter.Pool) bool { return scheduling.FitsPool(t.after, pod, pool) != scheduling.No })
	})
	var first *scheduling.Placement
	var placed []group
	for _, g := range freed {
		if placement := scheduling.Place(t.after, scheduling.PodOf(g.Pod), g.count); placement.Pool != nil {
			placed = append(placed, g)
			if first == nil {
				first = &placement
			}
			if t.confidenceIn(placement) != finding.Confirmed {
				first.Confidence = finding.Likely
			}
		}
	}
	if t.Freed = byWorkload(placed); first == nil {
		return
	}
	f := finding.Finding{
		Code: finding.PreviewFits, Severity: finding.Info, Confidence: first.Confidence, Subject: placed[0].Template.Ref(),
		Summary: fmt.Sprintf("%s (%s pending) would now get nodes.", nameOrCount(t.Freed, "workload"), text.Count(total(t.Freed), "pod")),
	}
	f.Add(f.Subject, "fits", first.Pool.Ref())
	f.Covers(lo.Map(t.Freed, func(p Pods, _ int) string { return p.Workload }))
	t.Findings = append(t.Findings, f)
}

// confidenceIn is only likely in a pool that rests on a placeholder, or on a class that the cloud has yet to resolve.
func (t *trial) confidenceIn(placement scheduling.Placement) finding.Confidence {
	pool := placement.Pool
	if class := t.after.ClassOf(pool); t.doubted[pool.Ref()] || class != nil && (t.doubted[class.Ref()] || t.unresolved[class.Ref()]) {
		return finding.Likely
	}
	return placement.Confidence
}
