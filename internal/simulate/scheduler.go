package simulate

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// Results are those of one pass of Karpenter's scheduler.
type Results struct {
	Assignments []Assignment
	NewClaims   []*NodeClaim
	// Errors are the pods that fit nowhere, the largest first.
	Errors []PodError
	// Incomplete is set when the pass ended early. The pods that it did not come to are errors without a choice.
	Incomplete bool
	// Recounted is set when Karpenter may have lost count of a spread, so that the plan breaks it.
	Recounted bool

	// left has the pods of the errors. A pass that neither explains nor disrupts has only these.
	left []*PodInfo
	// opensAt is the earliest end of a consolidateAfter that kept a pod off a node.
	opensAt time.Time
	// apart is a pod that had room on a node, and whose rules about other pods kept it off.
	apart *state.Pod
}

// Assignment is a pod that goes to a node that exists.
type Assignment struct {
	Pod  *state.Pod
	Node *ExistingNode

	info *PodInfo
}

// PodError is a pod that gets no node.
type PodError struct {
	Pod *state.Pod
	// Choice says why, as things stood at the end of the pass. Pods of one [Kind] share it.
	Choice *Choice

	info *PodInfo
}

// options say what a pass is for.
type options struct {
	// without are the nodes that disruption would take.
	without []*ExistingNode
	// held are the pending pods that compete for what those free of the limits of the pools in freed.
	held  []*heldPods
	freed []int
	// quietAt, if set, keeps their pods off the nodes that are within their consolidateAfter at that time.
	quietAt time.Time
	// settledOnly leaves out the nodes that are starting as they should: they are there for other pods.
	settledOnly bool
	// mostClaims, if set, ends the pass at the claim after those, or at a pod of theirs that fits nowhere.
	mostClaims int
	// recounts has the pass lose count of spreads where Karpenter does.
	recounts bool
	explain  bool
}

// scheduler is one pass. It changes the cluster as it goes, and takes that back at its end.
type scheduler struct {
	*Cluster
	options
	// shapes counts those that have a progress.
	pass, shapes int
	pods         []*PodInfo
	results      Results
	// placed counts the pods that have a place.
	placed int
	// order has the planned claims as they were sorted when sortedAt pods had one.
	order    []*NodeClaim
	sortedAt int
	// onlyCandidates is set when every pod is from a node that disruption would take.
	onlyCandidates bool

	// awake are the counters that are idle again after the pass.
	awake []*counter
}

// passSpace is what each pass reuses.
type passSpace struct {
	journal    []recorded
	savedNodes []savedNode
	// savedLimits has those of the pools that the pass has counted in, as they were before.
	savedLimits   map[int]*Limits
	queue         []*PodInfo
	assignments   []Assignment
	progresses    []*progress
	progressSpace space[progress]
}

type savedNode struct {
	node *ExistingNode
	pods int
	used Load
}

// progress is what earlier pods of one shape have shown in a pass.
type progress struct {
	steps []stepProgress
	// failedAt is one more than how many pods had a place when one of these last found none.
	failedAt int
	choice   *Choice
}

type stepProgress struct {
	// cursors are for the groups with a node that may still take such a pod, once begun is set.
	cursors []cursor
	begun   bool
	// claims may still take one, among the first so many.
	claims []*NodeClaim
	among  int
}

// cursor is the place of the first such node in a group.
type cursor struct {
	group *nodeGroup
	at    int
}

// Solve places pods as one pass of Karpenter's scheduler does: on the nodes that exist, then on the
// claims that this pass has planned, then on new claims by the pools' weight. It leaves the cluster as it was.
func (c *Cluster) Solve(pods []*state.Pod) *Results {
	return c.solve(c.podInfos(pods), options{explain: true, recounts: true})
}

func (c *Cluster) solve(pods []*PodInfo, o options) *Results {
	c.passes++
	s := &scheduler{Cluster: c, options: o, pass: c.passes, pods: pods}
	defer s.restore()
	s.onlyCandidates = len(o.held) == 0 && lo.EveryBy(pods, (*PodInfo).fromCandidate)
	s.takeOut()
	s.work += len(o.held) / roomsPerWork
	queue := slices.DeleteFunc(s.sortedQueue(), func(p *PodInfo) bool {
		s.tryHeld(p)
		return s.trySchedule(p)
	})
	s.tryHeld(nil)
	// A pod is tried again after all others, for as long as that places one.
	for before := 0; len(queue) > 0 && s.placed > before; {
		before = s.placed
		queue = slices.DeleteFunc(queue, s.trySchedule)
	}
	s.finish(queue)
	return new(s.results)
}

// sortedQueue has the largest pods first. Of pods that came in order of name, those of one size have little to compare.
func (s *scheduler) sortedQueue() []*PodInfo {
	const fewPods = 200
	if len(s.pods) <= fewPods || s.pods[0].run == 0 || slices.IsSortedFunc(s.pods, largestFirst) {
		s.queue = append(s.queue[:0], s.pods...)
		slices.SortFunc(s.queue, largestFirst)
		return s.queue
	}
	bySize := Partition(s.pods, func(p *PodInfo) room { return p.size })
	for _, alike := range bySize {
		slices.SortFunc(alike, olderFirst)
	}
	slices.SortFunc(bySize, func(a, b []*PodInfo) int { return largestFirst(a[0], b[0]) })
	return slices.Concat(bySize...)
}

