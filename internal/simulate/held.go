package simulate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
)

// Karpenter simulates a disruption with every pending pod. Of those, only the ones that a limit holds
// can change its verdict: they take what the nodes free of that limit.

// heldByLimits has the pending pods that get no node, and that some pool would launch for but for its limits.
// Settling finds them anew in each round, in the same space.
type heldByLimits struct {
	known bool
	// all has the largest first, and holds says of each pool whether it has any.
	all   []*heldPods
	holds []bool
	// byShape has also those that are not held.
	byShape map[*shape]*heldPods
}

// heldPods are those of one shape.
type heldPods struct {
	// size repeats theirs.
	size room
	// smallest has, for each pool whose limits hold them, the least capacity of a machine that they fit.
	smallest []*catalog.Amounts
	pods     []*PodInfo
}

// heldIn returns all held pods if one of some pools holds any.
func (c *Cluster) heldIn(pools ...int) []*heldPods {
	for _, pool := range pools {
		if c.limitsAt(pool).near() && c.findHeld().holds[pool] {
			return c.findHeld().all
		}
	}
	return nil
}

func (c *Cluster) findHeld() *heldByLimits {
	held := &c.waiting.held
	if held.known {
		return held
	}
	work := c.work
	held.known, held.all, held.holds = true, held.all[:0], make([]bool, len(c.pools.pools))
	for _, h := range held.group(c.pendingPods()) {
		if p := h.pods[0]; c.view.Context.Err() != nil || p.volumes.Fault != nil || !p.fits() || !c.limitsHold(h) {
			continue
		}
		slices.SortFunc(h.pods, largestFirst)
		held.all = append(held.all, h)
		for pool, capacity := range h.smallest {
			held.holds[pool] = held.holds[pool] || capacity != nil
		}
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

// limitsHold fills in the pods' smallest. It is false for pods that some pool launches for, or that no limit stops.
func (c *Cluster) limitsHold(h *heldPods) (holds bool) {
	p := h.pods[0]
	clear(h.smallest)
	for _, at := range p.steps {
		for a := range p.attemptsAt(at.node) {
			claim, reason := c.tryPool(p, at, a)
			if claim != nil {
				return false
			}
			if reason != AtLimit {
				continue
			}
			if holds = true; h.smallest == nil {
				h.smallest = make([]*catalog.Amounts, len(c.pools.pools))
			}
			// Where alternatives differ, no machine is smaller than the pod.
			known := h.smallest[a.pool]
			h.smallest[a.pool] = lo.Ternary(known == nil || *known == *a.smallest, a.smallest, &p.Load.Amounts)
		}
	}
	return holds
}

// tryHeld gives their turn to the held pods that come before a pod, or to all that are left for nil.
func (s *scheduler) tryHeld(next *PodInfo) {
	for ; len(s.held) > 0 && (next == nil || s.held[0].before(next)); s.held = s.held[1:] {
		for i, h := 0, s.held[0]; s.mayTake(h) && i < len(h.pods) && s.trySchedule(h.pods[i]); {
			i++
		}
	}
}

func (h *heldPods) before(p *PodInfo) bool {
	if h.size != p.size {
		return largerFirst(h.size, p.size) < 0
	}
	return olderFirst(h.pods[0], p) < 0
}

// mayTake is a quick test of whether anything has opened for some held pods.
func (s *scheduler) mayTake(h *heldPods) bool {
	for _, pool := range s.freed {
		// No machine is smaller than the pods, which spares most of them a look at their own.
		limits := s.limitsAt(pool)
		if !limits.rulesOut(&catalog.Amounts{catalog.CPU: h.size.cpu, catalog.Memory: h.size.memory}) && h.smallest[pool] != nil && !limits.rulesOut(h.smallest[pool]) {
			return true
		}
	}
	return slices.ContainsFunc(s.results.NewClaims, func(n *NodeClaim) bool { return n.mayHold(h.size) && h.smallest[n.pool] != nil })
}
