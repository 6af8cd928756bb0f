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
	node     *ExistingNode
	group    *nodeGroup
	pool, at int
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
	own := &n.group.settling
	if own.known = false; n.at < len(own.eligible) {
		own.eligible[n.at].known = false
	}
}

func (s *settler) findEligibility(e *eligibility, n *ExistingNode) {
	e.node, e.group, e.pool, e.at = n, n.group, n.group.pool, n.at
	e.known, e.forDrift, e.forCost = true, false, false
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

// groupCandidates are a group's nodes that nothing holds now, for each method. A round changes few of a large
// fleet's groups, so they last until one of its nodes changes, or the next that waits comes due.
type groupCandidates struct {
	empty, drifted, others []*eligibility
	// eligible is by node, and lacks those that have launched in this round.
	eligible []eligibility
	known    bool
	nextDue  time.Time
}

// poolRanking has the others of a pool's groups. They are in the order in which consolidation tries them once ranked is set.
type poolRanking struct {
	others []*eligibility
	ranked bool
}

// findCandidates counts them all. It leaves the others to rankOthers, since a round that replaces a drifted node does not come to them.
func (s *settler) findCandidates() (count int) {
	s.empty, s.drifted = s.empty[:0], s.drifted[:0]
	for _, g := range s.nodeGroups() {
		if g.pool < 0 {
			continue
		}
		own := &g.settling
		if s.work++; !own.known || !own.nextDue.IsZero() && !own.nextDue.After(s.now) {
			s.findCandidatesIn(g)
		}
		s.due(own.nextDue)
		s.empty, s.drifted, count = append(s.empty, own.empty...), append(s.drifted, own.drifted...), count+len(own.others)
	}
	slices.SortStableFunc(s.drifted, func(a, b *eligibility) int {
		if a.hasMovers != b.hasMovers {
			return lo.Ternary(a.hasMovers, 1, -1)
		}
		return a.driftedSince.Compare(b.driftedSince)
	})
	return count + len(s.empty) + len(s.drifted)
}

func (s *settler) findCandidatesIn(g *nodeGroup) {
	own := &g.settling
	*own = groupCandidates{
		empty: own.empty[:0], drifted: own.drifted[:0], others: own.others[:0], known: true,
		eligible: append(own.eligible, make([]eligibility, len(g.hosts)-len(own.eligible))...),
	}
	s.rankings[g.pool].ranked = false
	for at := 0; at < len(own.eligible) && !s.abandoned(); at++ {
		e := &own.eligible[at]
		if s.work++; !e.known {
			s.findEligibility(e, s.nodeAt(g, at))
		}
		if e.forDrift && s.dueOrNext(e.driftFrom, &own.nextDue) {
			own.drifted = append(own.drifted, e)
		}
		switch {
		case !e.forCost || !s.dueOrNext(e.costFrom, &own.nextDue):
		case e.empty:
			own.empty = append(own.empty, e)
		default:
			own.others = append(own.others, e)
		}
	}
}

func byRank(a, b *eligibility) int {
	if a.savingsRatio == b.savingsRatio && a.group == b.group {
		return a.at - b.at // That is the order of their names.
	}
	return a.compare(b.rank)
}

// rankOthers returns them by pool, in the order in which consolidation tries them.
func (s *settler) rankOthers() (pools [][]*eligibility) {
	for pool := range s.rankings {
		if r := &s.rankings[pool]; !r.ranked {
			r.others = r.others[:0]
		}
	}
	for _, g := range s.nodeGroups() {
		if g.pool >= 0 && !s.rankings[g.pool].ranked {
			s.rankings[g.pool].others = append(s.rankings[g.pool].others, g.settling.others...)
		}
	}
	for pool := range s.rankings {
		r := &s.rankings[pool]
		if !r.ranked {
			slices.SortFunc(r.others, byRank)
			r.ranked, s.work = true, s.work+len(r.others)
		}
		if len(r.others) > 0 {
			pools = append(pools, r.others)
		}
	}
	slices.SortFunc(pools, func(a, b []*eligibility) int { return byRank(a[0], b[0]) })
	return pools
}

// interleaved takes a run of nodes of each pool in turn. It writes over the list of pools.
func interleaved(pools [][]*eligibility, run int) iter.Seq[*eligibility] {
	return func(yield func(*eligibility) bool) {
		for from := 0; len(pools) > 0; from += run {
			for _, nodes := range pools {
				for _, e := range lo.Slice(nodes, from, from+run) {
					if !yield(e) {
						return
					}
				}
			}
			pools = slices.DeleteFunc(pools, func(nodes []*eligibility) bool { return len(nodes) <= from+run })
		}
	}
}
