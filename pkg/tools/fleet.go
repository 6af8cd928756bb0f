package tools

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/capacity"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/disruption"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/managed"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/overview"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// fleetTool is not registered, since its answer is too large for a model.
var fleetTool = tool[struct{}, *fleetAnswer]{needs: overviewNeeds, mayNeed: everyKind, run: showFleet}

// fleetAnswer joins what cluster_overview, show_capacity and explain_disruption say about the whole cluster.
type fleetAnswer struct {
	answer
	// The first Listed findings are cluster_overview's, which has Unlisted more. The rest are explain_disruption's.
	Listed   int `json:"listed"`
	Unlisted int `json:"unlisted"`
	// NodesOf has, for each finding, the IDs of its nodes.
	NodesOf      [][]int        `json:"nodes_of" verbatim:"true"`
	Total        *capacityGroup `json:"total,omitempty"`
	PriceSources []string       `json:"price_sources,omitempty"`
	PendingPods  *int           `json:"pending_pods,omitempty"`
	// Halted is set when Karpenter disrupts nothing, whatever a node's standing.
	Halted bool        `json:"halted,omitempty"`
	Pools  []fleetPool `json:"pools,omitempty"`

	blockers []finding.Finding
	hosts    []disruption.Status
}

type fleetPool struct {
	Name     string         `json:"name"`
	NotReady bool           `json:"not_ready,omitempty"`
	Capacity *capacityGroup `json:"capacity,omitempty"`
	// Standings counts its nodes in explain_disruption's words.
	Standings string        `json:"standings,omitempty"`
	Budgets   []fleetBudget `json:"budgets,omitempty"`
	Nodes     []fleetNode   `json:"nodes,omitempty"`
}

// fleetNode has shares in percent, which are -1 where unknown.
type fleetNode struct {
	ID       int                 `json:"id"`
	Name     string              `json:"name"`
	Claim    string              `json:"claim"`
	Offering string              `json:"offering,omitempty"`
	State    string              `json:"state"`
	Reason   string              `json:"reason,omitempty"`
	Full     int                 `json:"full"`
	CPU      int                 `json:"cpu"`
	Memory   int                 `json:"memory"`
	Pods     int                 `json:"pods"`
	Drift    string              `json:"drift,omitempty"`
	Standing disruption.Standing `json:"standing"`
	// From is when a node that waits may go, and Move what consolidation would do with it.
	From string `json:"from,omitempty"`
	Move string `json:"move,omitempty"`
}

const (
	maxFleetFindings = 200
	maxFleetHolds    = 2000
)

func (*fleetAnswer) tab() string { return "fleet" }

// write is never shown, but decides the notes on prices.
func (a *fleetAnswer) write(p *page) {
	if a.Total != nil {
		p.line("%s", a.Total.summary(capacityArguments{}))
	}
}

func showFleet(q *question, none struct{}) (*fleetAnswer, error) {
	q.aboutCost = true
	health, err := clusterOverview(q, none)
	if err != nil {
		return nil, err
	}
	a := &fleetAnswer{answer: health.answer, PendingPods: health.PendingPods}
	review := disruption.Examine(q.View, simulate.Candidates(q.Reading), disruption.Simulated)
	a.blockers, a.hosts = managed.Fit(q.View, review.WithMoreHolds(maxFleetHolds), q.session.Log.IsFile()), review.Hosts
	if note := q.QualifyByRelease(a.blockers); note != "" {
		a.note("%s", note)
	}
	a.Halted = len(disruption.Halted(q.View, q.Pools())) > 0
	a.addPools(q, review)
	if review.Unsimulated > 0 {
		a.note("Where the pods would go was not worked out for %s: ask explain_disruption about one.", text.Count(review.Unsimulated, "node"))
	}
	if len(review.Hosts) > 0 && unreadBlockers(q) != "" {
		a.note("%s", strings.TrimSpace(unreadBlockers(q)))
	}
	return a, nil
}

