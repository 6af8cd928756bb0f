package simulate

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
)

// eligibility is what a node's candidate allows, kept for as long as that stays the same.
// Each round reads it of every node, and so it repeats what the round needs of the candidate.
type eligibility struct {
	known, empty        bool
	forDrift, forCost   bool
	driftFrom, costFrom time.Time
	rank
}

func (s *settler) eligibility(n *ExistingNode) *eligibility {
	e := &n.eligible
	if !e.known {
		p := s.candidateOf(n)
		e.known, e.empty, e.rank = true, p.Empty, rank{s.savingsRatio(p, s.Price(n)), p.name}
		e.driftFrom, e.forDrift = s.eligibleFrom(p, n.group.pool, Drifted)
		e.costFrom, e.forCost = s.eligibleFrom(p, n.group.pool, Underutilized)
		s.work += podWork
	}
	return e
}

// candidates are the nodes that nothing holds now, for each method in the order in which it tries them.
func (s *settler) candidates() (empty, drifted, others []*ExistingNode) {
	s.ranked = s.ranked[:0]
	for n := range s.Nodes() {
		s.work++
		if n.group.pool < 0 || n.leaving || !n.initialized || !n.drifted && s.exemptionsIn(n.group.pool).ofAll != 0 {
			continue
		}
		e := s.eligibility(n)
		if n.drifted && e.forDrift && s.due(e.driftFrom) {
			drifted = append(drifted, n)
		}
		switch {
		case !e.forCost || !s.due(e.costFrom):
		case e.empty:
			empty = append(empty, n)
		default:
			s.ranked = append(s.ranked, rankedNode{e.rank, n})
		}
	}
	slices.SortStableFunc(drifted, func(a, b *ExistingNode) int {
		return cmp.Or(cmp.Compare(min(a.candidate.Movers, 1), min(b.candidate.Movers, 1)), a.candidate.Drift.Since.Compare(b.candidate.Drift.Since))
	})
	slices.SortFunc(s.ranked, func(a, b rankedNode) int { return a.compare(b.rank) })
	s.work += len(s.ranked)
	return empty, drifted, lo.Map(s.ranked, func(r rankedNode, _ int) *ExistingNode { return r.node })
}

// rankedNode has its rank beside it, since a sort would otherwise visit each node many times.
type rankedNode struct {
	rank
	node *ExistingNode
}
