package simulate

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Move is what disrupting some nodes would do, whatever their budgets, opt-outs and timers say.
type Move struct {
	Outcome Outcome
	Nodes   []*ExistingNode
	// Replacements are the claims for the pods that fit on no other node.
	Replacements []*NodeClaim
	// Stranded are the pods that would get no node. For Halted, they are on another node that is being deleted.
	// A move that goes has some if Karpenter loses count of their spread.
	Stranded []PodError
	// Unready is the claim of a node that would get a pod, and is not initialized.
	Unready *karpenter.Claim
	// Apart is a pod that had room somewhere, but must keep its distance from other pods.
	Apart *state.Pod
	// From is when the last node that takes a pod leaves its consolidateAfter; zero if none is within it.
	From time.Time

	// Price is that of the nodes, and Best that of the cheapest machine for the pods that are left.
	Price    catalog.Price
	Best     catalog.Price
	BestType string
	// Cheaper counts the types that cost less, of which Wanted are needed.
	Cheaper, Wanted int
	// SpotGateOff is set when a replacement would be spot for spot, and the feature gate forbids that.
	SpotGateOff bool
	// Score is how the Balanced policy rates the move.
	Score float64

	results *Results
}

// Outcome is a move's verdict.
type Outcome int

// The outcomes. Only after Delete and Replace does a node go.
const (
	Unknown Outcome = iota
	Delete
	Replace
	// Stranded: a pod would get no node.
	Stranded
	// Halted: a pod of a node that is being deleted gets no node, which stops drift and consolidation in every pool.
	Halted
	// OntoUnready: a pod would go to a node that is not initialized, and so Karpenter gives the move up.
	OntoUnready
	NoSingleMachine
	NoneCheaper
	TooFewForMinValues
	TooFewForSpot
	NotWorthIt
	// Unsimulated: the work ran out.
	Unsimulated
)

// Goes reports whether Karpenter would make the move.
func (m *Move) Goes() bool {
	return m != nil && (m.Outcome == Delete || m.Outcome == Replace && !m.SpotGateOff)
}

// Left returns the pods of the replacements, the largest first.
func (m *Move) Left() []*state.Pod {
	left := lo.FlatMap(m.Replacements, func(claim *NodeClaim, _ int) []*state.Pod { return claim.Pods() })
	slices.SortStableFunc(left, func(a, b *state.Pod) int { return cmp.Compare(b.CPU, a.CPU) })
	return left
}

// simulate is Karpenter's simulation for any disruption: the nodes' pods, with the others that wait for a place.
// It follows a lost count of a spread only for a node of the view: for those that settling launches, that could go on without end.
func (c *Cluster) simulate(nodes []*ExistingNode, o options, reason Reason) *Move {
	o.recounts = slices.ContainsFunc(nodes, func(n *ExistingNode) bool { return !n.launched })
	return c.planMove(nodes, o, reason)
}

func (c *Cluster) planMove(nodes []*ExistingNode, o options, reason Reason) *Move {
	m := &Move{Nodes: nodes}
	if c.Exhausted() {
		m.Outcome = Unsimulated
		return m
	}
	pools := lo.Uniq(lo.FilterMap(nodes, func(n *ExistingNode, _ int) (int, bool) { return n.group.pool, n.group.pool >= 0 }))
	waiting, halting := c.waitingFor(pools)
	if len(halting) > 0 {
		m.Outcome, m.Stranded = Halted, halting
		return m
	}
	pods := c.moving[:0]
	for _, n := range nodes {
		pods = append(pods, c.moversOn(n)...)
	}
	c.moving = pods
	if reason == Drifted {
		pods = slices.DeleteFunc(pods, func(p *PodInfo) bool { return !c.evictable(p.Pod, c.ownEntry(p)) })
	}
	c.work += len(pods)
	o.without, o.freed, o.held, o.settledOnly = nodes, pools, c.heldIn(pools...), true
	m.results = c.solve(append(pods, waiting...), o)
	m.judge(c)
	return m
}

func (m *Move) judge(c *Cluster) {
	r := m.results
	m.Replacements, m.Apart = r.NewClaims, r.apart

	var own, others []PodError
	for _, e := range lo.Ternary(r.Incomplete, nil, r.Errors) {
		if e.info.fromCandidate() {
			own = append(own, e)
		} else if c.NodeOfDescribed(e.info) != nil {
			others = append(others, e)
		}
	}
	unready, ontoUnready := lo.Find(r.Assignments, func(a Assignment) bool { return a.info.fromCandidate() && !a.Node.initialized })
	switch {
	case r.Incomplete:
		m.Outcome = lo.Ternary(c.Exhausted(), Unsimulated, NoSingleMachine)
	case slices.ContainsFunc(own, func(e PodError) bool { return e.Pod.UsesDRA }):
		m.Outcome, m.Stranded = Unknown, own
	case len(own) > 0:
		m.Outcome, m.Stranded = Stranded, own
	case len(others) > 0:
		m.Outcome, m.Stranded = Halted, others
	case ontoUnready:
		m.Outcome, m.Unready = OntoUnready, unready.Node.Claim
	case len(r.NewClaims) == 0:
		m.Outcome = Delete
	default:
		m.Outcome = Replace
	}
}
