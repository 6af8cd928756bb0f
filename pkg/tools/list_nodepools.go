package tools

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/overview"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

var _ = register(tool[struct{}, *poolsAnswer]{
	name:        "list_nodepools",
	title:       "List NodePools",
	description: "Which NodePools are there? Each with its readiness, class, nodes, usage against limits and drifted nodes, broken ones first.",
	needs:       karpenterKinds,
	mayNeed:     everyKind,
	run:         listPools,
})

type poolsAnswer struct {
	answer
	NodePools []poolRow `json:"nodepools,omitempty" page:"40"`
}

type poolRow struct {
	Name string `json:"name"`
	// Kind is set only for a Provisioner.
	Kind      string `json:"kind,omitempty"`
	Readiness string `json:"readiness"`
	NodeClass string `json:"nodeclass,omitempty"`
	// Nodes is absent when claims were not read.
	Nodes    *claimCount `json:"nodes,omitempty"`
	Replicas *int64      `json:"replicas,omitempty"`
	Weight   int64       `json:"weight,omitempty"`
	// Usage is capacity by resource, as "used" or "used/limit".
	Usage map[string]string `json:"usage,omitempty"`
}

func listPools(q *question, _ struct{}) (*poolsAnswer, error) {
	a, pools := &poolsAnswer{}, q.Pools()
	troubled := map[*karpenter.Pool]int{}
	for _, pool := range pools {
		findings := overview.OfPool(q.View, pool)
		a.Findings = append(a.Findings, findings...)
		if len(findings) > 0 {
			troubled[pool] = finding.Info.Rank() - findings[0].Severity.Rank()
		}
	}
	a.Findings = finding.Distinct(a.Findings)
	finding.Sort(a.Findings)
	slices.SortStableFunc(pools, func(x, y *karpenter.Pool) int { return cmp.Compare(troubled[y], troubled[x]) })
	a.NodePools = lo.Map(pools, func(pool *karpenter.Pool, _ int) poolRow { return q.poolRow(pool) })
	switch {
	case len(pools) > 0:
		a.Summary = text.Count(len(pools), "NodePool") + ": " + countReadiness(pools).String() + "."
	case q.Read(karpenter.KindNodePool):
		a.Summary = "There is no NodePool, so Karpenter launches nothing."
	default:
		a.Summary = "NodePools could not be read."
	}
	return a, nil
}

func (q *question) poolRow(pool *karpenter.Pool) poolRow {
	row := poolRow{Name: pool.Name, Kind: mark(pool.Type.Kind != string(karpenter.KindNodePool), pool.Type.Kind), Readiness: string(pool.Readiness()), NodeClass: pool.Template.Class.Name, Replicas: pool.Replicas, Weight: pool.Weight, Usage: map[string]string{}}
	if q.Read(karpenter.KindNodeClaim) {
		row.Nodes = countClaims(overview.CountIn(q.View, q.Group(state.LabelOf(pool))))
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if used := pool.Usage[name]; !used.IsZero() {
			row.Usage[string(name)] = text.Quantity(name, used)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pool.Limits))[:min(len(pool.Limits), 8)] {
		used := text.Quantity(name, pool.Usage[name])
		if pool.Usage == nil && (row.Nodes == nil || row.Nodes.Total > 0) {
			used = "?" // The pool has no status to say.
		}
		row.Usage[string(name)] = used + "/" + text.Quantity(name, pool.Limits[name])
	}
	return row
}

func (r poolRow) usage() string { return strings.ReplaceAll(joined(text.Pairs(r.Usage)...), "=", " ") }

func (r poolRow) replicas() string {
	return mark(r.Replicas != nil, fmt.Sprint(lo.FromPtr(r.Replicas)))
}

func (a *poolsAnswer) write(p *page) {
	p.table([]string{"NodePool", "readiness", "class", "nodes", "static replicas", "weight", "used/limit"}, lo.Map(a.NodePools, func(r poolRow, _ int) []string {
		return []string{mark(r.Kind != "", r.Kind+"/") + r.Name, r.Readiness, r.NodeClass, r.Nodes.String(), r.replicas(), mark(r.Weight != 0, fmt.Sprint(r.Weight)), r.usage()}
	}))
}
