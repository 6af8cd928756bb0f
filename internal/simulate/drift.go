package simulate

import (
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Drift returns what replacing a node would do. Unlike consolidation it may launch several nodes, at any price.
func (c *Cluster) Drift(n *ExistingNode) *Move {
	return c.withStranded(c.simulate([]*ExistingNode{n}, options{explain: true}, Drifted), Drifted)
}

// SurelyReplaced reports a node whose drift needs no simulation, as most do not: its own pool would
// launch a machine for each of its pods, and nothing else is in the way.
func (c *Cluster) SurelyReplaced(p *Candidate, pool *karpenter.Pool) bool {
	if !c.OwnPoolTakes(p, pool) || c.Halts() || c.stuckNodeMayTake(p) {
		return false
	}
	at := c.poolAt(pool)
	if limits := c.limitsAt(at); limits.tightFor(p) || len(c.heldIn(at)) > 0 {
		return false
	}
	// Outside its zone, a pod's rules about other pods may not be met.
	offered, _ := c.pools.all[at].Zones()
	return len(offered) == 0 || p.zone == "" || slices.Contains(offered, p.zone)
}

// OwnPoolTakes reports that a node's pool is able to launch, and has a machine for each of its pods.
func (c *Cluster) OwnPoolTakes(p *Candidate, pool *karpenter.Pool) bool {
	at := c.poolAt(pool)
	t := c.pools.all[at]
	if _, passed := c.limitsAt(at).Passed(); passed || !c.readyAt(at) || !t.launchesForPods() || !t.Allowed.Open && !t.Allowed.Types.Meets(&t.imaged) {
		return false
	}
	if p.suited.Load() == t {
		return true
	}
	lasting := true
	for _, pod := range p.kinds {
		if pod.UsesDRA || FitsPool(c.view, pod, pool) == No {
			return false
		}
		lasting = lasting && len(pod.Volumes()) == 0
	}
	if lasting {
		p.suited.Store(t)
	}
	return true
}

// stuckNodeMayTake reports a node that is overdue to be initialized, and that may spoil a move by taking one of its pods.
func (c *Cluster) stuckNodeMayTake(p *Candidate) bool {
	if c.stuckTakes == nil {
		c.stuckTakes = map[*state.Needs]bool{}
		for _, g := range c.nodeGroups() {
			for at := g.starting; at < len(g.hosts) && !g.launched; at++ {
				if n := c.nodeAt(g, at); n.stuck && !n.leaving {
					c.stuck = append(c.stuck, n)
				}
			}
		}
	}
	return len(c.stuck) > 0 && slices.ContainsFunc(p.kinds, func(pod *state.Pod) bool {
		takes, known := c.stuckTakes[pod.Needs]
		if !known {
			d := PodDataOf(c.view, pod.Needs)
			takes = slices.ContainsFunc(c.stuck, func(n *ExistingNode) bool {
				return d.selects(n.labels) && d.Tolerates(n.taints, true) && n.holds(&d.Load)
			})
			c.stuckTakes[pod.Needs] = takes
		}
		return takes
	})
}
