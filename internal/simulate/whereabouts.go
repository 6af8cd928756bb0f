package simulate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// whereabouts are those of a pod that may no longer be where the view shows it.
type whereabouts struct {
	// node is nil for a pod that is on none.
	node      *ExistingNode
	evictions int32
	// current is set while these are the pod's. It may be described more than once.
	current bool
}

// movedPods has the whereabouts of those that have moved. Pods leave a node together, so they are kept by node.
type movedPods struct {
	byNode map[string]podsOfNode
	// others are those that the view shows on no node.
	others map[*state.Pod]*whereabouts
	// rest are the pods of a node from the last that moved on. The next to move is nearly always there.
	rest podsOfNode
}

// podsOfNode are those that the view shows there, with nil for each that has not moved.
type podsOfNode struct {
	pods []*state.Pod
	now  []*whereabouts
}

// from returns the pods from one on; none if it is not among them.
func (n podsOfNode) from(pod *state.Pod) podsOfNode {
	if at := slices.Index(n.pods, pod); at >= 0 {
		return podsOfNode{n.pods[at:], n.now[at:]}
	}
	return podsOfNode{}
}

// of is nil for a pod that has not moved.
func (m *movedPods) of(pod *state.Pod) *whereabouts {
	if rest := m.byNode[pod.Node].from(pod); rest.now != nil {
		return rest.now[0]
	}
	return m.others[pod]
}

// swap gives a pod its whereabouts, and returns those that it had.
func (m *movedPods) swap(cluster *state.Cluster, pod *state.Pod, now *whereabouts) (earlier *whereabouts) {
	if m.rest = m.rest.from(pod); m.rest.now == nil && pod.Node != "" {
		home, known := m.byNode[pod.Node]
		if !known {
			pods := cluster.Load(pod.Node).Pods
			home = podsOfNode{pods, make([]*whereabouts, len(pods))}
			m.byNode[pod.Node] = home
		}
		m.rest = home.from(pod)
	}
	if m.rest.now == nil {
		earlier, m.others[pod] = m.others[pod], now
	} else {
		earlier, m.rest.now[0] = m.rest.now[0], now
	}
	return earlier
}

// all yields them in no order.
func (m *movedPods) all(yield func(*whereabouts) bool) {
	for _, home := range m.byNode {
		for _, now := range home.now {
			if now != nil && !yield(now) {
				return
			}
		}
	}
	for _, now := range m.others {
		if !yield(now) {
			return
		}
	}
}

// NodeOf returns the node that a pod is on; nil if it is on none.
func (c *Cluster) NodeOf(pod *state.Pod) *ExistingNode {
	if now := c.moved.of(pod); now != nil || pod.Node == "" {
		return lo.FromPtr(now).node
	}
	return c.Node(pod.Node)
}

// NodeOfDescribed is [Cluster.NodeOf], and needs no lookup while the description follows its pod.
func (c *Cluster) NodeOfDescribed(p *PodInfo) *ExistingNode {
	if p.mover || p.current {
		return p.node
	}
	return c.NodeOf(p.Pod)
}

// whereaboutsOf returns a pod's, for the caller to say where it is now. It takes the pod's description, or nil: one that has them needs no lookup the next time.
func (c *Cluster) whereaboutsOf(pod *state.Pod, p *PodInfo) (now *whereabouts) {
	if p == nil {
		now = &whereabouts{}
	} else if now = &p.whereabouts; now.current {
		return now
	}
	if earlier := c.moved.swap(c.view.Cluster, pod, now); earlier != nil {
		now.evictions, earlier.current = earlier.evictions, false
	}
	now.current = true
	return now
}
