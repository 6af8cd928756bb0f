package scheduling

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Allowance is what a pool's configuration lets it launch.
type Allowance struct {
	*simulate.NodeClaimTemplate
	// Set is the allowed types, and Types their number.
	Set   catalog.Set
	Types int
	// Zones is nil where neither the class nor the pool shows them.
	Zones, CapacityTypes []string
	// Certain is set when no other type can be among them.
	Certain bool
}

// Allowed returns what a pool may launch, whatever its limits and readiness.
func Allowed(v *diagnose.View, pool *karpenter.Pool) Allowance {
	t := simulate.TemplateOf(v.Reading, pool)
	a := Allowance{NodeClaimTemplate: t, Set: t.Allowed.Types, Types: t.Allowed.Types.Len(), Certain: t.Catalog.Lists(t.Declared)}
	a.CapacityTypes, _ = t.CapacityTypes()
	var known bool
	if a.Zones, known = t.Zones(); !known {
		a.Zones, _ = t.Declared.Get(corev1.LabelTopologyZone).Values()
	}
	return a
}

// PoolFindings says why a pool can launch nothing: it allows no instance type, or is at a limit.
func PoolFindings(v *diagnose.View, pool *karpenter.Pool) []finding.Finding {
	t := template{simulate.TemplateOf(v.Reading, pool)}
	if t.NoTypes != nil {
		f := t.describeNoTypes()
		f.Severity, f.Confidence = finding.Warning, confidence(t.NoTypes.Certain)
		if event := noTypesEvent(v, pool); event != nil {
			f.Confidence, f.Evidence = finding.Confirmed, append(f.Evidence, v.EventEvidence(event))
		}
		return []finding.Finding{f}
	}
	if event := noTypesEvent(v, pool); event != nil && t.Allowed.Verdict() != simulate.Yes {
		f := finding.Finding{
			Code: finding.NodePoolNoInstanceTypes, Severity: finding.Warning, Confidence: finding.Likely, Subject: pool.Ref(),
			Summary: "Karpenter finds no available instance type for NodePool " + pool.Name + ", though its requirements may allow some.",
			Fix:     "Check that the region has those types in the pool's zones and capacity types, or allow more.", Evidence: []finding.Evidence{v.EventEvidence(event)},
		}
		f.Add(pool.Ref(), "requirements", requirement.SpellAll(pool.Template.Requirements))
		return []finding.Finding{f}
	}
	if limits := simulate.LimitsOf(v.Reading, pool); !pool.Static() && limits.Reached() {
		return []finding.Finding{limitReached(v, limits, &t.Allowed.Types, nil, false)}
	}
	return nil
}

// noTypesEvent is Karpenter's own word, which it repeats every minute while pods are pending.
func noTypesEvent(v *diagnose.View, pool *karpenter.Pool) *state.Event {
	type key struct{}
	recent := diagnose.Once(v, key{}, func() []*state.Event {
		return v.EventsWithReason("NoCompatibleInstanceTypes", v.Now.Add(-3*time.Minute))
	})
	event, _ := lo.Find(recent, func(e *state.Event) bool { return e.Name == pool.Name && !e.Last.Before(lastEditOf(v, pool)) })
	return event
}

// lastEditOf is when a pool or its class was last made or edited.
func lastEditOf(v *diagnose.View, pool *karpenter.Pool) time.Time {
	latest := lo.Latest(pool.Created, v.SpecWritten(&pool.Object))
	if class := v.ClassOf(pool); class != nil {
		return lo.Latest(latest, class.Created, v.SpecWritten(&class.Object))
	}
	return latest
}

// tooSmallFor reports a list of types or sizes that are all below what a provider launches.
func tooSmallFor(p *provider.Provider, wanted requirement.Constraint) bool {
	values, _ := wanted.Values()
	family := lo.Ternary(strings.HasSuffix(wanted.Key, "/instance-size"), "any.", "")
	return p.TooSmall != nil && len(values) > 0 && lo.EveryBy(values, func(value string) bool { return p.TooSmall(family+value, math.MaxInt64) })
}

func (t template) describeNoTypes() finding.Finding {
	o, pool := t.NoTypes, t.Pool
	if o.Kind == simulate.MinValuesUnmet {
		return t.describeTooFew(o, "that it allows")
	}
	if o.Kind == simulate.OverReserved {
		return t.describeOverReserved(o)
	}
	f := finding.Finding{
		Code: finding.NodePoolNoInstanceTypes, Subject: pool.Ref(),
		Summary: fmt.Sprintf("NodePool %s allows no instance type: none meets %s", pool.Name, text.Value(t.spellOwn(o.Wanted.Key))),
		Fix:     "Correct or loosen that requirement.",
	}
	if t.Offers(o.Wanted) {
		f.Summary += " together with its other requirements"
	}
	f.Summary += "."
	if p := t.Catalog.Provider; tooSmallFor(p, o.Wanted) {
		f.Summary += " " + p.Name + " launches no nano, micro or small size."
	} else if !o.Certain && t.Catalog.Source == catalog.FromTable {
		f.Summary += " That goes by " + t.Catalog.Origin() + ", and a newer type may."
	}
	f.Cause = lo.Ternary(t.Offers(o.Wanted), t.spellTypeRequirements(), "") + t.spellOwn(o.Wanted.Key)
	f.Add(pool.Ref(), "requirements", requirement.SpellAll(pool.Template.Requirements))
	values := text.List(o.Values, 8)
	if wanted, _ := o.Wanted.Values(); len(wanted) > 0 && len(o.Values) > 8 {
		values = "nearest: " + text.List(text.Nearest(wanted[0], o.Values), 3)
	}
	if !t.Catalog.Describes(o.Wanted.Key) {
		f.Cause += pool.Template.Class.String()
		f.Add(pool.Template.Class.String(), "offers "+o.Wanted.Key, values)
		f.Fix = "Correct that requirement, or select subnets, reservations or images that meet it in the class."
		if flaw := nodeclass.WrongSystem(t.Class, o.Wanted); flaw != nil {
			flaw.Explain(&f)
		}
		return f
	}
	f.Add("catalog", o.Wanted.Key, cmp.Or(values, noSuchLabel))
	f.Fix = cmp.Or(t.withheldFix(t.Catalog.MayMeet(t.Declared)), f.Fix)
	t.addOrigin(&f)
	return f
}

func (t template) describeTooFew(o *simulate.Obstacle, which string) finding.Finding {
	f := finding.Finding{
		Code: finding.NodePoolNoInstanceTypes, Subject: t.Pool.Ref(),
		Summary: fmt.Sprintf("NodePool %s needs %d values of %s (minValues), and the instance types %s have %d.", t.Pool.Name, o.Wanted.MinValues, text.Value(o.Wanted.Key), which, len(o.Values)),
		Fix:     "Lower minValues, or allow more instance types.",
	}
	f.Add(t.Pool.Ref(), "requirements", t.spellOwn(o.Wanted.Key))
	f.Add("catalog", o.Wanted.Key, text.List(o.Values, 8))
	t.addOrigin(&f)
	return f
}
