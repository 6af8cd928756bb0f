package preview

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/history"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Fleets are Karpenter's nodes now, where they settle if left alone, and where they settle with the change.
type Fleets struct {
	Now, Unchanged, After simulate.Fleet
	// NowNodes, UnchangedNodes and AfterNodes are what those sum up.
	NowNodes, UnchangedNodes, AfterNodes []simulate.FleetNode
	// Takes is about how long it is until the last of After's commands has ended.
	Takes time.Duration
	// Moved counts the pods that are evicted on the way to After, beyond those on the way to Unchanged.
	Moved int
	// Incomplete is set when the work ran out before Karpenter's did, so that the fleets are those on the way.
	Incomplete bool
}

// forecast is a trial, played out by the simulator.
type forecast struct {
	*trial
	cluster *simulate.Cluster
	settled *simulate.Settled
	// refusals are the workloads that get no node, which are explained together at the end.
	refusals []*refusal
	account  accountEnd
}

// baseline is where a cluster settles if left alone.
type baseline struct {
	*simulate.Settled
	now     simulate.Fleet
	pending []Pods
	moved   int
	// first and last are its nodes now and once settled.
	first, last []simulate.FleetNode
	// launched are the sorts of node that it launches on the way.
	launched map[nodeSort]bool
	reached  map[simulate.Bound]int
}

// settles reports that enough was read to say what consolidation does.
func settles(v *diagnose.View) bool {
	return v.Read(karpenter.KindPod) && v.Read(karpenter.KindNode) && v.Read(karpenter.KindNodeClaim) && v.Read(karpenter.KindNodePool)
}

// startBaseline plays it out beside the caller, unless it asks the account, which takes the question's own view.
func (t *trial) startBaseline() (wait func() *baseline) {
	if t.proposal.Account != nil {
		b := t.baseline(t.before)
		return func() *baseline { return b }
	}
	return diagnose.Beside(t.before, t.baseline)
}

func (t *trial) baseline(v *diagnose.View) *baseline {
	cluster := t.newCluster(v)
	b := &baseline{now: cluster.Fleet(), first: slices.Collect(cluster.FleetNodes)}
	if b.Settled = settle(v, cluster); v.Context.Err() != nil {
		return b
	}
	b.last = slices.Collect(cluster.FleetNodes)
	b.pending, b.moved, b.launched = stayPending(cluster), cluster.Evicted(), launchedSorts(cluster)
	b.reached = reachedIn(cluster)
	return b
}

func settle(v *diagnose.View, cluster *simulate.Cluster) *simulate.Settled {
	if settles(v) {
		return cluster.Settle()
	}
	cluster.Start()
	return &simulate.Settled{Incomplete: true}
}

// noSay are the fields of a pool that place no pod by themselves.
var noSay = []string{"metadata", "spec.template.spec.expireAfter", "spec.template.spec.terminationGracePeriod"}

func (t *trial) affectsPlacement() bool {
	if t.proposal.Settle || len(t.resizes)+len(t.proposal.Lose)+len(t.Replaced)+len(t.again)+len(t.Undrifted) > 0 {
		return true
	}
	return slices.ContainsFunc(t.Objects, func(o Object) bool {
		e, isEdit := lo.Find(t.edits, func(e edit) bool { return e.ref == o.Ref })
		switch {
		case isEdit && e.role == karpenter.KindNodeClass:
			return slices.ContainsFunc(t.pools, func(p touchedPool) bool {
				return p.before != nil && p.after != nil && (t.touchesFit(&p) || simulate.Ready(t.before.Reading, p.before) != simulate.Ready(t.after.Reading, p.after))
			})
		case o.Action == Edited:
			return slices.ContainsFunc(o.Changes, func(c history.Change) bool { return !slices.ContainsFunc(noSay, c.Under) })
		}
		return o.Action != Unchanged
	})
}

// forecast makes the change in the simulator, and reports how the end differs from that without it.
func (t *trial) forecast() {
	unchanged := t.startBaseline()
	f := &forecast{trial: t, cluster: t.newCluster(t.after)}
	if f.changesNothing() {
		t.unchanged = unchanged()
		f.settled = f.unchanged.Settled
		f.sumUp(f.unchanged.moved, f.unchanged.last)
		return
	}
	if t.before.Context.Err() != nil {
		return
	}
	f.apply()
	placings := f.beginPlacings()
	f.cluster.Start()
	for _, p := range placings {
		p.findNodes(f.cluster)
	}
	f.settled = settle(t.after, f.cluster)
	t.unchanged = unchanged()
	t.inTurn(func() { f.sumUp(f.cluster.Evicted(), slices.Collect(f.cluster.FleetNodes)) },
		f.noteAccountEnd, f.findConsolidated, f.timeRollouts, f.comparePending, f.findStalled, f.findUnfit, f.findDowntime,
		func() { f.reportPlacings(placings) }, f.resolvePending, func() { f.resolveByPods(placings) }, f.explainRefusals, f.reportReached, f.noteUnchecked)
}

func (t *trial) changesNothing() bool {
	return len(t.resizes)+len(t.proposal.Lose) == 0 && lo.EveryBy(t.Objects, func(o Object) bool { return o.Action == Unchanged })
}

func (f *forecast) apply() {
	c := f.cluster
	f.makeUnavailable()
	f.mark(slices.Concat(hostsOf(f.Replaced), f.again), true)
	f.mark(hostsOf(f.Undrifted), false)
	for _, r := range f.resizes {
		c.Add(r.added)
	}
	for _, node := range f.atOnce {
		if n := c.NodeFor(node.StateNode); n != nil {
			c.Delete(n)
		}
	}
	c.Remove(f.removedPods())
	for _, r := range f.resizes {
		if r.probe != nil && r.probe.Daemon {
			f.placeDaemon(r)
		}
	}
}

func (f *forecast) mark(hosts []state.StateNode, drifted bool) {
	for _, host := range hosts {
		if n := f.cluster.NodeFor(host); n != nil {
			f.cluster.SetDrifted(n, drifted)
		}
	}
}

func (f *forecast) sumUp(moved int, nodes []simulate.FleetNode) {
	if !settles(f.before) {
		return
	}
	f.Fleet = &Fleets{
		Now: f.unchanged.now, Unchanged: f.unchanged.Fleet, After: f.settled.Fleet,
		NowNodes: f.unchanged.first, UnchangedNodes: f.unchanged.last, AfterNodes: nodes,
		Takes: f.settled.Takes, Moved: max(moved-f.unchanged.moved, 0), Incomplete: f.settled.Incomplete || f.unchanged.Incomplete,
	}
	if f.Fleet.Incomplete {
		f.note("The simulation reached its bound on work after %s (%d without the change), so Karpenter would go further than shown.",
			text.Count(f.settled.Commands, "disruption"), f.unchanged.Commands)
	}
}

func (f *forecast) noteUnchecked() {
	if len(f.capped) > 0 {
		f.note("Scaled only to their autoscaler's maximum: %s.", listed(f.capped))
	}
	if (len(f.proposal.Scale)+len(f.proposal.Lose) > 0 || f.proposal.Account != nil && f.addedPods > 0) && len(f.cluster.Launched()) > 0 {
		f.note("%s", f.sayUnchecked())
	}
	for _, note := range diagnose.SpellAssumptions(f.cluster.Assumed) {
		f.note("%s", note)
	}
}