func largestFirst(a, b *PodInfo) int {
	if a.size != b.size {
		return largerFirst(a.size, b.size)
	}
	return olderFirst(a, b)
}

func largerFirst(a, b room) int {
	return cmp.Or(cmp.Compare(b.cpu, a.cpu), cmp.Compare(b.memory, a.memory))
}

// takeOut removes the candidates from the nodes and the limits, and the pods from the counts.
func (s *scheduler) takeOut() {
	for _, n := range s.without {
		// A pool that is past a limit gets no claim created, whatever the pass plans.
		if _, passed := s.savedLimitsOf(n.group.pool).Passed(); !passed {
			s.count(n, -1)
		}
		n.gone, s.gone[n.Node] = true, true
		n.updateRoom()
	}
	for _, p := range s.pods {
		if counters := s.templateOf(p).counters; len(counters) > 0 {
			s.takeOutOf(counters, p)
		}
	}
}

func (s *scheduler) takeOutOf(counters []*counter, p *PodInfo) {
	if n := s.NodeOfDescribed(p); n != nil && !p.terminating {
		record(counters, n, -1, &s.journal)
	}
}

func (s *scheduler) savedLimitsOf(pool int) *Limits {
	switch {
	case pool < 0:
		return &Limits{}
	case s.savedLimits[pool] == nil:
		s.savedLimits[pool] = s.limitsAt(pool)
	}
	return s.savedLimits[pool]
}

func (s *scheduler) save(n *ExistingNode) {
	if n.savedIn != s.pass {
		n.savedIn, s.savedNodes = s.pass, append(s.savedNodes, savedNode{n, len(n.pods), n.used})
	}
}

func (s *scheduler) restore() {
	for _, r := range s.journal {
		r.counter.addAt(r.at, -r.more)
	}
	for _, k := range s.awake {
		k.idle = true
	}
	for _, saved := range s.savedNodes {
		saved.node.pods, saved.node.used = saved.node.pods[:saved.pods], saved.used
		saved.node.updateRoom()
	}
	for _, n := range s.without {
		n.gone, s.gone[n.Node] = false, false
		n.updateRoom()
	}
	for pool, limits := range s.savedLimits {
		s.setLimits(pool, limits)
	}
	clear(s.savedLimits)
	s.journal, s.savedNodes, s.assignments = s.journal[:0], s.savedNodes[:0], s.assignments[:0]
}

// trySchedule relaxes a pod until it has a place, and reports whether it got one.
func (s *scheduler) trySchedule(p *PodInfo) bool {
	s.work++
	if s.results.Incomplete = s.results.Incomplete || s.Exhausted(); s.results.Incomplete {
		return false
	}
	done := s.progressOf(p.shape)
	// Room only shrinks, so what failed fails again unless a rule between pods has opened.
	if done.failedAt > s.placed || done.failedAt > 0 && !p.hasRulesThatOpen() {
		return false
	}
	s.work += podWork
	for _, at := range s.stepsOf(p.shape) {
		relaxed, progress := s.recounted(p, at), &done.steps[at.number]
		if s.addToExistingNode(relaxed, at, progress) || s.addToPlannedClaim(relaxed, at, progress) || s.addToNewClaim(relaxed, at) {
			s.placed++
			s.results.Recounted = s.results.Recounted || relaxed != p
			s.results.Incomplete = s.mostClaims > 0 && len(s.results.NewClaims) > s.mostClaims
			return true
		}
	}
	done.failedAt = s.placed + 1
	s.results.Incomplete = s.mostClaims > 0 && p.fromCandidate() && !p.hasRulesThatOpen()
	return false
}

func (s *scheduler) progressOf(of *shape) *progress {
	if of.pass == s.pass {
		return of.progress
	}
	if s.shapes == len(s.progresses) {
		s.progresses = append(s.progresses, s.progressSpace.new(progress{}))
	}
	done := s.progresses[s.shapes]
	steps := slices.Grow(done.steps[:0], len(of.steps))[:len(of.steps)]
	for i := range steps {
		steps[i] = stepProgress{cursors: steps[i].cursors[:0], claims: steps[i].claims[:0]}
	}
	*done, of.progress, of.pass = progress{steps: steps}, done, s.pass
	s.shapes++
	return done
}

func (s *scheduler) stepsOf(of *shape) []step {
	switch {
	case of.usesDRA:
		s.Assumed |= AssumedNoDRA
		return nil
	case s.pools.softTaints:
		return of.steps
	}
	return of.steps[:len(of.steps)-1]
}

