package simulate

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// poolUsage is what each pool's limits leave, with what a cluster has launched and removed.
type poolUsage struct {
	// limits are filled on first use.
	limits []*Limits
	// left has at least the CPU and memory of the largest machine that each pool may still launch.
	left roomIndex
}

func newPoolUsage(pools int) poolUsage {
	return poolUsage{make([]*Limits, pools), roomIndex{rooms: slices.Repeat([]room{{math.MaxInt64, math.MaxInt64}}, pools), own: true}}
}

func (c *Cluster) limitsAt(pool int) *Limits {
	if c.usage.limits[pool] == nil {
		c.setLimits(pool, LimitsOf(c.view, c.pools.pools[pool]))
	}
	return c.usage.limits[pool]
}

func (c *Cluster) setLimits(pool int, l *Limits) {
	c.usage.limits[pool] = l
	c.usage.left.setRoom(pool, lo.Ternary(l.spent, closed, roomOf(&l.left)))
}

// Limits returns one of the view's pools' limits, with what has been launched and removed.
func (c *Cluster) Limits(pool *karpenter.Pool) *Limits { return c.limitsAt(c.poolAt(pool)) }

// count adds a node to its pool's usage, or with -1 takes it out.
func (c *Cluster) count(n *ExistingNode, sign int64) {
	if pool := n.group.pool; pool >= 0 {
		c.setLimits(pool, c.limitsAt(pool).plus(func(name corev1.ResourceName) int64 { return sign * capacityOf(n.StateNode, name) }))
	}
}

// countClaim adds a new claim to its pool's usage.
func (s *scheduler) countClaim(n *NodeClaim) {
	s.savedLimitsOf(n.pool)
	limits := s.limitsAt(n.pool)
	n.counted = limits.countedAs(&n.Fit, &n.load)
	s.setLimits(n.pool, limits.plusMachine(&n.counted))
}

// countGrowth is for a claim that may be of a type that the catalog lacks, whose pods may outgrow what it counts as.
// It is false, and counts nothing, if the limits do not leave that much.
func (s *scheduler) countGrowth(n *NodeClaim, pods *Load) bool {
	limits, more := s.limitsAt(n.pool), Load{}
	for _, limit := range limits.All {
		more.set(limit.Name, max(pods.Of(limit.Name)-n.counted.Of(limit.Name), 0))
	}
	if _, below := limits.Below(&more); below {
		return false
	}
	n.counted = n.counted.plus(&more)
	s.setLimits(n.pool, limits.plus(more.Of))
	return true
}

// attemptsWithinLimits is [Match.attemptsAt] without the pools whose limits leave no machine for a pod.
// Where all are at their limits, each of thousands of pending pods would otherwise ask them all.
func (c *Cluster) attemptsWithinLimits(p *PodInfo, at step) iter.Seq[*attempt] {
	left := &c.usage.left
	nextPool := func(from int) int { return left.nextRoom(from, len(left.rooms), p.machine, &c.work) }
	return func(yield func(*attempt) bool) {
		var known []attempt
		for next, pool := 0, nextPool(0); pool < len(left.rooms); {
			if next == len(known) {
				if known = p.extend(at.node, next); next == len(known) {
					break
				}
			}
			switch a := &known[next]; {
			case a.pool < pool:
				passed, _ := slices.BinarySearchFunc(known[next:], pool, func(a attempt, pool int) int { return cmp.Compare(a.pool, pool) })
				next += passed
			case a.pool > pool:
				pool = nextPool(a.pool)
			case !yield(a):
				return
			default:
				next++
			}
		}
		if !p.machineExact {
			p.machine, p.machineExact = p.leastMachine(), true
		}
	}
}
