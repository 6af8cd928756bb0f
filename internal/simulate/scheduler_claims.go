package simulate

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func (s *scheduler) addToPlannedClaim(p *PodInfo, at step, done *stepProgress) bool {
	if p.ignored != nil {
		return false
	}
	done.claims, done.among = append(done.claims, s.results.NewClaims[done.among:]...), len(s.results.NewClaims)
	s.work += len(done.claims) / roomsPerWork
	done.claims = slices.DeleteFunc(done.claims, func(n *NodeClaim) bool { return !n.mayHold(p.Load.room()) })
	s.sortClaims()
	slices.SortFunc(done.claims, compareClaims)
	added := false
	done.claims = slices.DeleteFunc(done.claims, func(n *NodeClaim) (never bool) {
		if !added {
			added, never = s.addToClaim(n, p, at)
		}
		return never
	})
	return added
}

// sortClaims repeats Karpenter's sort of its planned claims. That is not stable, and so decides among those
// with as many pods. Past mostSorted claims it would cost too much, and a stable order stands in.
func (s *scheduler) sortClaims() {
	const mostSorted = 100
	if s.sortedAt == s.placed || len(s.results.NewClaims) > mostSorted {
		return
	}
	s.sortedAt, s.order = s.placed, append(s.order, s.results.NewClaims[len(s.order):]...)
	slices.SortFunc(s.order, func(a, b *NodeClaim) int { return cmp.Compare(len(a.infos), len(b.infos)) })
	for turn, n := range s.order {
		n.turn = turn
	}
}

// addToClaim reports whether a claim took a pod, and if not, whether it never will.
func (s *scheduler) addToClaim(n *NodeClaim, p *PodInfo, at step) (added, never bool) {
	s.work += nodeWork
	t, ask := n.Template, &p.nodeSteps[at.node]
	if !p.tolerates(n.Pool.Template.Taints, ask.lenient) || !n.Requirements.Compatible(ask.wanted, t.WellKnown) || p.Load.clashes(&n.load) {
		return false, true
	}
	total, never := n.load.plus(&p.Load), true
	for _, place := range p.volumes.Places {
		requirements, same := n.Requirements, implies(n.Requirements, ask.wanted) && implies(n.Requirements, place)
		if !same {
			requirements = requirements.And(ask.wanted...).And(place...)
		}
		to := s.confine(p.shape, at, n.id, requirements)
		if to.broken != nil {
			never = never && !to.broken.opens()
			continue
		}
		if same && implies(requirements, to.wanted) && len(to.pickOne) == 0 && n.roomiestHolds(&total) {
			n.load, n.unsorted = total, true
			s.record(n, p, &to)
			return true, false
		}
		s.work += fitWork
		f := n.Fit
		if !t.require(&f, ask.wanted) || !t.require(&f, place) || !t.carry(&f, &total) {
			continue
		}
		if t.obey(&f, &to) && s.keepAvailable(t, &f, to.pickOne) && (!f.Open || s.countGrowth(n, &total)) {
			n.load = total
			n.take(&f, &p.Load)
			s.record(n, p, &to)
			return true, false
		}
		never = never && len(to.wanted) == 0
	}
	return false, never
}

func (s *scheduler) addToNewClaim(p *PodInfo, at step) bool {
	if p.ignored != nil {
		return false
	}
	for a := range s.attemptsWithinLimits(p, at) {
		if n, _ := s.tryPool(p, at, a); n != nil {
			n.id, n.load = hostID(len(s.results.NewClaims)+1), p.Load
			n.take(&n.Fit, &p.Load)
			s.record(n, p, &confinement{})
			s.countClaim(n)
			s.results.NewClaims = append(s.results.NewClaims, n)
			return true
		}
	}
	return false
}

// tryPool makes an empty claim for a pod, or says what changes from moment to moment and stops the pool.
func (c *Cluster) tryPool(p *PodInfo, at step, a *attempt) (*NodeClaim, StopReason) {
	if c.work++; !c.readyAt(a.pool) {
		return nil, NotReady
	}
	limits := c.limitsAt(a.pool)
	if limits.rulesOut(a.smallest) {
		return nil, AtLimit
	}
	c.work += fitWork
	t, f := c.pools.all[a.pool], &c.fitSpace
	*f = *p.fitOf(a)
	if !limits.allows(f, &p.Load) {
		return nil, AtLimit
	}
	to := c.confine(p.shape, at, noHost, f.Requirements)
	if to.broken != nil || !t.obey(f, &to) {
		return nil, BreaksRule
	}
	if !c.keepAvailable(t, f, to.pickOne) {
		return nil, NoOffering
	}
	n := c.spareClaim()
	*n = NodeClaim{Template: t, Pool: c.pools.pools[a.pool], pool: a.pool, Fit: *f, infos: n.infos[:0], unsure: p.volumes.Unknown || !c.view.Read(karpenter.KindDaemonSet)}
	return n, 0
}

func (s *scheduler) record(n *NodeClaim, p *PodInfo, to *confinement) {
	n.infos, n.unsure = append(n.infos, p), n.unsure || to.unsure || p.volumes.Unknown
	// A stable sort after each pod puts this one first among those that had as many.
	n.turn = lo.Ternary(len(n.infos) == 1, s.placed, -s.placed)
	s.templateOf(p).recordClaim(n, &s.journal)
}
