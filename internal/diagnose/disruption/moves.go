package disruption

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// mostAppraised is how many of the emptiest nodes one question tries to consolidate one by one.
const mostAppraised = 30

// mover asks the simulator where the pods of a review's nodes would go.
type mover struct {
	*Review
	groups moveGroups
	// unplaced is Karpenter's word on the nodes whose pods it could not place.
	unplaced map[string]*state.Event
}

// startMerge tries several nodes at once, on a cluster of its own. It needs nothing of the review, and takes longest.
func (r *Review) startMerge(hosts []*simulate.Candidate) (wait func() *simulate.Move) {
	if r.depth != Simulated || r.view.Unread(karpenter.KindPod) || r.view.Unread(karpenter.KindNode) {
		return nil
	}
	done := view.BesideIf(len(hosts) > 1, r.view.Reading, func(v *view.Reading) lo.Tuple2[*simulate.Move, simulate.Assumptions] {
		c := simulate.NewCluster(v, simulate.QuestionWork)
		merged := c.Merge(func(p *simulate.Candidate) bool { return slices.Contains(hosts, p) })
		return lo.T2(merged, c.Assumed)
	})
	return func() *simulate.Move {
		merged, assumed := done().Unpack()
		r.assumed |= assumed
		return merged
	}
}

// startMoves tries the nodes one by one. Note waits for the merge, if that matters.
func (r *Review) startMoves(merge func() *simulate.Move) (note func()) {
	if !r.view.Read(karpenter.KindPod) || !r.view.Read(karpenter.KindNode) {
		for i := range r.Hosts {
			r.Hosts[i].ForCost.Unknown, r.Hosts[i].ForDrift.Unknown = true, true
		}
		return func() {}
	}
	forDrift, forCost := make([]*Status, 0, len(r.Hosts)), make([]*Status, 0, lo.Ternary(r.depth == Simulated, len(r.Hosts), 0))
	for _, group := range r.pools {
		for _, s := range lo.Ternary(group.pool == nil || group.pool.Static(), nil, group.hosts) {
			if s.NodeInitialized && s.IsDrifted {
				forDrift = append(forDrift, s)
			}
			if s.NodeInitialized && r.depth == Simulated && !s.Empty && !s.ForCost.Off {
				forCost = append(forCost, s)
			}
		}
	}
	if len(forDrift)+len(forCost) == 0 {
		return func() {}
	}
	m, c := &mover{Review: r, unplaced: reportsOf(r.view).unplaced}, simulate.NewCluster(r.view.Reading, simulate.QuestionWork)
	for _, s := range forDrift {
		m.noteDrift(s, replace(c, s))
	}
	c.Allow(simulate.QuestionWork)
	appraisals := appraise(c, forCost)
	r.assumed |= c.Assumed
	return func() {
		m.noteConsolidation(appraisals, merge)
		for _, group := range m.groups.all {
			r.report(group.describe(r.view), &group.tally)
		}
	}
}

// Most nodes share one of these.
var (
	replaced    = &simulate.Move{Outcome: simulate.Replace}
	unsimulated = &simulate.Move{Outcome: simulate.Unsimulated}
)

func replace(c *simulate.Cluster, s *Status) *simulate.Move {
	switch {
	case c.SurelyReplaced(s.Candidate, s.Pool):
		return replaced
	case c.Exhausted():
		return unsimulated
	}
	return c.Drift(c.NodeFor(s.StateNode))
}

func (m *mover) noteDrift(s *Status, simulated *simulate.Move) {
	move := &Move{Move: simulated, verdict: m.unplaced[s.Name()]}
	switch move.Outcome {
	case simulate.Stranded, simulate.Halted, simulate.OntoUnready:
		// Consolidation asks for more than drift does.
		s.Move = move
		m.groups.add(m.Review, s, move, !s.Empty, true)
		return
	case simulate.Unsimulated:
		m.Unsimulated++
		s.ForDrift.Unknown = true
	case simulate.Unknown:
		s.ForDrift.Unknown = true
	default:
	}
	m.noteStranding(move.Move)
	m.groups.add(m.Review, s, move, false, true)
}

func (r *Review) noteStranding(m *simulate.Move) {
	if r.stranding == nil && m.Goes() && len(m.Stranded) > 0 {
		r.stranding = m
	}
}

// Notes qualify what the simulation found.
func (r *Review) Notes() []string {
	notes := diagnose.SpellAssumptions(r.assumed)
	if m := r.stranding; m != nil {
		pod := m.Stranded[0].Pod
		notes = append(notes, fmt.Sprintf("Pod %s may stay pending once node %s goes. Karpenter loses count of its topology spread when it relaxes the pod, and plans a place that breaks the spread; it has no other.", text.Value(pod.Key()), text.Value(pod.Node)))
	}
	return notes
}

// appraisal has no move for a node that was not tried.
type appraisal struct {
	host     *Status
	fullness float64
	place    int
	move     *simulate.Move
}

// appraise tries the emptiest nodes, and those whose pods may have no pool.
func appraise(c *simulate.Cluster, hosts []*Status) []appraisal {
	all := lo.Map(hosts, func(s *Status, i int) appraisal { return appraisal{host: s, fullness: s.Fullness, place: i} })
	slices.SortFunc(all, func(a, b appraisal) int { return cmp.Or(cmp.Compare(a.fullness, b.fullness), a.place-b.place) })
	c.Expect(lo.Map(lo.Subset(all, 0, mostAppraised), func(a appraisal, _ int) *simulate.Candidate { return a.host.Candidate }))
	for i := range all {
		s := all[i].host
		if i >= mostAppraised && (c.Exhausted() || !c.Halts() && c.OwnPoolTakes(s.Candidate, s.Pool)) {
			continue
		}
		if move := c.Consolidate(c.NodeFor(s.StateNode)); move.Outcome != simulate.Unsimulated {
			all[i].move = move
		}
	}
	return all
}

func (m *mover) noteConsolidation(all []appraisal, merge func() *simulate.Move) {
	// A node that has a move by now cannot even be replaced.
	all = slices.DeleteFunc(all, func(a appraisal) bool { return a.host.Move != nil })
	var merged *simulate.Move
	if slices.ContainsFunc(all, func(a appraisal) bool { return !a.move.Goes() }) {
		merged = merge()
	}
	together := lo.Keyify(lo.Map(lo.FromPtr(merged).Nodes, func(n *simulate.ExistingNode, _ int) *karpenter.Claim { return n.Claim }))
	for _, a := range all {
		s := a.host
		if a.move != nil {
			s.Move = &Move{Move: a.move, verdict: verdictOn(m.view, s.Candidate)}
		}
		// Karpenter's events are about one node at a time, and say nothing of this.
		if lo.HasKey(together, s.Claim) && (!s.Move.Pays() || s.Move.From.After(m.view.Now)) {
			s.Move = &Move{Move: merged}
		}
		if s.Move == nil {
			m.Unsimulated++
		} else {
			m.noteStranding(s.Move.Move)
			m.groups.add(m.Review, s, s.Move, true, false)
		}
	}
}
