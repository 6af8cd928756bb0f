package simulate

import (
	"hash/maphash"
	"iter"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Match is which pools take one kind of pod by their configuration, whatever their limits, their
// readiness and other pods. It is worked out as far as it is asked, and is safe for concurrent use.
type Match struct {
	*PodData
	// Places are the alternatives that its volumes leave. There is at least one.
	Places []requirement.Set

	templates *templateSet
	closest   func() *Rejection

	mutex sync.Mutex
	// attempts are by node step, and so are the pools that admit the pod and were not tried yet.
	attempts [][]attempt
	untried  [][]int
	carried  []*carried
}

// carried is whether some machines hold a match's pod, and the least capacity of those that do.
type carried struct {
	machines uint64
	fits     bool
	smallest catalog.Amounts
}

// attempt is a pool whose configuration takes the pod at one step, with its volumes in one place.
type attempt struct {
	pool, step, place int
	first             bool
	// smallest is the least capacity among the machines that fit, so that a limit can rule them out quickly.
	smallest *catalog.Amounts
	// fit is kept once it was needed: for the first attempt of a step, and for others up to maxKeptFits: they are large.
	fit *atomic.Pointer[Fit]
}

type matchKey struct {
	needs   [32]byte
	volumes string
}

// maxMatches is several times the workloads of the largest cluster.
const maxMatches = 20_000

// maxKeptFits comes to about ten megabytes.
const maxKeptFits = 10_000

func (s *templateSet) match(v *view.Reading, needs *state.Needs, volumes *Volumes) *Match {
	key := matchKey{needs.ID(), volumes.signature}
	s.mutex.RLock()
	known := s.matches[key]
	if s.mutex.RUnlock(); known != nil {
		return known
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if m := s.matches[key]; m != nil {
		return m
	}
	if s.matches == nil || len(s.matches) >= maxMatches {
		s.matches, s.admitting = map[matchKey]*Match{}, map[*relaxation][][]int{}
		s.keptFits.Store(0)
	}
	d := PodDataOf(v, needs)
	m := &Match{PodData: d, Places: volumes.Places, templates: s, attempts: make([][]attempt, len(d.nodeSteps)), untried: slices.Clone(s.poolsAdmitting(d))}
	m.closest = sync.OnceValue(m.reject)
	s.matches[key] = m
	return m
}

// poolsAdmitting returns them by node step. A team's workloads ask the same of a pool, and so need not each ask every other team's.
func (s *templateSet) poolsAdmitting(d *PodData) [][]int {
	if s.admitting[d.relaxation] == nil {
		s.admitting[d.relaxation] = lo.Map(d.nodeSteps, func(step nodeStep, _ int) (pools []int) {
			for pool, t := range s.all {
				// The lenient step differs from the one before only for a pool with soft taints.
				if repeats := step.lenient && d.Tolerates(t.Pool.Template.Taints, false); !repeats && t.launchesForPods() && t.admits(d, &step) {
					pools = append(pools, pool)
				}
			}
			return pools
		})
	}
	return s.admitting[d.relaxation]
}

// attemptsAt yields those of one node step, in the order of the pools.
func (m *Match) attemptsAt(step int) iter.Seq[*attempt] {
	return func(yield func(*attempt) bool) {
		for next := 0; ; {
			known := m.extend(step, next)
			if next == len(known) {
				return
			}
			for ; next < len(known); next++ {
				if !yield(&known[next]) {
					return
				}
			}
		}
	}
}

// extend tries pools until a step has more than a number of attempts, or there are no more.
func (m *Match) extend(step, count int) []attempt {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	s := &m.nodeSteps[step]
	for ; len(m.attempts[step]) <= count && len(m.untried[step]) > 0; m.untried[step] = m.untried[step][1:] {
		pool := m.untried[step][0]
		t := m.templates.all[pool]
		for place := range m.Places {
			f, met := t.meeting(m.PodData, s, m.Places[place])
			if !met {
				continue
			}
			if smallest, fits := m.smallestOf(t, &f); fits {
				m.attempts[step] = append(m.attempts[step], attempt{pool: pool, step: step, place: place, first: len(m.attempts[step]) == 0, smallest: smallest, fit: new(atomic.Pointer[Fit])})
			}
		}
	}
	return m.attempts[step]
}

// smallestOf reports whether some of a fit's machines hold the pod. Teams' pools mostly differ in their labels alone, and so share the result.
func (m *Match) smallestOf(t *NodeClaimTemplate, f *Fit) (_ *catalog.Amounts, fits bool) {
	type machines struct {
		sizing uint64
		types  catalog.Set
		open   bool
	}
	key := maphash.Comparable(seed, machines{t.sizing, f.Types, f.Open})
	at := slices.IndexFunc(m.carried, func(c *carried) bool { return c.machines == key })
	if at < 0 {
		// No machine is smaller than the pod, also of types that the catalog does not describe.
		c := &carried{machines: key, fits: t.carry(f, &m.Load), smallest: m.Load.Amounts}
		if !f.Open {
			c.smallest, _ = t.capacityRange(&f.Types)
		}
		at, m.carried = len(m.carried), append(m.carried, c)
	}
	return &m.carried[at].smallest, m.carried[at].fits
}

// leastMachine is the least CPU and memory among the machines that any pool would launch for the pod.
func (m *Match) leastMachine() room {
	for step := range m.nodeSteps {
		m.extend(step, math.MaxInt)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	least := room{catalog.Plenty, catalog.Plenty}
	for _, c := range m.carried {
		if own := roomOf(&c.smallest); c.fits {
			least = room{min(least.cpu, own.cpu), min(least.memory, own.memory)}
		}
	}
	return least
}

// fitOf returns a fit that others share.
func (m *Match) fitOf(a *attempt) *Fit {
	f := a.fit.Load()
	if f == nil {
		f = m.templates.all[a.pool].try(m.PodData, &m.nodeSteps[a.step], m.Places[a.place])
		if !a.first && m.templates.keptFits.Add(1) > maxKeptFits {
			return f
		}
		a.fit.Store(f)
	}
	return f
}

// Fits reports whether any pool's configuration takes the pod.
func (m *Match) Fits() bool {
	for step := range m.nodeSteps {
		if len(m.extend(step, 0)) > 0 {
			return true
		}
	}
	return false
}

// Templates returns those of every pool, in the order in which Karpenter tries them.
func (m *Match) Templates() []*NodeClaimTemplate { return m.templates.all }

// FitsPool says whether a machine of a pool could run a pod, whatever the pool's limits and readiness, and other pods.
// That holds for a static pool too, though it launches nothing for pods.
func FitsPool(v *view.Reading, pod *state.Pod, pool *karpenter.Pool) Verdict {
	t, d, volumes := TemplateOf(v, pool), PodDataOf(v, pod.Needs), VolumesOf(v, pod)
	type key struct {
		needs               [32]byte
		kind, name, volumes string
	}
	type version struct {
		template *NodeClaimTemplate
		data     *PodData
	}
	best := state.Remember(v.Cluster, key{pod.ID(), pool.Type.Kind, pool.Name, volumes.signature}, version{t, d}, func() Verdict { return t.bestFit(d, volumes) })
	switch {
	case best == No || pool.Terminating() || IgnoredSpec(v, d) != nil:
		return No
	case volumes.Unknown || d.UsesDRA:
		return Maybe
	}
	return best
}

func (t *NodeClaimTemplate) bestFit(d *PodData, volumes *Volumes) Verdict {
	best := No
	for i := range d.nodeSteps {
		for _, place := range volumes.Places {
			if f := t.try(d, &d.nodeSteps[i], place); f != nil {
				best = max(best, f.Verdict())
			}
		}
		if best == Yes || best == Maybe && len(d.nodeSteps) == 2 {
			break
		}
	}
	return best
}
