package simulate

import (
	"iter"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Fleet sums up Karpenter's nodes at one moment.
type Fleet struct {
	Nodes int
	// Hourly is the price of those that have one, and Unpriced counts the others. A reserved node is paid for already, and counts as neither.
	Hourly   float64
	Unpriced int
	// Pending counts the pods without a node, but for those of DaemonSets, and those that get no address.
	Pending int
}

// FleetNode is one of Karpenter's nodes.
type FleetNode struct {
	Claim *karpenter.Claim
	Price catalog.Price
	// Launched is set for one that only the simulation has.
	Launched bool
}

// Sum is the fleet of some nodes, with no pod pending.
func Sum(nodes iter.Seq[FleetNode]) (fleet Fleet) {
	for n := range nodes {
		if fleet.Nodes, fleet.Hourly = fleet.Nodes+1, fleet.Hourly+n.Price.Hourly; !n.Price.Known() && n.Claim.CapacityType != catalog.Reserved {
			fleet.Unpriced++
		}
	}
	return fleet
}

// Fleet sums up the cluster as it is now.
func (c *Cluster) Fleet() Fleet {
	fleet := Sum(c.FleetNodes)
	fleet.Pending = len(c.Pending()) + lo.SumBy(c.Unaddressed(), func(s Shortage) int { return len(s.Pods) })
	return fleet
}

// FleetNodes is the sequence of the nodes that [Cluster.Fleet] sums up.
func (c *Cluster) FleetNodes(yield func(FleetNode) bool) {
	for _, g := range c.nodeGroups() {
		for at, host := range g.hosts {
			node := FleetNode{Claim: host.Claim, Launched: g.launched}
			switch {
			case host.Claim == nil || g.nodes != nil && g.nodes[at] != nil && g.nodes[at].gone:
				continue
			case g.launched:
				node.Price = g.nodes[at].Option.Price
			default:
				node.Price = c.priceIn(g.pool, host.Claim)
			}
			if !yield(node) {
				return
			}
		}
	}
}

// Pending returns the pods without a node, but for those of DaemonSets. That includes those that Karpenter does not look at.
func (c *Cluster) Pending() []*state.Pod {
	others := lo.Filter(c.view.Pending(""), func(pod *state.Pod, _ int) bool {
		return !Provisionable(pod) && !pod.Daemon && !pod.Terminating() && c.moved.of(pod) == nil
	})
	return slices.Concat(c.unbound, PodsOf(c.pendingPods()), others)
}

// Launched returns the nodes that the simulation has made, also those that it has removed since.
func (c *Cluster) Launched() []*ExistingNode { return c.launched }

// Evicted counts the pods that have had to leave a node.
func (c *Cluster) Evicted() (count int) {
	for now := range c.moved.all {
		if now.evictions > 0 {
			count++
		}
	}
	return count
}