func (s *scheduler) addToExistingNode(p *PodInfo, at step, done *stepProgress) bool {
	if !done.begun {
		done.cursors, done.begun = s.appendCursors(done.cursors, p), true
	}
	if len(done.cursors) == 0 {
		return false
	}
	s.takeCounts(p.rules, p.nodeSteps[at.node].required, false)
	var best *ExistingNode
	s.work += len(done.cursors)
	for i := range done.cursors {
		best = cmp.Or(s.firstNodeIn(done.cursors[i].group, p, at, &done.cursors[i].at, best), best)
	}
	done.cursors = slices.DeleteFunc(done.cursors, func(c cursor) bool { return c.at == len(c.group.rooms) })
	if best == nil {
		return false
	}
	s.save(best)
	best.add(p.Pod, &p.Load)
	record(s.templateOf(p).counters, best, +1, &s.journal)
	s.assignments = append(s.assignments, Assignment{p.Pod, best, p})
	return true
}

func (s *scheduler) appendCursors(cursors []cursor, p *PodInfo) []cursor {
	if s.noRoomFor(p.shape) {
		return cursors
	}
	groups, wanted := s.groupsFor(p.shape), p.Load.room()
	s.work += len(groups) / groupsPerWork
	for _, g := range groups {
		if at := g.nextRoom(0, len(g.rooms), wanted, &s.work); at < len(g.rooms) {
			cursors = append(cursors, cursor{g, at})
		}
	}
	return cursors
}

// firstNodeIn returns a group's first node that takes a pod, unless the best so far comes before it.
// It moves the cursor past the nodes that will never take one of this shape.
func (s *scheduler) firstNodeIn(g *nodeGroup, p *PodInfo, at step, cursor *int, best *ExistingNode) *ExistingNode {
	var labels groupTest
	for place, wanted := *cursor, p.Load.room(); ; place++ {
		next := g.nextRoom(place, len(g.rooms), wanted, &s.work)
		if place == *cursor {
			*cursor = next
		}
		if place = next; place == len(g.rooms) || best != nil && best.before(g, place) {
			return nil
		}
		if labels.test == nil {
			labels = p.ofSteps[at.node].of(g)
		}
		takes, never := false, true
		if s.work += nodeWork; labels.metAt(place) {
			var broken *rule
			if takes, never, broken = s.nodeTakes(s.nodeAt(g, place), p, at); broken != nil && !never {
				place = g.lastAlike(place, broken.key)
			}
		}
		if takes {
			return g.nodes[place]
		}
		if never && place == *cursor {
			*cursor++
		}
	}
}

// nodeTakes reports whether a node with the right labels takes a pod. If not, it says whether it never
// will in this pass, and returns the rule between pods that is in the way, if one is.
func (s *scheduler) nodeTakes(n *ExistingNode, p *PodInfo, at step) (takes, never bool, broken *rule) {
	if s.settledOnly && !n.initialized && !n.stuck || !p.tolerates(n.taints, p.nodeSteps[at.node].lenient) || !n.holds(&p.Load) {
		return false, true, nil
	}
	if !s.canAttach(n, p) {
		return false, false, nil
	}
	for _, r := range p.rules {
		if r.until > at.number && !r.allowsNode(n, false) {
			s.results.apart = lo.Ternary(p.fromCandidate(), p.Pod, s.results.apart)
			return false, !r.opens(), r
		}
	}
	if p.fromCandidate() && !s.quietAt.IsZero() {
		if opens := s.quietUntil(n); opens.After(s.quietAt) {
			s.results.opensAt = Earliest(s.results.opensAt, opens)
			// After a merge most nodes are quiet, and each of thousands of pods would ask them all.
			if s.onlyCandidates && !s.explain {
				s.save(n)
				n.group.setRoom(n.at, closed)
			}
			return false, false, nil
		}
	}
	return true, false, nil
}

// finish turns the pods that are left, and those of claims that cannot launch, into errors.
func (s *scheduler) finish(left []*PodInfo) {
	r := &s.results
	if r.Incomplete && s.mostClaims > 0 && !s.explain {
		return // The move is off, and nobody asks why.
	}
	r.Assignments, r.left = slices.Clone(s.assignments), slices.Clone(left)
	if !s.explain && len(s.without) == 0 {
		left = nil
	}
	r.Errors = slices.Grow(r.Errors, len(left))
	for _, p := range left {
		failure := PodError{Pod: p.Pod, info: p}
		// A move is not judged by the pods that were pending before it.
		matters := len(s.without) == 0 || p.fromCandidate() || s.NodeOfDescribed(p) != nil
		if done := s.progressOf(p.shape); s.explain && matters && done.failedAt > 0 && s.view.Context.Err() == nil {
			if done.choice == nil {
				done.choice = s.choose(p)
			}
			failure.Choice = done.choice
		}
		r.Errors = append(r.Errors, failure)
	}
	r.NewClaims = slices.DeleteFunc(r.NewClaims, func(n *NodeClaim) bool {
		if n.finish(); n.Fault == nil {
			return false
		}
		r.left = append(r.left, n.infos...)
		for _, p := range n.infos {
			r.Errors = append(r.Errors, PodError{p.Pod, &Choice{Match: p.Match, Volumes: p.volumes, Claim: n}, p})
		}
		return true
	})
}
