package scheduling

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// wanting starts a finding about a constraint of the pod's or its volume's.
func (p *prospect) wanting(o *obstacle, code finding.Code) finding.Finding {
	wanted := text.Value(o.wanted.String())
	if o.byVolume {
		return finding.Finding{Code: finding.PodVolumeZoneConflict, Summary: "has a volume that needs " + wanted}
	}
	f := finding.Finding{Code: code, Summary: "requires " + wanted}
	f.Add("", fieldOf(p.Needs, o.wanted.Key), o.wanted.String())
	return f
}

func (p *prospect) describeLabel(m *miss, o *obstacle) finding.Finding {
	pool, key := m.pool, o.wanted.Key
	var defined, values []string
	for _, l := range p.fleet.launchers {
		if own, _ := l.requirements.Get(key).Values(); l.requirements.Has(key) {
			defined, values = append(defined, l.pool.Name), append(values, own...)
		}
	}
	if o.kind == labelConflict {
		f := p.wanting(o, finding.PodRequirementConflict)
		f.Add(pool.Ref(), "allows", m.spellOwn(key))
		wanted, _ := o.wanted.Values()
		if len(wanted) > 0 && !slices.ContainsFunc(values, o.wanted.Allows) && (key == pool.Label() || !m.wellKnown(key)) && len(values) > 0 {
			f.Summary += ", and no NodePool has that value."
			f.Fix = "Correct the pod's selector, or give a pool that value. Nearest: " + text.Value(strings.Join(text.Nearest(wanted[0], values), ", ")) + "."
			return f
		}
		f.Summary += fmt.Sprintf(", which NodePool %s, the closest, does not allow.", pool.Name)
		f.Fix = "Allow it in the pool, or change the pod."
		if o.byVolume {
			f.Fix = "Allow it in the pool: a volume cannot leave its zone."
		}
		if all := m.everything(); !m.narrow(&all, o.wanted) {
			f.Fix = m.unoffered(key) + lo.Ternary(o.byVolume, ": a volume cannot leave its zone.", ", or change the pod.")
			return f
		}
		f.Suggest(m.allowPatch(o.wanted))
		return f
	}
	f := p.wanting(o, finding.PodLabelUndefined)
	f.Fix = "Remove it from the pod, or add it to the template's labels or requirements in NodePool " + pool.Name + ". That drifts the pool's nodes."
	if len(defined) > 0 {
		f.Summary += fmt.Sprintf(", a label that NodePool %s, the closest, does not define (%s %s).", pool.Name, text.List(defined, 3), text.Verb(len(defined), "does", "do"))
		return f
	}
	f.Summary += ", a label that no NodePool defines. Karpenter sets a custom label only where a pool names it."
	if meant := m.likelyMeant(key); meant != "" {
		f.Fix = "Did you mean " + text.Value(meant) + "? If not: " + f.Fix
	}
	return f
}

// unoffered starts the fix for a value that the pool does not allow, and that no machine of its class has either.
func (l *launcher) unoffered(key string) string {
	class := text.Value(l.pool.Template.Class.String())
	switch {
	case isZone(key):
		return "Allow it in the pool and select a subnet there in " + class
	case l.ofMarket(key):
		return "Allow it in the pool and select a matching capacity reservation in " + class
	case l.catalog.Describes(key):
		return "Allowing it would not help, since no instance type in " + l.catalog.Origin() + " has it. Check the value"
	}
	return "Allowing it would not help, since no machine of " + class + " has it. Add a pool with a class that does"
}

// likelyMeant returns a known label with the same name in another domain.
func (l *launcher) likelyMeant(key string) string {
	name := func(key string) string { return strings.ToLower(key[strings.LastIndexByte(key, '/')+1:]) }
	known := append(l.catalog.Provider.WellKnownLabels(), lo.Map(l.declared, func(c requirement.Constraint, _ int) string { return c.Key })...)
	meant, _ := lo.Find(known, func(other string) bool { return name(other) == name(key) })
	return meant
}

// spellOwn gives the pool's requirements on a label as they are written.
func (l *launcher) spellOwn(key string) string {
	var spelled []string
	for _, r := range l.pool.Template.Requirements {
		if requirement.Canonical(r.Key) == key {
			spelled = append(spelled, requirement.Spell(r))
		}
	}
	return cmp.Or(strings.Join(spelled, "; "), l.requirements.Get(key).String())
}

// allowPatch adds a wanted value to the pool's one list for a label, where it has exactly that.
func (l *launcher) allowPatch(wanted requirement.Constraint) string {
	own := l.pool.Template.Requirements
	onKey := func(r karpenter.Requirement) bool { return requirement.Canonical(r.Key) == wanted.Key }
	at := slices.IndexFunc(own, onKey)
	values, _ := wanted.Values()
	if _, labelled := l.pool.Template.Labels[wanted.Key]; labelled || len(values) == 0 || lo.CountBy(own, onKey) != 1 || own[at].Operator != corev1.NodeSelectorOpIn {
		return ""
	}
	path := requirement.PatchPath(l.pool, at)
	return finding.JSONPatch(l.pool.Ref(), finding.Operation{Op: "test", Path: path + "/key", Value: own[at].Key}, finding.Operation{Op: "add", Path: path + "/values/-", Value: values[0]})
}

func (p *prospect) describeNotOffered(m *miss, o *obstacle) finding.Finding {
	pool, key := m.pool, o.wanted.Key
	if o.wanted.Empty() && len(o.values) > 0 && !o.byVolume {
		f := p.wanting(o, finding.PodRequirementConflict)
		f.Summary = fmt.Sprintf("allows no value of %s, a label that every machine of NodePool %s has. Its selector and affinity may contradict each other.", text.Value(key), pool.Name)
		f.Fix = "Make the pod's nodeSelector and node affinity agree on that label."
		return f
	}
	if m.ofMarket(key) {
		f := p.wanting(o, finding.PodNoOffering)
		f.Summary += fmt.Sprintf(", and NodePool %s, the closest, has no %s.", pool.Name, lo.Ternary(isZone(key), "subnet or reservation there in "+text.Value(pool.Template.Class.String()), "active reservation that matches"))
		f.Add(pool.Template.Class.String(), "offers "+key, text.List(o.values, 6))
		f.Fix = lo.Ternary(isZone(key), "Select a subnet in that zone in the class", "Select a matching capacity reservation in the class") + lo.Ternary(o.byVolume, ": a volume cannot leave its zone.", ", or change the pod.")
		return f
	}
	f := p.wanting(o, finding.PodRequirementConflict)
	f.Summary += fmt.Sprintf(", and no machine that NodePool %s, the closest, may launch for it has that.", pool.Name)
	f.Add(pool.Ref(), "offers "+key, cmp.Or(text.List(o.values, 8), "no value"))
	f.Fix = "Change the pod, or use a pool whose class offers it."
	if m.catalog.Describes(key) {
		f.Add(pool.Ref(), "requirements", m.spellTypeRequirements())
		m.addOrigin(&f)
		f.Fix = "Loosen the pool's requirements, or change the pod."
		if meet, unknown := m.catalog.Matching(o.wanted); meet.Empty() && unknown.Empty() {
			f.Fix = "Check the pod's value: no instance type in " + m.catalog.Origin() + " has it."
		}
	}
	return f
}

func (l *launcher) spellTypeRequirements() string {
	return lo.Filter(l.declared, func(c requirement.Constraint, _ int) bool { return l.catalog.Describes(c.Key) }).String()
}

func (l *launcher) addOrigin(f *finding.Finding) {
	f.Add("catalog", "instance types from", l.catalog.Origin())
}
