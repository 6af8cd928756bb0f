package preview

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// narrows reports whether the pool might take fewer pods than before.
func (t *trial) narrows(p *touchedPool) bool {
	return p.before != nil && (p.after == nil || p.broken || !p.mayDrift || t.touchesFit(p))
}

// indifferent are the fields of a pool or class that have no say in which pods fit.
var indifferent = []string{
	"spec.disruption", "spec.weight", "spec.limits", "spec.replicas", "spec.template.metadata.annotations", "spec.template.spec.expireAfter",
	"spec.template.spec.terminationGracePeriod", "spec.template.spec.startupTaints", "spec.userData", "spec.tags", "spec.metadataOptions",
	"spec.role", "spec.instanceProfile", "spec.securityGroupSelectorTerms", "spec.detailedMonitoring",
}

func (t *trial) touchesFit(p *touchedPool) bool {
	return slices.ContainsFunc(t.Objects, func(o Object) bool {
		if o.Ref != p.after.Ref() && o.Ref != p.after.Template.Class.String() && p.after.Template.Class.Kind != "" {
			return false
		}
		for _, change := range o.Changes {
			if !slices.ContainsFunc(indifferent, change.Under) {
				return true
			}
		}
		return false
	}) || t.everyPool
}

// findStranded looks for workloads on the touched pools' nodes that fit their pool now, and then would fit none.
func (t *trial) findStranded() {
	var running groups
	for i := range t.pools {
		if p := &t.pools[i]; t.narrows(p) && t.before.Read(karpenter.KindPod) {
			for _, host := range t.before.HostsOf(p.before) {
				if p.after != nil || p.owns(host) {
					running.add(host.Load.Pods, p)
				}
			}
		}
	}
	if len(running.all) == 0 {
		return
	}
	usable := t.withoutBrokenPools()
	replaced := lo.SliceToMap(t.workloads, func(w workload) (string, bool) { return w.ref(), true })
	stranded := lo.Filter(running.all, func(g group, _ int) bool {
		pod := scheduling.PodOf(g.Pod)
		if g.count == 0 || g.pool.after != nil && !g.pool.broken && scheduling.FitsNodesOf(usable, pod, g.pool.after) != scheduling.No || len(replaced) > 0 && replaced[g.Template.Ref()] {
			return false
		}
		return scheduling.FitsNodesOf(t.before, pod, g.pool.before) != scheduling.No && !slices.ContainsFunc(usable.Pools(), func(pool *karpenter.Pool) bool {
			return scheduling.FitsPool(usable, pod, pool) != scheduling.No && scheduling.Launches(usable, pool)
		})
	})
	if t.Stranded = byWorkload(stranded); len(stranded) > 0 {
		t.Findings = append(t.Findings, t.describeStranded(usable, stranded))
	}
	for _, p := range t.Stranded {
		replaced[p.Workload] = true
	}
	t.findUnspread(usable, replaced)
}

// findUnspread looks for pods that lose their zone or capacity type, and that their own spread or
// anti-affinity keeps out of those that are left. It passes over the workloads that are settled.
func (t *trial) findUnspread(usable *diagnose.View, settled map[string]bool) {
	var moving groups
	var gone []string
	for i := range t.pools {
		for _, host := range t.displaced(&t.pools[i]) {
			moving.add(host.Load.Pods, &t.pools[i])
			gone = append(gone, host.Node.Name)
		}
	}
	if len(moving.all) == 0 {
		return
	}
	store := usable.Fork()
	for _, name := range gone {
		store.Delete(schema.GroupKind{Kind: "Node"}, "", name)
	}
	left, samples := usable.With(store.Current()), lo.KeyBy(moving.all, func(g group) string { return g.Template.Ref() })
	var unspread []Pods
	f := finding.Finding{Code: finding.PreviewStrandsPods, Severity: finding.Critical, Confidence: finding.Likely}
	for _, pods := range byWorkload(moving.all) {
		sample := samples[pods.Workload]
		if settled[pods.Workload] {
			continue
		}
		if placed, why := scheduling.Spread(left, scheduling.PodOf(sample.Pod), pods.Count); why != nil {
			if unspread = append(unspread, Pods{pods.Workload, pods.Count - placed}); len(unspread) == 1 {
				f.Subject, f.Summary, f.Evidence, f.Fix = sample.pool.before.Ref(), why.Summary, why.Evidence, why.Fix
			}
		}
	}
	if len(unspread) > 0 {
		f.Summary = fmt.Sprintf("%s (%s) would get no new node. %s", nameOrCount(unspread, "running workload"), text.Count(total(unspread), "pod"), f.Summary)
		f.Covers(lo.Map(unspread, func(p Pods, _ int) string { return p.Workload }))
		t.Stranded, t.Findings = append(t.Stranded, unspread...), append(t.Findings, f)
	}
}

