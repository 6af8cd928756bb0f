package preview

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/disruption"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

const deletedCause = "deleted"

// deleteNodes reports the claims that are deleted, by name or with the pool that owns them.
func (t *trial) deleteNodes() map[*karpenter.Claim]bool {
	deleted := map[*karpenter.Claim]bool{}
	var draining []*disruption.Profile
	for _, object := range t.proposal.Delete {
		hosts := lo.Filter(t.goWith(object), func(host state.Host, _ int) bool { return staying(host) && !deleted[host.Claim] })
		if len(hosts) == 0 {
			continue
		}
		for _, host := range hosts {
			deleted[host.Claim] = true
			t.Replaced, draining = append(t.Replaced, Node{Host: host, Cause: deletedCause}), append(draining, disruption.ProfileOf(t.before, host))
		}
		t.Findings = append(t.Findings, describeDeletion(object, hosts))
	}
	if len(draining) == 0 {
		return nil
	}
	for _, hold := range lo.Subset(disruption.DrainHolds(t.before, draining), 0, disruption.MaxHolds) {
		f := hold.Describe(t.before)
		f.Summary += ". It would hold up the drain of " + text.Count(len(hold.Hosts), "node")
		if lo.EveryBy(hold.Hosts, func(host *disruption.Profile) bool { return host.Claim.TerminationGracePeriod != nil }) {
			f.Summary += " until the terminationGracePeriod ends"
		}
		f.Summary += "."
		t.Findings = append(t.Findings, f)
	}
	return deleted
}

func (t *trial) goWith(object *karpenter.Object) []state.Host {
	if karpenter.KindOf(object.Type.GroupKind()) == karpenter.KindNodeClaim {
		return []state.Host{t.before.Host(t.before.Claim(object.Name))}
	}
	p, isPool := lo.Find(t.pools, func(p touchedPool) bool { return p.after == nil && p.before.Ref() == object.Ref() })
	if !isPool {
		return nil
	}
	return lo.Filter(t.before.Hosts(), func(host state.Host, _ int) bool {
		return host.Claim.Pool.Source == karpenter.LinkedByOwner && host.Claim.BelongsTo(p.before)
	})
}

func describeDeletion(object *karpenter.Object, hosts []state.Host) finding.Finding {
	f := finding.Finding{Code: finding.PreviewReplacesNodes, Severity: finding.Warning, Confidence: finding.Confirmed, Subject: object.Ref()}
	cover(&f, hosts)
	if karpenter.KindOf(object.Type.GroupKind()) == karpenter.KindNodeClaim {
		f.Summary = fmt.Sprintf("Deleting %s drains %s at once, before any replacement is ready.", object.Ref(), hosts[0].Name())
		f.Fix = "Make sure that its workloads can spare those pods for a few minutes."
		return f
	}
	f.Severity = finding.Critical
	f.Summary = fmt.Sprintf("Deleting %s %s drains its %s at once, whatever its budgets say and before any replacement is ready.", object.Type.Kind, object.Name, text.Count(len(hosts), "node"))
	f.Add(hosts[0].Claim.Ref(), "metadata.ownerReferences", object.Ref())
	f.Fix = "To retire it at its budgets' pace, first give its template a taint that no pod tolerates, and delete it when it is empty."
	return f
}

// mostWeighed is how many of the largest workloads of deleted pools are set against the other pools' limits.
const mostWeighed = 20

// findHomeless looks for pods of deleted nodes that some pool's configuration takes, and that limits or readiness leave no node all the same.
func (t *trial) findHomeless() {
	var ofClaims, ofPools groups
	deleted := lo.Filter(t.Replaced, func(node Node, _ int) bool { return node.Cause == deletedCause })
	gone := lo.SliceToMap(deleted, func(node Node) (string, bool) { return node.Name(), true })
	for _, nodes := range lo.PartitionBy(deleted, func(node Node) *karpenter.Pool { return t.after.PoolOf(node.Claim) }) {
		pool, into := t.after.PoolOf(nodes[0].Claim), &ofPools
		if pool != nil {
			claims := lo.Map(nodes, func(node Node, _ int) *karpenter.Claim { return node.Claim })
			if into = &ofClaims; pool.Static() || !scheduling.SpentWithout(t.after, pool, claims) && len(nodeclass.Blocking(t.after, pool)) == 0 {
				continue
			}
		}
		for _, node := range nodes {
			into.add(node.Load.Pods, nil)
		}
	}
	unsettled := func(g group, _ int) bool {
		return g.count > 0 && !slices.ContainsFunc(t.Stranded, func(p Pods) bool { return p.Workload == g.Template.Ref() })
	}
	largest := lo.Filter(ofPools.all, unsettled)
	slices.SortStableFunc(largest, func(a, b group) int { return b.count - a.count })
	for _, g := range lo.Subset(largest, 0, mostWeighed) {
		pod := scheduling.PodOf(g.Pod)
		if pod.Anew = true; t.room(pod, g.count, gone) < g.count {
			if placement := scheduling.Place(t.after, pod, g.count); placement.Pool != nil {
				t.Findings = append(t.Findings, placement.Findings...)
			}
		}
	}
	homeless := byWorkload(lo.Filter(ofClaims.all, func(g group, i int) bool {
		pod := scheduling.PodOf(g.Pod)
		return unsettled(g, i) && scheduling.CanLaunch(t.after, pod) == scheduling.No && t.room(pod, g.count, gone) < g.count
	}))
	if len(homeless) == 0 {
		return
	}
	f := finding.Finding{
		Code: finding.PreviewStrandsPods, Severity: finding.Critical, Confidence: finding.Likely, Subject: homeless[0].Workload,
		Summary: fmt.Sprintf("%s (%s) would be evicted and stay pending: the pools that would take them are not ready, or are at a limit.",
			nameOrCount(homeless, "running workload"), text.Count(total(homeless), "pod")),
		Fix: "Mend the pool or raise its limit first; list_nodepools shows which.",
	}
	f.Covers(lo.Map(homeless, func(p Pods, _ int) string { return p.Workload }))
	t.Stranded, t.Findings = append(t.Stranded, homeless...), append(t.Findings, f)
}
