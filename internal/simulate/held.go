package simulate

import (
	"slices"
	"sort"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
)

// Karpenter simulates a disruption with every pending pod. Of those, only the ones that a limit holds
// can change its verdict: they take what the nodes free of that limit.

// heldByLimits has the pending pods that get no node, and that some pool would launch for but for its limits.
// Settling finds them anew in each round, in the same space.
type heldByLimits struct {
	known bool
	// all has the largest first, and holds says of each pool, once asked, whether it would take any.
	all   []*heldPods
	holds []Verdict
	// byShape has also those that are not held.
	byShape map[*shape]*heldPods
}

// heldPods are those of one shape.
type heldPods struct {
	// size repeats theirs.
	size room
	// smallest has, for each pool that would take them, the least capacity of a machine that they fit.
	smallest []*catalog.Amounts
	pods     []*PodInfo
}

// heldIn returns all held pods if one of some pools holds any.
func (c *Cluster) heldIn(pools ...int) []*heldPods {
	for _, pool := range pools {
		if c.limitsAt(pool).near() && c.findHeld().anyFor(pool) {
			return c.findHeld().all
		}
	}
	return nil
}

func (held *heldByLimits) anyFor(pool int) bool {
	if held.holds[pool] == No {
		held.holds[pool] = lo.Ternary(slices.ContainsFunc(held.all, func(h *heldPods) bool { return h.smallest[pool] != nil }), Yes, Maybe)
	}
	return held.holds[pool] == Yes
}

func (c *Cluster) findHeld() *heldByLimits {
	held := &c.waiting.held
	if held.known {
		return held
	}
	work := c.work
	held.known, held.all, held.holds = true, held.all[:0], make([]Verdict, len(c.pools.pools))
	for _, h := range held.group(c.pendingPods()) {
		if p := h.pods[0]; c.view.Context.Err() != nil || p.volumes.Fault != nil || !p.fits() || !c.limitsHold(p) {
			continue
		}
		if h.smallest == nil {
			h.smallest = c.smallestByPool(h.pods[0])
		}
		slices.SortFunc(h.pods, largestFirst)
		held.all = append(held.all, h)
	}
	slices.SortFunc(held.all, func(a, b *heldPods) int { return largestFirst(a.pods[0], b.pods[0]) })
	// This is owed once, however many nodes are asked about, so it is not held against their share.
	c.work = work
	return held
}

func (held *heldByLimits) group(pods []*PodInfo) (groups []*heldPods) {
	if held.byShape == nil {
		held.byShape = map[*shape]*heldPods{}
	}
	for _, h := range held.byShape {
		h.pods = h.pods[:0]
	}
	for _, p := range pods {
		h := held.byShape[p.shape]
		if h == nil {
			h = &heldPods{size: p.size}
			held.byShape[p.shape] = h
		}
		if h.pods = append(h.pods, p); len(h.pods) == 1 {
			groups = append(groups, h)
		}
	}
	return groups
}

// limitsHold is false for a pod that no limit stops, or that some pool launches for.
func (c *Cluster) limitsHold(p *PodInfo) bool {
	for _, at := range p.steps {
		for a := range c.attemptsWithinLimits(p, at) {
			if claim, _ := c.tryPool(p, at, a); claim != nil {
				return false
			}
		}
	}
	for _, at := range p.steps {
		for a := range p.attemptsAt(at.node) {
			if _, reason := c.tryPool(p, at, a); reason == AtLimit {
				return true
			}
		}
	}
	return false
}

func (c *Cluster) smallestByPool(p *PodInfo) []*catalog.Amounts {
	smallest := make([]*catalog.Amounts, len(c.pools.pools))
	for step := range p.nodeSteps {
		for a := range p.attemptsAt(step) {
			// Where alternatives differ, no machine is smaller than the pod.
			if known := smallest[a.pool]; c.readyAt(a.pool) {
				smallest[a.pool] = lo.Ternary(known == nil || *known == *a.smallest, a.smallest, &p.Load.Amounts)
			}
		}
	}
	return smallest
}

// tryHeld gives their turn to the held pods that come before a pod, or to all that are left for nil.
func (s *scheduler) tryHeld(next *PodInfo) {
	if len(s.held) == 0 || !s.held[0].before(next) {
		return
	}
	end := sort.Search(len(s.held), func(i int) bool { return !s.held[i].before(next) })
	turn := s.held[:end]
	for s.held = s.held[end:]; len(turn) > 0; turn = turn[1:] {
		if most := s.mostCPUForHeld(); turn[0].size.cpu > most {
			if turn = turn[sort.Search(len(turn), func(i int) bool { return turn[i].size.cpu <= most }):]; len(turn) == 0 {
				return
			}
		}
		for i, h := 0, turn[0]; s.mayTake(h) && i < len(h.pods) && s.trySchedule(h.pods[i]); {
			i++
		}
	}
}

func (h *heldPods) before(p *PodInfo) bool {
	switch {
	case p == nil:
		return true
	case h.size != p.size:
		return largerFirst(h.size, p.size) < 0
	}
	return olderFirst(h.pods[0], p) < 0
}

// mostCPUForHeld bounds the pods that [scheduler.mayTake].
func (s *scheduler) mostCPUForHeld() int64 {
	most := closed.cpu
	for _, pool := range s.freed {
		most = max(most, s.usage.left.rooms[pool].cpu)
	}
	for _, n := range s.results.NewClaims {
		most = max(most, n.most.cpu-n.load.Amounts[catalog.CPU])
	}
	return most
}

// mayTake is a quick test of whether anything has opened for some held pods.
func (s *scheduler) mayTake(h *heldPods) bool {
	for _, pool := range s.freed {
		if s.usage.left.rooms[pool].holds(h.size) && h.smallest[pool] != nil && !s.limitsAt(pool).rulesOut(h.smallest[pool]) {
			return true
		}
	}
	return slices.ContainsFunc(s.results.NewClaims, func(n *NodeClaim) bool { return n.mayHold(h.size) && h.smallest[n.pool] != nil })
}
