package simulate

import (
	"iter"
	"slices"
	"time"

	"github.com/samber/lo"
)

// eligibility is what settling knows of a node. Each round reads it of every node, so those of a group
// lie side by side, and repeat what the round needs of the node and its candidate.
type eligibility struct {
	node *ExistingNode
	pool int
	// known is unset by each change to the node.
	known, empty, hasMovers bool
	forDrift, forCost       bool
	driftFrom, costFrom     time.Time
	driftedSince            time.Time
	rank

	triedForDrift, triedForCost triedAt
}

// triedAt is when a node was last found to stay, in commands, and when that may change by the clock alone.
type triedAt struct {
	known    bool
	commands int
	opensAt  time.Time
}

func (e *eligibility) triedFor(reason Reason) *triedAt {
	return lo.Ternary(reason == Drifted, &e.triedForDrift, &e.triedForCost)
}

func (n *ExistingNode) forgetEligibility() {
	if n.at < len(n.group.eligible) {
		n.group.eligible[n.at].known = false
	}
}

func (s *settler) findEligibility(e *eligibility, n *ExistingNode) {
	e.node, e.pool, e.known, e.forDrift, e.forCost = n, n.group.pool, true, false, false
	if n.gone || n.leaving || !n.initialized || !n.drifted && s.exemptionsIn(e.pool).ofAll != 0 {
		return
	}
	p := s.candidateOf(n)
	e.empty, e.hasMovers, e.driftedSince, e.rank = p.Empty, p.Movers > 0, p.Drift.Since, rank{s.savingsRatio(p, s.Price(n)), p.name}
	if n.drifted {
		e.driftFrom, e.forDrift = s.eligibleFrom(p, e.pool, Drifted)
	}
	e.costFrom, e.forCost = s.eligibleFrom(p, e.pool, Underutilized)
	s.work += podWork
}

// candidates are the nodes that nothing holds now, for each method. They last for one round.
type candidates struct{ empty, drifted, others []*eligibility }

// findCandidates leaves others unsorted, since a round that replaces a drifted node does not come to them.
func (s *settler) findCandidates() {
	found := candidates{s.empty[:0], s.drifted[:0], s.others[:0]}
	for _, g := range s.nodeGroups() {
		if g.pool < 0 {
			continue
		}
		g.eligible = append(g.eligible, make([]eligibility, len(g.hosts)-len(g.eligible))...)
		for at := 0; at < len(g.eligible) && !s.abandoned(); at++ {
			e := &g.eligible[at]
			if s.work++; !e.known {
				s.findEligibility(e, s.nodeAt(g, at))
			}
			if e.forDrift && s.due(e.driftFrom) {
				found.drifted = append(found.drifted, e)
			}
			switch {
			case !e.forCost || !s.due(e.costFrom):
			case e.empty:
				found.empty = append(found.empty, e)
			default:
				found.others = append(found.others, e)
			}
		}
	}
	slices.SortStableFunc(found.drifted, func(a, b *eligibility) int {
		if a.hasMovers != b.hasMovers {
			return lo.Ternary(a.hasMovers, 1, -1)
		}
		return a.driftedSince.Compare(b.driftedSince)
	})
	s.candidates = found
}

// rankOthers puts them in the order in which consolidation tries them.
func (s *settler) rankOthers() {
	slices.SortFunc(s.others, func(a, b *eligibility) int { return a.compare(b.rank) })
	s.work += len(s.others)
}

// interleaved takes a run of nodes of each pool in turn.
func (s *settler) interleaved(nodes []*eligibility, run int) iter.Seq[*eligibility] {
	var pools []int
	for pool := range s.byPool {
		s.byPool[pool] = s.byPool[pool][:0]
	}
	for _, e := range nodes {
		if len(s.byPool[e.pool]) == 0 {
			pools = append(pools, e.pool)
		}
		s.byPool[e.pool] = append(s.byPool[e.pool], e)
	}
	return func(yield func(*eligibility) bool) {
		for from := 0; len(pools) > 0; from += run {
			for _, pool := range pools {
				for _, e := range lo.Slice(s.byPool[pool], from, from+run) {
					if !yield(e) {
						return
					}
				}
			}
			pools = slices.DeleteFunc(pools, func(pool int) bool { return len(s.byPool[pool]) <= from+run })
		}
	}
}
