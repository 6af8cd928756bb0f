package simulate

import (
	"cmp"
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// whereabouts are those of a pod that is no longer where the view shows it.
type whereabouts struct {
	// node is nil for a pod that is on none.
	node      *ExistingNode
	evictions int
}

// NodeOf returns the node that a pod is on; nil if it is on none.
func (c *Cluster) NodeOf(pod *state.Pod) *ExistingNode {
	if now, moved := c.moved[pod]; moved || pod.Node == "" {
		return now.node
	}
	return c.Node(pod.Node)
}

func (c *Cluster) setNode(pod *state.Pod, n *ExistingNode) {
	c.moved[pod] = whereabouts{n, c.moved[pod].evictions}
}

// countEviction is for a pod that has just left its node. It returns how often it has.
func (c *Cluster) countEviction(pod *state.Pod) int {
	now := whereabouts{evictions: c.moved[pod].evictions + 1}
	c.moved[pod] = now
	return now.evictions
}

// bind puts a pod that is on no node on one.
func (c *Cluster) bind(p *PodInfo, n *ExistingNode) {
	n.add(p.Pod, &p.Load)
	if n.movers != nil && needsRoom(p.Pod) {
		n.movers, p.on = append(n.movers, p), n
	}
	c.touch(n)
	c.setNode(p.Pod, n)
	c.chargePod(p.Pod, n, +1)
	c.topology.countsOf(p).record(n, +1, nil)
}

// unbind takes a pod off its node, if it is on one.
func (c *Cluster) unbind(pod *state.Pod) {
	n := c.NodeOf(pod)
	if c.setNode(pod, nil); n == nil {
		return
	}
	c.uncount(pod, n)
	n.pods, n.candidate = slices.DeleteFunc(slices.Clone(n.pods), func(other *state.Pod) bool { return other == pod }), nil
	n.dropMovers()
	c.measure(n)
	n.updateRoom()
	c.touch(n)
}

func (c *Cluster) uncount(pod *state.Pod, n *ExistingNode) {
	c.chargePod(pod, n, -1)
	if !pod.Terminating() {
		cmp.Or(c.topology.byTemplate[pod.Template], uncounted).record(n, -1, nil)
	}
}

func (n *ExistingNode) dropMovers() {
	for _, p := range n.movers {
		p.on = nil
	}
	n.movers = nil
}

// touch notes that a pod has come or gone.
func (c *Cluster) touch(n *ExistingNode) {
	n.changed, n.behind, n.eligible.known, n.lastPodEvent = true, true, false, c.now
}

// remove takes a node away. It still lists its pods, which are then on none.
func (c *Cluster) remove(n *ExistingNode) {
	if c.sizes[n.group.pool]--; !n.leaving {
		c.count(n, -1)
	}
	n.gone, c.gone[n.Node] = true, true
	c.charge(n, -1)
	n.updateRoom()
	for _, pod := range n.pods {
		c.setNode(pod, nil)
		c.uncount(pod, n)
	}
	n.dropMovers()
	c.work += len(n.pods) * nodeWork
}
