package simulate

import (
	"iter"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// Settled is where Karpenter comes to rest.
type Settled struct {
	Fleet
	// Removed are the view's nodes that disruption took, in order.
	Removed []Removal
	// Stalls are the drifted nodes that stay.
	Stalls []Stall
	// Takes is about how long it is until the last command has ended.
	Takes time.Duration
	// Incomplete is set when the work ran out first, after so many Commands.
	Incomplete bool
	Commands   int
}

// Removal is a node that disruption took.
type Removal struct {
	Node   *ExistingNode
	Reason Reason
	// Replacements are the nodes that were launched for it, and Pods those that it ran by then.
	Replacements []*ExistingNode
	Pods         []*state.Pod
	// Done is when it is gone.
	Done time.Time
}

// Stall is a drifted node that is not replaced.
type Stall struct {
	Node *ExistingNode
	// Move is what replacing it would do. If that goes, a budget, an opt-out or a PDB holds the node.
	Move *Move
}

const (
	// validation is how long Karpenter waits to check a consolidation again. It does nothing else meanwhile.
	validation = 15 * time.Second
	// Drain is how long evicting a node's pods is taken to last, and usualBoot is for a pool whose claims show no other.
	Drain     = time.Minute
	usualBoot = 2 * time.Minute
	// Horizon covers a monthly schedule.
	Horizon = 31 * 24 * time.Hour
	// mostEvictions is how often a pod may be moved before it is put where Karpenter expects it. kube-scheduler
	// can undo a consolidation, and Karpenter then tries it again until chance lets it hold.
	mostEvictions = 6
	// exactUpTo is the size of fleet up to which every node is tried again after every command.
	exactUpTo = 60
	// commandsPerRun is how many commands a round must have for each further node that a pool gives in its turn.
	// A pool's nodes share their workloads, so they are quicker to try in a row.
	commandsPerRun = 8
)

// settler is Karpenter's disruption loop, with a clock.
type settler struct {
	*Cluster
	Settled
	budgets map[int]*poolBudget
	// empty and drifted are the round's candidates, and rankings has the others by pool.
	empty, drifted []*eligibility
	rankings       []poolRanking
	// evicted is space that each command reuses.
	evicted []*PodInfo
	// mergedAt is one more than the commands that had been made when merging last came to nothing.
	mergedAt int
	// wake is the first later moment at which something may be possible, and deferred is set when a node was not tried again.
	wake, end time.Time
	deferred  bool
}

// Settle starts the cluster, and then applies Karpenter's commands until there is none left. Expiry,
// repair and interruptions are left out: they replace a node with its like.
func (c *Cluster) Settle() *Settled {
	began := c.now
	s := &settler{Cluster: c, budgets: map[int]*poolBudget{}, rankings: make([]poolRanking, len(c.pools.pools)), end: began}
	c.makeAllNodes()
	if c.Start(); len(c.launched) > 0 {
		s.end = began.Add(usualBoot)
	}
	for thorough := false; !c.Exhausted(); {
		switch {
		case s.round(thorough):
			thorough = false
		case !s.wake.IsZero() && s.wake.Before(began.Add(Horizon)):
			c.now = lo.Latest(s.wake, c.now.Add(validation))
		case s.deferred && !thorough:
			thorough = true
		default:
			return s.conclude(began)
		}
	}
	s.Incomplete = true
	return s.conclude(began)
}

func (s *settler) conclude(began time.Time) *Settled {
	if s.abandoned() {
		return &Settled{Incomplete: true}
	}
	if !s.Incomplete {
		s.setPending(s.place(s.pendingPods(), 0))
		for n := range s.Nodes() {
			if pool := s.poolOf(n); n.drifted && !n.leaving && pool != nil && n.initialized {
				s.Stalls = append(s.Stalls, Stall{n, s.replace(n, true)})
			}
		}
	}
	s.Settled.Fleet, s.Takes = s.Cluster.Fleet(), s.end.Sub(began)
	return &s.Settled
}

func (s *settler) replace(n *ExistingNode, explain bool) *Move {
	if s.poolOf(n).Static() {
		return s.staticDrift(n)
	}
	return s.simulate([]*ExistingNode{n}, options{explain: explain}, Drifted)
}

// round makes the commands of the first method that has any, in Karpenter's order, and reports whether it did.
// A small fleet gets one command a round, as from Karpenter. A large one gets several, and a node that
// stayed waits for many commands before it is tried again: in a thorough round, for a quarter of all so far.
func (s *settler) round(thorough bool) bool {
	s.wake, s.deferred = time.Time{}, false
	size := max(s.findCandidates()-exactUpTo, 0)
	most, patience := 1+size/40, lo.Ternary(thorough, min(size, s.Commands)/4, size)
	made := s.deleteEmpty() || s.oneByOne(slices.Values(s.drifted), Drifted, most, patience)
	if !made {
		pools := s.rankOthers()
		made = s.mergeSome(pools, patience) || s.oneByOne(interleaved(pools, 1+most/commandsPerRun), Underutilized, most, patience)
	}
	if made {
		s.retryPending()
	}
	return made
}

// due reports whether a moment has come, and otherwise notes it.
func (s *settler) due(moment time.Time) bool { return s.dueOrNext(moment, &s.wake) }

// dueOrNext keeps in next the earliest of the moments that have not come.
func (s *settler) dueOrNext(moment time.Time, next *time.Time) bool {
	if moment.After(s.now) {
		*next = Earliest(*next, moment)
		return false
	}
	return true
}

// deleteEmpty takes as many as their pools' budgets allow at once.
func (s *settler) deleteEmpty() bool {
	var allowed []*ExistingNode
	taken := map[int]int{}
	for _, e := range s.empty {
		if taken[e.pool] < s.budgetLeft(e.pool, Empty) {
			taken[e.pool]++
			allowed = append(allowed, e.node)
		}
	}
	if len(allowed) > 0 {
		s.apply(&Move{Nodes: allowed}, Empty)
	}
	return len(allowed) > 0
}

func (s *settler) mergeSome(pools [][]*eligibility, patience int) bool {
	if s.mergedAt > 0 && s.Commands+1-s.mergedAt <= patience/4 {
		s.deferred = s.deferred || s.Commands >= s.mergedAt
		return false
	}
	firsts := lo.FlatMap(pools, func(nodes []*eligibility, _ int) []*eligibility {
		return nodes[:min(len(nodes), mostMerged, s.budgetLeft(nodes[0].pool, Underutilized))]
	})
	slices.SortFunc(firsts, byRank)
	allowed := lo.Map(lo.Slice(firsts, 0, mostMerged), func(e *eligibility, _ int) *ExistingNode { return e.node })
	m := s.merge(allowed, len(allowed) == mostMerged)
	if m == nil {
		s.mergedAt = s.Commands + 1
		return false
	}
	s.apply(m, Underutilized)
	return true
}

// oneByOne tries nodes until it has made a number of commands.
func (s *settler) oneByOne(nodes iter.Seq[*eligibility], reason Reason, most, patience int) bool {
	made := 0
	for e := range nodes {
		if made == most || s.Exhausted() {
			break
		}
		// An earlier command of this round may have given it pods.
		if !e.known || s.stays(e.triedFor(reason), patience) || s.budgetLeft(e.pool, reason) == 0 {
			continue
		}
		var m *Move
		if reason == Drifted {
			m = s.replace(e.node, false)
		} else {
			m = s.consolidate([]*ExistingNode{e.node}, options{quietAt: s.now, mostClaims: 1})
		}
		if m.Goes() {
			s.apply(m, reason)
			made++
			continue
		}
		tried := e.triedFor(reason)
		*tried = triedAt{known: true, commands: s.Commands, opensAt: lo.FromPtr(m.results).opensAt}
		s.due(tried.opensAt)
		s.discard(m)
	}
	return made > 0
}

// stays reports a node that need not be tried again yet.
func (s *settler) stays(tried *triedAt, patience int) bool {
	switch {
	case !tried.known || s.Commands-tried.commands > patience:
		return false
	case s.Commands > tried.commands:
		s.deferred = true
		return true
	}
	return tried.opensAt.IsZero() || !s.due(tried.opensAt)
}

// apply launches a move's replacements, drains its nodes, and lets kube-scheduler place their pods.
func (s *settler) apply(m *Move, reason Reason) {
	// The bound on work must not cut a command short, or its pods would seem to find no node.
	bound := s.maxWork
	s.Allow(ProvisionWork)
	defer func() { s.maxWork = lo.Ternary(s.maxWork < 0, s.maxWork, bound) }()
	if s.Commands++; reason != Drifted {
		s.now = s.now.Add(validation)
	}
	launched := lo.Map(m.Replacements, func(claim *NodeClaim, _ int) *ExistingNode { return s.launch(claim) })
	done := s.now.Add(Drain)
	if len(launched) > 0 {
		done = done.Add(s.budgetOf(launched[0].group.pool).boot)
	}
	s.end = lo.Latest(s.end, done)
	for _, n := range m.Nodes {
		if s.budgetOf(n.group.pool).occupy(done); !n.launched {
			s.Removed = append(s.Removed, Removal{Node: n, Reason: reason, Replacements: launched, Pods: n.pods, Done: done})
		}
	}
	s.evicted = s.evicted[:0]
	for _, n := range m.Nodes {
		s.evicted = append(s.evicted, s.moversOn(n)...)
	}
	for _, p := range s.evicted {
		if s.abandoned() {
			return
		}
		s.softSpreadsOf(p) // They are quicker to count before any replica has left.
	}
	for _, n := range m.Nodes {
		s.remove(n)
	}
	evicted := s.evicted
	restless := slices.ContainsFunc(evicted, func(p *PodInfo) bool { return p.evictions > mostEvictions })
	if restless && m.results != nil && !m.results.Recounted {
		s.followPlan(m, launched, evicted)
		evicted = slices.DeleteFunc(evicted, func(p *PodInfo) bool { return p.node != nil })
	}
	if pending := s.place(evicted, len(evicted)); len(pending) > 0 {
		s.setPending(append(s.pendingPods(), pending...))
	}
}

// followPlan puts a move's evicted pods where Karpenter's simulation did.
func (s *settler) followPlan(m *Move, launched []*ExistingNode, evicted []*PodInfo) {
	own := lo.Keyify(evicted)
	bind := func(p *PodInfo, n *ExistingNode) {
		if lo.HasKey(own, p) {
			s.bind(p, n)
		}
	}
	for _, a := range m.results.Assignments {
		bind(a.info, a.Node)
	}
	for i, claim := range m.Replacements {
		for _, p := range claim.infos {
			bind(p, launched[i])
		}
	}
}

// retryPending places the pods that some pool's configuration takes. The others can wait until the end.
func (s *settler) retryPending() {
	pending := s.pendingPods()
	if s.work += len(pending) / roomsPerWork; slices.ContainsFunc(pending, (*PodInfo).fits) {
		fitting, others := lo.FilterReject(pending, func(p *PodInfo, _ int) bool { return p.fits() })
		s.setPending(append(others, s.place(fitting, len(fitting))...))
	}
}
