package simulate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// This file has the changes that a preview makes to a cluster. Make them before anything is simulated.

// Add makes pods that the view lacks. They are on no node until [Cluster.Start].
func (c *Cluster) Add(pods []*state.Pod) {
	c.introduce(pods)
	c.unbound = append(c.unbound, pods...)
}

// Remove deletes pods.
func (c *Cluster) Remove(pods []*state.Pod) {
	for _, pod := range pods {
		c.unbind(pod)
	}
	removed := lo.Keyify(pods)
	c.unbound = slices.DeleteFunc(c.unbound, func(pod *state.Pod) bool { return lo.HasKey(removed, pod) })
}

// Evict has a pod made anew, wherever that then lands.
func (c *Cluster) Evict(pod *state.Pod) {
	c.unbind(pod).evictions++
	c.unbound = append(c.unbound, pod)
}

// Delete takes a node away at once, with no replacement. Its pods are on no node until [Cluster.Start], but for those that nothing makes anew.
func (c *Cluster) Delete(n *ExistingNode) {
	if n.gone {
		return
	}
	c.remove(n)
	for _, pod := range n.pods {
		if needsRoom(pod) && !pod.Bare() {
			c.unbound = append(c.unbound, pod)
		}
	}
}

// SetDrifted overrides what a node's claim says.
func (c *Cluster) SetDrifted(n *ExistingNode, drifted bool) { n.drifted = drifted }

// Start lets what is under way finish: nodes that are starting join, nodes that are leaving go, static pools
// reach their replicas, and every pod without a node is placed. It returns the pods that stay pending.
func (c *Cluster) Start() (pending []*state.Pod) {
	if !c.started {
		c.started = true
		if !c.view.Read(karpenter.KindPod) {
			c.fillNodes()
		}
		c.finishUnderWay()
		c.scaleStaticPools()
		waiting := c.pendingPods()
		c.setPending(c.place(slices.Concat(c.podInfos(c.unbound), waiting), len(c.unbound)))
		c.unbound = nil
	}
	return PodsOf(c.pendingPods())
}

func (c *Cluster) finishUnderWay() {
	for _, g := range c.nodeGroups() {
		for at := g.starting; at < len(g.hosts); at++ {
			c.finishStarting(c.nodeAt(g, at))
		}
		for _, at := range g.leaving {
			if n := c.nodeAt(g, at); !n.gone && (n.Claim == nil || !c.drainIsHeld(n)) {
				c.Delete(n)
			}
		}
	}
}

// finishStarting makes a node one that takes pods, counts in its pool's budgets, and may be disrupted.
func (c *Cluster) finishStarting(n *ExistingNode) {
	if n.initialized || n.stuck {
		return
	}
	// Without nodes every claim seems to be starting.
	if n.initialized = true; !n.gone && !c.view.Unread(karpenter.KindNode) {
		c.sizes[n.group.pool]++
		c.touch(n)
	}
}

// drainIsHeld reports a node that is leaving, and that its pods will go on holding.
func (c *Cluster) drainIsHeld(n *ExistingNode) bool {
	return n.Claim.TerminationGracePeriod == nil && slices.ContainsFunc(n.pods, func(pod *state.Pod) bool {
		return needsRoom(pod) && !c.reschedulable(pod)
	}) || drainIsStuck(n.StateNode, c.now) && len(DrainHolds(c.view, []*Candidate{c.candidateOf(n)})) > 0
}

// fillNodes is for nodes whose pods are not all known, so that no room is counted on.
func (c *Cluster) fillNodes() {
	for n := range c.Nodes() {
		n.kept = n.allocatable
		c.measure(n)
		n.updateRoom()
	}
}
