package scheduling

import (
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// CanLaunch says whether a ready pool could launch a node for a pod within its limits. It does not look at other pods.
func CanLaunch(v *diagnose.View, pod Pod) Verdict {
	volumes := volumesOf(v, pod)
	type key prospectKey
	return diagnose.Once(v, key{pod.ID(), volumes.signature}, func() Verdict {
		c := choose(v, pod, volumes, false)
		if c.pool == nil || len(c.doomed(v)) > 0 {
			return No
		}
		return c.verdict(v)
	})
}

// Together says what one new machine could hold all of some pods of a pool's node. It does not look at topology rules.
func Together(v *diagnose.View, pods []Pod, own *karpenter.Pool) Placement {
	var (
		total   load
		members []*prospect
		r       = rosterOf(v)
		verdict = Yes
	)
	for _, pod := range pods {
		d, volumes := demandOf(v, pod.Needs), volumesOf(v, pod)
		if _, clash := total.clash(d.load); clash {
			return Placement{Confidence: finding.Confirmed}
		}
		if volumes.unknown || d.UsesDRA {
			verdict = Maybe
		}
		total, members = total.plus(d.load), append(members, r.prospect(d, volumes))
	}
	members = lo.Uniq(members)
	for i, l := range r.launchers {
		f := l.shareable(members)
		if f != nil && len(unready(v, r.pools[i])) == 0 && l.carry(f, &total) && headroomOf(v, r.pools[i]).allowsReplacement(f, r.pools[i] == own) {
			if f.keep(new(f.available())); f.possible() {
				return l.placement(r.pools[i], f, min(verdict, f.verdict()))
			}
		}
	}
	return Placement{Confidence: finding.Likely}
}

// shareable gives each pod the first of its steps that agrees with those before it.
func (l *launcher) shareable(members []*prospect) *fit {
	admitted := func(p *prospect) bool {
		return slices.ContainsFunc(p.steps, func(s step) bool { return l.admits(p.demand, &s) })
	}
	if l.pool.Static() || l.barren != nil || !lo.EveryBy(members, admitted) {
		return nil
	}
	f := &fit{selection: l.allowed, requirements: l.requirements}
	for _, p := range members {
		if f = l.join(f, p); f == nil {
			return nil
		}
	}
	return f
}

func (l *launcher) join(f *fit, p *prospect) *fit {
	for s := range p.steps {
		for _, place := range p.places {
			if next := *f; l.admits(p.demand, &p.steps[s]) && l.require(&next, p.steps[s].wanted) && l.require(&next, place) {
				return &next
			}
		}
	}
	return nil
}
