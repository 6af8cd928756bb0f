package simulate

import (
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// bind puts a pod that is on no node on one.
func (c *Cluster) bind(p *PodInfo, n *ExistingNode) {
	if p.evictions > 0 {
		c.moversOn(n) // It may well move again, and then need not be described anew.
	}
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
		entry := c.entryFor(pod.Template)
		entry.left = entry.left || pod.Node != "" // Its node was not read.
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
