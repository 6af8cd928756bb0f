package synthetic

import (
	"math/rand/v2"
	"strconv"
	"time"
)

// Change is an object as it is now, or one that is gone.
type Change struct {
	Object  Object
	Deleted bool
}

// Churn returns the cluster's next one or two changes. They touch every kind that a diagnosis could
// cache by, and leave the cluster its size and its troubles: a small one would otherwise change its nature sooner than a large one.
func (c *Cluster) Churn(random *rand.Rand, now time.Time) []Change {
	n := random.IntN(c.nodes)
	switch roll := random.IntN(100); {
	case roll < 45:
		slot := daemonsPerNode + random.IntN(podsPerNode-daemonsPerNode)
		gone := c.runningPod(n, slot)
		c.podRounds[[2]int{n, slot}]++
		return []Change{{Object: gone, Deleted: true}, {Object: c.runningPod(n, slot)}}
	case roll < 60:
		c.newestEvent++
		return []Change{{Object: c.newEvent(c.newestEvent-1-c.nodes*eventsPerNode, now), Deleted: true}, {Object: c.newEvent(c.newestEvent-1, now)}}
	case roll < 66:
		return []Change{{Object: c.kubeNode(n, now)}} // a heartbeat
	case roll < 72:
		node := c.kubeNode(n, now)
		node.GetLabels()["checked"] = strconv.Itoa(random.Int())
		return []Change{{Object: node}}
	case roll < 84:
		return []Change{{Object: c.nodeClaim(n, now)}}
	case roll < 94:
		w := random.IntN(c.workloads * 2 / 3)
		return []Change{{Object: c.pdb(w, !c.mayClose(w) || random.IntN(2) == 0)}}
	case roll < 99 && c.pools > 1:
		// The first pool is left for Weighted.
		return []Change{{Object: c.nodePool(1+random.IntN(c.pools-1), random.IntN(8))}}
	}
	return []Change{{Object: c.lease(now)}}
}