// link comes last, since the cloud account may still change the overview's findings.
func (a *fleetAnswer) link() {
	a.Listed = min(len(a.Findings), maxFleetFindings)
	a.Findings, a.Unlisted = slices.Concat(a.Findings[:a.Listed], a.blockers), len(a.Findings)-a.Listed
	a.NodesOf = nodesOf(a.Findings, a.hosts)
}

// nodesOf finds the hosts that each finding covers, is about, mentions, or has evidence from.
func nodesOf(findings []finding.Finding, hosts []disruption.Status) [][]int {
	ids := make(map[string]int, 4*len(hosts))
	for id := range hosts {
		host := &hosts[id]
		for _, name := range []string{host.Name(), "Node/" + host.Name(), host.Claim.Name, host.Claim.Ref()} {
			ids[name] = id
		}
	}
	return lo.Map(findings, func(f finding.Finding, _ int) []int {
		mentioned := lo.Map(strings.Fields(f.Summary), func(word string, _ int) string { return strings.Trim(word, "(),.:;") })
		named := slices.Concat([]string{f.Subject}, f.AllAffected(), mentioned, lo.Map(f.Evidence, func(e finding.Evidence, _ int) string { return e.Object }))
		return lo.Uniq(lo.FilterMap(named, func(name string, _ int) (int, bool) {
			id, known := ids[name]
			return id, known
		}))
	})
}

func (a *fleetAnswer) addPools(q *question, review *disruption.Review) {
	podsRead := q.Read(karpenter.KindPod)
	report := capacity.Measure(q.View, q.StateNodes(), capacity.Query{By: capacity.ByPool})
	if q.Read(karpenter.KindNodeClaim) {
		a.Total, a.PriceSources = new(newCapacityGroup(&report.Total, podsRead, false)), report.Origins
	}
	at := map[string]int{}
	named := func(name string) *fleetPool {
		if _, known := at[name]; !known {
			at[name], a.Pools = len(a.Pools), append(a.Pools, fleetPool{Name: cmp.Or(name, noPool)})
		}
		return &a.Pools[at[name]]
	}
	for _, pool := range q.Pools() {
		shown := named(pool.Name)
		shown.NotReady, shown.Budgets = pool.Readiness() == karpenter.NotReady, fleetBudgets(q, pool)
	}
	for _, group := range report.Groups {
		named(group.Name).Capacity = new(newCapacityGroup(group, podsRead, false))
	}
	for id := range review.Hosts {
		pool := named(review.Hosts[id].Claim.Pool.Label)
		pool.Nodes = append(pool.Nodes, newFleetNode(q, id, &review.Hosts[id], podsRead))
	}
	for i := range a.Pools {
		counts := newStandings()
		for _, node := range a.Pools[i].Nodes {
			counts.add(node.Standing)
		}
		a.Pools[i].Standings = counts.String()
	}
}

const noPool = "(no pool)"

func offeringOf(claim *karpenter.Claim) string {
	return joined(claim.InstanceType, claim.CapacityType, claim.Zone)
}

func newFleetNode(q *question, id int, s *disruption.Status, podsRead bool) fleetNode {
	host, claim := s.StateNode, s.Claim
	stage, reason := overview.StateOf(q.View, host)
	node := fleetNode{
		ID: id, Name: host.Name(), Claim: claim.Name, Offering: offeringOf(claim), State: stage.String(), Reason: reason,
		Full: -1, CPU: -1, Memory: -1, Pods: len(host.Load.Pods), Standing: s.Standing(), Move: s.Move.String(),
	}
	if node.Standing == disruption.Waiting {
		if from := s.Earliest(q.View); from.After(q.Now) {
			node.From = text.Stamp(from)
		}
	}
	if claim.Drifted() {
		node.Drift = cmp.Or(claim.Conditions.Get(karpenter.ConditionDrifted).Reason, karpenter.ConditionDrifted)
	}
	if allocatable := capacity.Allocatable(host); podsRead && allocatable.CPU > 0 {
		requested := capacity.Requested(host, allocatable)
		node.Full = percentOf(requested.Share(allocatable))
		node.CPU, node.Memory = percentOf(capacity.Ratio(requested.CPU, allocatable.CPU)), percentOf(capacity.Ratio(requested.Memory, allocatable.Memory))
	}
	return node
}
