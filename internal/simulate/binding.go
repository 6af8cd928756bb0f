package simulate

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// whereabouts are those of a pod that may no longer be where the view shows it.
type whereabouts struct {
	// node is nil for a pod that is on none.
	node      *ExistingNode
	evictions int32
	// current is set while these are the ones in the cluster's moved. A pod may be described more than once.
	current bool
}

// NodeOf returns the node that a pod is on; nil if it is on none.
func (c *Cluster) NodeOf(pod *state.Pod) *ExistingNode {
	if now := c.moved[pod]; now != nil || pod.Node == "" {
		return lo.FromPtr(now).node
	}
	return c.Node(pod.Node)
}

func (c *Cluster) nodeOf(p *PodInfo) *ExistingNode {
	if p.mover || p.current {
		return p.node
	}
	return c.NodeOf(p.Pod)
}

// whereaboutsOf returns a pod's, to be changed. It takes the pod's description, or nil: one that has them needs no lookup the next time.
func (c *Cluster) whereaboutsOf(pod *state.Pod, p *PodInfo) *whereabouts {
	if p != nil && p.current {
		return &p.whereabouts
	}
	var now *whereabouts
	switch earlier := c.moved[pod]; {
	case p == nil && earlier != nil:
		return earlier
	case p == nil:
		now = &whereabouts{}
	case earlier != nil:
		now, p.evictions, earlier.current = &p.whereabouts, earlier.evictions, false
	default:
		now = &p.whereabouts
	}
	c.moved[pod], now.current = now, true
	return now
}

// expectMoves makes room in moved, since a map that grows leaves several times its size behind.
func (c *Cluster) expectMoves(pods int) {
	if pods > 2*len(c.moved) {
		roomy := make(map[*state.Pod]*whereabouts, len(c.moved)+pods)
		maps.Copy(roomy, c.moved)
		c.moved = roomy
	}
}

// bind puts a pod that is on no node on one.
func (c *Cluster) bind(p *PodInfo, n *ExistingNode) {
	n.add(p.Pod, &p.Load)
	if n.movers != nil && p.needsRoom {
		n.movers, p.mover = append(n.movers, p), true
	}
	c.touch(n)
	c.whereaboutsOf(p.Pod, p).node = n
	c.chargePod(p.Pod, n, +1)
	c.templateOf(p).count(n, +1)
}

// unbind takes a pod off its node, if it is on one.
func (c *Cluster) unbind(pod *state.Pod) *whereabouts {
	n, now := c.NodeOf(pod), c.whereaboutsOf(pod, nil)
	if now.node = nil; n == nil {
		return now
	}
	c.uncount(pod, nil, n)
	n.pods, n.candidate = slices.DeleteFunc(slices.Clone(n.pods), func(other *state.Pod) bool { return other == pod }), nil
	n.dropMovers()
	c.measure(n)
	n.updateRoom()
	c.touch(n)
	return now
}

// uncount takes the pod's description, or nil.
func (c *Cluster) uncount(pod *state.Pod, p *PodInfo, n *ExistingNode) {
	if p == nil {
		p = &PodInfo{Pod: pod, terminating: pod.Terminating()}
	}
	c.chargePod(pod, n, -1)
	entry := c.ownEntry(p)
	if entry.left = true; !p.terminating {
		entry.count(n, -1)
	}
}

func (n *ExistingNode) dropMovers() {
	for _, p := range n.movers {
		p.mover = false
	}
	n.movers = nil
}

// touch notes that a pod has come or gone.
func (c *Cluster) touch(n *ExistingNode) {
	n.changed, n.behind, n.lastPodEvent = true, true, c.now
	n.forgetEligibility()
}

// remove takes a node away, and evicts the pods that need another. It still lists its pods, which are then on none.
func (c *Cluster) remove(n *ExistingNode) {
	if c.sizes[n.group.pool]--; !n.leaving {
		c.count(n, -1)
	}
	n.gone, c.gone[n.Node] = true, true
	c.charge(n, -1)
	n.updateRoom()
	for pod, p := range n.described(0, 0) {
		now := c.whereaboutsOf(pod, p)
		if now.node = nil; p != nil || needsRoom(pod) {
			now.evictions++
		}
		c.uncount(pod, p, n)
	}
	n.dropMovers()
	n.forgetEligibility()
	c.work += len(n.pods) * nodeWork
}
