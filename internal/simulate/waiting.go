package simulate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// waitingPods are the others that Karpenter's simulation of a disruption places too.
type waitingPods struct {
	// unplaced are on nodes that are being deleted, and fit nowhere. They are known once checked is set.
	unplaced []PodError
	checked  bool
	// pending are the provisionable pods that have no node, once loaded is set.
	pending []*PodInfo
	loaded  bool
	held    heldByLimits
}

// unplaced gives the pods of the nodes that are leaving the room that Karpenter keeps for them, and returns those that get none.
func (c *Cluster) unplaced() []PodError {
	w := &c.waiting
	if w.checked {
		return w.unplaced
	}
	w.checked = true
	var pods []*state.Pod
	for _, g := range c.nodeGroups() {
		for _, at := range g.leaving {
			if g.nodes == nil || g.nodes[at] == nil || !g.nodes[at].gone {
				pods = append(pods, lo.Filter(g.hosts[at].Load.Pods, func(pod *state.Pod, _ int) bool { return c.reschedulable(pod) })...)
			}
		}
	}
	if len(pods) == 0 {
		return nil
	}
	// This is owed once, however many nodes are asked about, so it is not held against their share.
	left := c.maxWork - c.work
	c.Allow(ProvisionWork)
	r := c.solve(c.podInfos(pods), options{explain: true})
	for _, a := range r.Assignments {
		// The pod still counts where it is, and only its room is taken.
		a.Node.kept, a.Node.used = a.Node.kept.plus(&a.info.Load), a.Node.used.plus(&a.info.Load)
		a.Node.updateRoom()
	}
	for _, claim := range r.NewClaims {
		// Their nodes no longer count against the limits, and the machines that they get will.
		c.setLimits(claim.pool, c.limitsAt(claim.pool).plusMachine(new(claim.instance().capacity)))
	}
	w.unplaced = lo.Filter(r.Errors, func(e PodError, _ int) bool { return e.Choice != nil && !e.Pod.UsesDRA })
	c.Allow(left)
	return w.unplaced
}

// waitingFor returns the pods of leaving nodes that would compete for what some pools' limits leave, or
// else those that fit nowhere whatever is freed there.
func (c *Cluster) waitingFor(pools []int) (waiting []*PodInfo, halting []PodError) {
	for _, e := range c.unplaced() {
		if slices.ContainsFunc(e.Choice.Stops, func(s Stop) bool { return s.Reason == AtLimit && slices.Contains(pools, s.attempt.pool) }) {
			waiting = append(waiting, e.info)
		} else {
			halting = append(halting, e)
		}
	}
	return waiting, halting
}

func (c *Cluster) pendingPods() []*PodInfo {
	if w := &c.waiting; !w.loaded {
		w.pending, w.loaded = c.Describe(lo.Filter(c.view.Pending(""), func(pod *state.Pod, _ int) bool {
			return Provisionable(pod) && c.moved.of(pod) == nil
		})), true
	}
	return c.waiting.pending
}

func (c *Cluster) setPending(pods []*PodInfo) {
	c.waiting.pending, c.waiting.loaded, c.waiting.held.known = pods, true, false
}

// Halts reports a pod that fits nowhere on a node that is being deleted, which stops drift and consolidation in every pool.
func (c *Cluster) Halts() bool { return len(c.unplaced()) > 0 }
