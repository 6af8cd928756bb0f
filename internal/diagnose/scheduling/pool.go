package scheduling

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Allowance is what a pool's configuration lets it launch.
type Allowance struct {
	Catalog *catalog.Catalog
	// Set is the allowed types, and Types their number.
	Set   catalog.Set
	Types int
	// Zones is nil where neither the class nor the pool shows them.
	Zones, CapacityTypes []string
	// Certain is set when no other type can be among them.
	Certain bool

	launcher *launcher
}

// Allowed returns what a pool may launch, whatever its limits and readiness.
func Allowed(v *diagnose.View, pool *karpenter.Pool) Allowance {
	l := launcherOf(v, pool)
	a := Allowance{Catalog: l.catalog, Set: l.allowed.types, Types: l.allowed.types.Len(), Certain: l.catalog.Lists(l.declared), launcher: l}
	a.CapacityTypes, _ = valuesIn(l.allowed.markets, karpenter.LabelCapacityType)
	var known bool
	if a.Zones, known = valuesIn(l.allowed.markets, corev1.LabelTopologyZone); !known {
		a.Zones, _ = l.declared.Get(corev1.LabelTopologyZone).Values()
	}
	return a
}

// Prices returns the cheapest and the dearest allowed machine whose price is known.
func (a Allowance) Prices() (cheapest, dearest Option) { return a.launcher.priceRange() }

func (l *launcher) findPriceRange() (cheapest, dearest Option) {
	capacityTypes, _ := valuesIn(l.allowed.markets, karpenter.LabelCapacityType)
	for _, capacityType := range capacityTypes {
		for _, option := range l.optionsIn(&l.allowed, &l.allowed.types, capacityType) {
			if option.Price.Known() && (cheapest.Type == "" || option.Price.Hourly < cheapest.Price.Hourly) {
				cheapest = option
			}
			if option.Price.Known() && option.Price.Hourly >= dearest.Price.Hourly {
				dearest = option
			}
		}
	}
	return cheapest, dearest
}

// PoolFindings says why a pool can launch nothing: it allows no instance type, or is at a limit.
func PoolFindings(v *diagnose.View, pool *karpenter.Pool) []finding.Finding {
	l := launcherOf(v, pool)
	if l.barren != nil {
		f := l.describeBarren()
		f.Severity, f.Confidence = finding.Warning, confidence(l.barren.certain)
		if event := noTypesEvent(v, pool); event != nil {
			f.Confidence, f.Evidence = finding.Confirmed, append(f.Evidence, v.EventEvidence(event))
		}
		return []finding.Finding{f}
	}
	if event := noTypesEvent(v, pool); event != nil && l.allowed.verdict() != Yes {
		f := finding.Finding{
			Code: finding.NodePoolNoInstanceTypes, Severity: finding.Warning, Confidence: finding.Likely, Subject: pool.Ref(),
			Summary: "Karpenter finds no available instance type for NodePool " + pool.Name + ", though its requirements may allow some.",
			Fix:     "Check that the region has those types in the pool's zones and capacity types, or allow more.", Evidence: []finding.Evidence{v.EventEvidence(event)},
		}
		f.Add(pool.Ref(), "requirements", l.declared.String())
		return []finding.Finding{f}
	}
	if h := headroomOf(v, pool); !pool.Static() && !h.allows(&fit{selection: l.allowed}) {
		f, _ := h.reached(&l.allowed, nil)
		return []finding.Finding{f}
	}
	return nil
}

// noTypesEvent is Karpenter's own word, which it repeats every minute while pods are pending.
func noTypesEvent(v *diagnose.View, pool *karpenter.Pool) *state.Event {
	type key struct{}
	recent := diagnose.Once(v, key{}, func() []*state.Event {
		return v.EventsWithReason("NoCompatibleInstanceTypes", v.Now.Add(-3*time.Minute))
	})
	if at := slices.IndexFunc(recent, func(e *state.Event) bool { return e.Name == pool.Name }); at >= 0 {
		return recent[at]
	}
	return nil
}

func (l *launcher) describeBarren() finding.Finding {
	o, pool := l.barren, l.pool
	if o.kind == minValuesUnmet {
		return l.describeTooFew(o, "that it allows")
	}
	f := finding.Finding{
		Code: finding.NodePoolNoInstanceTypes, Subject: pool.Ref(),
		Summary: fmt.Sprintf("NodePool %s allows no instance type: none meets %s", pool.Name, text.Value(l.spellOwn(o.wanted.Key))),
		Fix:     "Correct or loosen that requirement.",
	}
	if s := l.everything(); l.narrow(&s, o.wanted) {
		f.Summary += " together with its other requirements"
	}
	f.Summary += "."
	f.Add(pool.Ref(), "requirements", l.declared.String())
	values := text.List(o.values, 8)
	if wanted, _ := o.wanted.Values(); len(wanted) > 0 && len(o.values) > 8 {
		values = "nearest: " + text.List(text.Nearest(wanted[0], o.values), 3)
	}
	if !l.catalog.Describes(o.wanted.Key) {
		f.Add(pool.Template.Class.String(), "offers "+o.wanted.Key, values)
		f.Fix = "Correct that requirement, or select subnets, reservations or images that meet it in the class."
		return f
	}
	f.Add("catalog", o.wanted.Key, cmp.Or(values, "no value"))
	l.addOrigin(&f)
	return f
}

func (l *launcher) describeTooFew(o *obstacle, which string) finding.Finding {
	f := finding.Finding{
		Code: finding.NodePoolNoInstanceTypes, Subject: l.pool.Ref(),
		Summary: fmt.Sprintf("NodePool %s needs %d values of %s (minValues), and the instance types %s have %d.", l.pool.Name, o.wanted.MinValues, text.Value(o.wanted.Key), which, len(o.values)),
		Fix:     "Lower minValues, or allow more instance types.",
	}
	f.Add(l.pool.Ref(), "requirements", l.spellOwn(o.wanted.Key))
	f.Add("catalog", o.wanted.Key, text.List(o.values, 8))
	l.addOrigin(&f)
	return f
}
