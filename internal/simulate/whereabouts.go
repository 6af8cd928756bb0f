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
	byNode map[string]*podsOfNode
	// others are those that the view shows on no node.
	others map[*state.Pod]*whereabouts
}

// podsOfNode are those that the view shows there, with nil for each that has not moved.
type podsOfNode struct {
	pods []*state.Pod
	now  []*whereabouts
}

// of is nil for a pod that has not moved.
func (m *movedPods) of(pod *state.Pod) *whereabouts {
	if slot := m.byNode[pod.Node].slotOf(pod); slot != nil {
		return *slot
	}
	return m.others[pod]
}

func (n *podsOfNode) slotOf(pod *state.Pod) **whereabouts {
	if at := slices.Index(lo.FromPtr(n).pods, pod); at >= 0 {
		return &n.now[at]
	}
	return nil
}

func (m *movedPods) set(cluster *state.Cluster, pod *state.Pod, now *whereabouts) {
	home := m.byNode[pod.Node]
	if home == nil && pod.Node != "" {
		pods := cluster.Load(pod.Node).Pods
		home = &podsOfNode{pods, make([]*whereabouts, len(pods))}
		m.byNode[pod.Node] = home
	}
	if slot := home.slotOf(pod); slot != nil {
		*slot = now
	} else {
		m.others[pod] = now
	}
}

// all yields them in no order.
func (m *movedPods) all(yield func(*state.Pod, *whereabouts) bool) {
	for _, home := range m.byNode {
		for at, now := range home.now {
			if now != nil && !yield(home.pods[at], now) {
				return
			}
		}
	}
	for pod, now := range m.others {
		if !yield(pod, now) {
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

func (c *Cluster) nodeOf(p *PodInfo) *ExistingNode {
	if p.mover || p.current {
		return p.node
	}
	return c.NodeOf(p.Pod)
}

// whereaboutsOf returns a pod's, to be changed. It takes the pod's description, or nil: one that has them needs no lookup the next time.
func (c *Cluster) whereaboutsOf(pod *state.Pod, p *PodInfo) (now *whereabouts) {
	if p != nil && p.current {
		return &p.whereabouts
	}
	switch earlier := c.moved.of(pod); {
	case p == nil && earlier != nil:
		return earlier
	case p == nil:
		now = &whereabouts{}
	case earlier != nil:
		now, p.evictions, earlier.current = &p.whereabouts, earlier.evictions, false
	default:
		now = &p.whereabouts
	}
	now.current = true
	c.moved.set(c.view.Cluster, pod, now)
	return now
}
