package simulate

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func (c *Cluster) staticPoolRuns(pool *karpenter.Pool) bool {
	on, known := c.view.ControllerFor(pool.Template.Class).Gate("StaticCapacity", false)
	return on || !known
}

// scaleStaticPools launches or deletes nodes until each has its replicas.
func (c *Cluster) scaleStaticPools() {
	for at, pool := range c.pools.pools {
		if !pool.Static() || pool.Terminating() || !c.staticPoolRuns(pool) {
			continue
		}
		nodes := slices.DeleteFunc(c.nodesOfPool(at), func(n *ExistingNode) bool { return n.leaving })
		if len(nodes) > int(*pool.Replicas) {
			slices.SortStableFunc(nodes, c.shedFirst)
		}
		for _, n := range nodes[:max(len(nodes)-int(*pool.Replicas), 0)] {
			c.Delete(n)
		}
		for count := len(nodes); count < int(*pool.Replicas) && !c.Exhausted(); count++ {
			claim := c.staticClaim(at)
			if claim == nil {
				break
			}
			c.launch(claim)
		}
	}
}

// shedFirst is the order in which a static pool deletes nodes: the empty ones first and those with a pod that
// opts out last, and otherwise by the cost of evicting their pods, which falls as they near their expiry.
func (c *Cluster) shedFirst(a, b *ExistingNode) int {
	rank := func(n *ExistingNode) int {
		switch {
		case slices.ContainsFunc(n.pods, c.optsOutNow):
			return 2
		case lo.EveryBy(n.pods, func(pod *state.Pod) bool { return pod.Daemon }):
			return 0
		}
		return 1
	}
	cost := func(n *ExistingNode) float64 {
		sum := lo.SumBy(n.pods, func(pod *state.Pod) float64 { return evictionCost(c.view.Release(), pod.Template) })
		if life := lo.FromPtr(n.Claim.ExpireAfter); life > 0 {
			return sum * lo.Clamp(1-float64(c.now.Sub(n.Claim.Created))/float64(life), 0, 1)
		}
		return sum
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(cost(a), cost(b)))
}

// staticClaim is one more node of a static pool, which is made without a look at pods; nil if the pool cannot launch.
func (c *Cluster) staticClaim(pool int) *NodeClaim {
	t := c.pools.all[pool]
	claim := &NodeClaim{Template: t, Pool: c.pools.pools[pool], pool: pool, Fit: Fit{Selection: t.Allowed, Requirements: t.Requirements}}
	if !c.readyAt(pool) || t.NoTypes != nil || !c.limitsAt(pool).allows(&claim.Fit, &claim.load) || !c.keepAvailable(t, &claim.Fit, nil) {
		return nil
	}
	return claim
}

// staticDrift replaces a node of a static pool, whatever becomes of its pods.
func (c *Cluster) staticDrift(n *ExistingNode) *Move {
	m := &Move{Nodes: []*ExistingNode{n}}
	if claim := c.staticClaim(n.group.pool); claim != nil && c.staticPoolRuns(claim.Template.Pool) {
		m.Outcome, m.Replacements = Replace, []*NodeClaim{claim}
	}
	return m
}
