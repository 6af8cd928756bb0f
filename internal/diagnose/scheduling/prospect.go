package scheduling

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Verdict says whether something fits.
type Verdict int

// The verdicts. Maybe is a yes by every rule that could be applied, where the catalog or the cluster left some unknown.
const (
	No Verdict = iota
	Maybe
	Yes
)

// prospect is what the configuration of all pools holds for one kind of pod. Attempts are numbered
// in Karpenter's order: each step of the pod's relaxation against each pool.
type prospect struct {
	*demand
	fleet  *fleet
	places []requirement.Set
	// first is the first attempt that fits, or -1.
	first int
	// closest is for a pod that fits nowhere.
	closest func() *rejection
}

type prospectKey struct {
	needs   [32]byte
	volumes string
}

func (f *fleet) prospect(d *demand, volumes *volumes) *prospect {
	key := prospectKey{d.ID(), volumes.signature}
	f.mutex.Lock()
	p := f.prospects[key]
	f.mutex.Unlock()
	if p != nil {
		return p
	}
	p = &prospect{demand: d, fleet: f, places: volumes.places}
	first := -1
	for a := range p.attempts() {
		first = a.number
		break
	}
	p.first, p.closest = first, sync.OnceValue(p.reject)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.prospects == nil || len(f.prospects) >= maxProspects {
		f.prospects = map[prospectKey]*prospect{}
	}
	f.prospects[key] = p
	return p
}

// attempt is a pool whose configuration takes the pod.
type attempt struct {
	*fit
	*launcher
	number, index int
	step          *step
}

func (p *prospect) attempts() iter.Seq[attempt] {
	return func(yield func(attempt) bool) {
		pools := len(p.fleet.launchers)
		for number := p.first; number >= 0 && number < len(p.steps)*pools; number++ {
			l, s := p.fleet.launchers[number%pools], &p.steps[number/pools]
			// The last step differs from the one before only for a pool with soft taints.
			if s.lenient && p.tolerates(l.pool.Template.Taints, false) {
				continue
			}
			for _, place := range p.places {
				if f, fits := l.try(p.demand, s, place); fits && !yield(attempt{f, l, number, number % pools, s}) {
					return
				}
			}
		}
	}
}

// rejection is why no pool's configuration takes a pod.
type rejection struct {
	// miss is of the pool that comes closest, and has no launcher if there are no pools.
	miss
	// certain is set when every pool is certain to fail.
	certain bool
	// words are the finding's parts that do not name the workload.
	words finding.Finding
}

func (p *prospect) reject() *rejection {
	r := &rejection{certain: true}
	r.distance = math.MaxInt
	// Labels and taints are quick to judge, and show which pools are worth a look at their machines.
	byLabels := lo.Map(p.fleet.launchers, func(l *launcher, _ int) *miss { return new(l.judge(p.demand, p.places, false)) })
	slices.SortStableFunc(byLabels, func(a, b *miss) int { return cmp.Compare(a.distance, b.distance) })
	for _, m := range byLabels {
		if m.distance < r.distance && !m.whole {
			*m = m.judge(p.demand, p.places, true)
		}
		if r.certain = r.certain && m.certain(); m.distance < r.distance {
			r.miss = *m
		}
	}
	if r.launcher != nil {
		r.words = p.describe(&r.miss)
	}
	return r
}

// FitsPool says whether a pool's configuration takes a pod, whatever its limits, its readiness and other pods.
func FitsPool(v *diagnose.View, pod Pod, pool *karpenter.Pool) Verdict {
	l, d, volumes := launcherOf(v, pool), demandOf(v, pod.Needs), volumesOf(v, pod)
	type key struct {
		needs               [32]byte
		kind, name, volumes string
	}
	type version struct {
		launcher *launcher
		demand   *demand
	}
	best := state.Remember(v.Cluster, key{pod.ID(), pool.Type.Kind, pool.Name, volumes.signature}, version{l, d}, func() Verdict { return l.bestFit(d, volumes) })
	if best != No && ignoredForSpec(v, pod) != nil {
		return No
	}
	if volumes.unknown || d.UsesDRA {
		return min(best, Maybe)
	}
	return best
}

// FitsNodesOf is [FitsPool] for a pod that has a place in the pool, which a static pool's replacements keep for it.
func FitsNodesOf(v *diagnose.View, pod Pod, pool *karpenter.Pool) Verdict {
	if !pool.Static() {
		return FitsPool(v, pod, pool)
	}
	dynamic := *launcherOf(v, pool)
	dynamic.pool = new(*pool)
	dynamic.pool.Replicas = nil
	return dynamic.bestFit(demandOf(v, pod.Needs), volumesOf(v, pod))
}

func (l *launcher) bestFit(d *demand, volumes *volumes) Verdict {
	best := No
	for i := range d.steps {
		for _, place := range volumes.places {
			if f, fits := l.try(d, &d.steps[i], place); fits {
				best = max(best, f.verdict())
			}
		}
		if best == Yes || best == Maybe && len(d.steps) == 2 {
			break
		}
	}
	return best
}

// Stranded says why no pool's configuration takes a pod, or false if one does.
func Stranded(v *diagnose.View, pod Pod) (finding.Finding, bool) {
	if ignored := ignoredForSpec(v, pod); ignored != nil {
		return *ignored, true
	}
	volumes := volumesOf(v, pod)
	if p := rosterOf(v).prospect(demandOf(v, pod.Needs), volumes); p.first < 0 {
		return p.rejected(v, pod, volumes), true
	}
	return finding.Finding{}, false
}