// displaced returns the pool's nodes in a zone or capacity type that it would no longer launch in.
func (t *trial) displaced(p *touchedPool) []state.Host {
	if !t.narrows(p) || p.broken || p.before.Static() {
		return nil
	}
	var allowed scheduling.Allowance
	if p.after != nil {
		allowed = scheduling.Allowed(t.after, p.after)
	}
	lost := func(values []string, value string) bool {
		return len(values) > 0 && value != "" && !slices.Contains(values, value)
	}
	return lo.Filter(t.before.HostsOf(p.before), func(host state.Host, _ int) bool {
		return host.Node != nil && (p.after == nil && p.owns(host) || lost(allowed.Zones, host.Claim.Zone) || lost(allowed.CapacityTypes, host.Claim.CapacityType))
	})
}

// owns reports whether deleting the pool takes a host.
func (p *touchedPool) owns(host state.Host) bool {
	return host.Claim.Pool.Source == karpenter.LinkedByOwner && host.Claim.BelongsTo(p.before)
}

func (t *trial) withoutBrokenPools() *diagnose.View {
	broken := lo.Filter(t.pools, func(p touchedPool, _ int) bool { return p.broken })
	if len(broken) == 0 {
		return t.after
	}
	store := t.after.Fork()
	for _, p := range broken {
		store.Delete(p.after.Type.GroupKind(), "", p.after.Name)
	}
	return t.after.With(store.Current())
}

func (t *trial) describeStranded(usable *diagnose.View, stranded []group) finding.Finding {
	first, _ := lo.Find(stranded, func(g group) bool { return g.Template.Ref() == t.Stranded[0].Workload })
	f := finding.Finding{
		Code: finding.PreviewStrandsPods, Severity: finding.Critical, Confidence: finding.Confirmed, Subject: first.pool.before.Ref(),
		Summary: fmt.Sprintf("%s (%s) would fit no pool. Karpenter leaves a drifted node with such pods in place, and a pod that loses its node stays pending.",
			nameOrCount(t.Stranded, "running workload"), text.Count(total(t.Stranded), "pod")),
	}
	if first.pool.after == nil || first.pool.after.Static() { // A static pool replaces nodes without a look at their pods.
		f.Summary = fmt.Sprintf("%s (%s) would be evicted and fit no other pool.", nameOrCount(t.Stranded, "running workload"), text.Count(total(t.Stranded), "pod"))
	}
	f.Covers(lo.Map(t.Stranded, func(p Pods, _ int) string { return p.Workload }))
	if why, found := scheduling.Stranded(usable, scheduling.PodOf(first.Pod)); found {
		f.Confidence = why.Confidence
		if first.pool.after != nil && !first.pool.broken && !first.pool.after.Static() {
			f.Evidence = lo.Subset(why.Evidence, 0, finding.MaxAffected)
			f.Summary += " " + why.Summary
		}
	} else {
		f.Confidence = finding.Likely
		f.Summary += " The pools that would take it are not ready, or are at a limit."
	}
	f.Add(first.Template.Ref(), "runs on", first.Node+", of "+first.pool.before.Ref())
	return f
}
