package simulate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
)

// Selection is the machines that are left after some requirements.
type Selection struct {
	// Types may meet them, and sure are known to.
	Types, sure catalog.Set
	offerings   []*Offering
	// Open is set when types that the catalog lacks may meet them too, so that an empty set proves nothing.
	Open bool
}

func (s *Selection) keep(types *catalog.Set) {
	s.Types.Keep(types)
	s.sure.Keep(types)
}

func (s *Selection) possible() bool { return s.Open || !s.Types.Empty() }

// Available returns the types that some offering has now.
func (s *Selection) Available() (available catalog.Set) {
	for _, o := range s.offerings {
		here := *o.types
		here.Drop(o.unavailable)
		available.Join(&here)
	}
	available.Keep(&s.Types)
	return available
}

// Verdict is Yes if the cluster is known to have access to one of the machines.
func (s *Selection) Verdict() Verdict {
	if available := s.Available(); s.sure.Meets(&available) {
		return Yes
	}
	return Maybe
}

// Values returns those that the offerings give a label, and false if some do not show it.
func (s *Selection) Values(key string) ([]string, bool) { return valuesIn(s.offerings, key) }

// everything is the selection before any requirement.
func (t *NodeClaimTemplate) everything() Selection {
	s := Selection{Types: t.offered, sure: t.Catalog.Proven, offerings: t.offerings, Open: t.Catalog.Source == catalog.FromNodes}
	if t.Class == nil || len(t.Class.Hardware.Options) > 0 {
		s.sure = catalog.Set{}
	}
	s.sure.Keep(&s.Types)
	return s
}

// Offers reports whether any machine of the pool's class meets all of some constraints, whatever the pool allows.
func (t *NodeClaimTemplate) Offers(constraints ...requirement.Constraint) bool {
	s := t.everything()
	return lo.EveryBy(constraints, func(c requirement.Constraint) bool { return t.narrow(&s, c) })
}

// narrow applies one constraint, and reports whether anything is left.
func (t *NodeClaimTemplate) narrow(s *Selection, c requirement.Constraint) bool {
	switch {
	case t.Catalog.Describes(c.Key):
		meet, unknown := t.Catalog.Matching(c)
		s.sure.Keep(&meet)
		meet.Join(&unknown)
		s.Types.Keep(&meet)
		s.Open = s.Open || t.Catalog.Omits(c)
	case t.MisnamesZone(c):
		*s = Selection{}
	case t.OfOffering(c.Key):
		t.narrowOfferings(s, c)
	case t.shared.Has(c.Key):
		if !t.shared.Get(c.Key).Agrees(c) {
			*s = Selection{}
		}
	case c.Key != t.Pool.Label() && t.WellKnown(c.Key) && !c.AllowsAbsent():
		s.sure = catalog.Set{}
	}
	return s.possible()
}

// narrowAmong is narrow for one of some requirements, which a type that the catalog lacks may meet together.
func (t *NodeClaimTemplate) narrowAmong(s *Selection, c requirement.Constraint, all requirement.Set) bool {
	if !t.narrow(s, c) {
		s.Open = t.Catalog.Describes(c.Key) && len(s.offerings) > 0 && t.Catalog.MayLack(all)
	}
	return s.possible()
}

func (t *NodeClaimTemplate) narrowOfferings(s *Selection, c requirement.Constraint) {
	var (
		kept []*Offering
		sold catalog.Set
	)
	for _, o := range s.offerings {
		if o.labels.Has(c.Key) && !o.labels.Get(c.Key).Agrees(c) {
			continue
		}
		kept = append(kept, o)
		sold.Join(o.types)
		// Not every type is sold in every zone, and only the metrics tell which.
		if !o.labels.Has(c.Key) || provider.IsZoneLabel(c.Key) && !t.Catalog.HasOfferings() {
			s.sure = catalog.Set{}
		}
	}
	s.offerings = kept
	s.Open = len(kept) > 0 && (s.Open || sold.Empty())
	s.keep(&sold)
}

// Fit is a way for a pool to take pods.
type Fit struct {
	Selection
	// Requirements are the new node's: the pool's, with the pods' and their volumes'.
	Requirements requirement.Set
	// keptMinValues are those that a claim must go on meeting, where the policy relaxed the pool's for its first pod.
	keptMinValues requirement.Set
}

// admits is the quick part of a fit, which most pools fail.
func (t *NodeClaimTemplate) admits(d *PodData, s *nodeStep) bool {
	return t.NoTypes == nil && d.Tolerates(t.Pool.Template.Taints, s.lenient) && t.Requirements.Compatible(s.wanted, t.WellKnown)
}

// implies reports that requirements would not change by some more.
func implies(have, wanted requirement.Set) bool {
	return !slices.ContainsFunc(wanted, func(c requirement.Constraint) bool {
		own := have.Get(c.Key)
		return !have.Has(c.Key) || !own.Agrees(c) || !own.And(c).Equal(own)
	})
}

// require adds to a fit's requirements, and reports whether a machine is left.
func (t *NodeClaimTemplate) require(f *Fit, wanted requirement.Set) bool {
	if !f.Requirements.Compatible(wanted, t.WellKnown) {
		return false
	}
	if !implies(f.Requirements, wanted) {
		f.Requirements = f.Requirements.And(wanted...)
	}
	return !slices.ContainsFunc(wanted, func(c requirement.Constraint) bool {
		return !t.narrowAmong(&f.Selection, f.Requirements.Get(c.Key), f.Requirements)
	})
}

// try fits a pod at one step of its relaxation, with its volumes in one place. It returns nil if it does not fit.
func (t *NodeClaimTemplate) try(d *PodData, s *nodeStep, place requirement.Set) *Fit {
	if f, met := t.meeting(d, s, place); met && t.carry(&f, &d.Load) {
		return new(f)
	}
	return nil
}

// meeting is the part of a try that goes by labels and taints.
func (t *NodeClaimTemplate) meeting(d *PodData, s *nodeStep, place requirement.Set) (f Fit, met bool) {
	if !t.admits(d, s) {
		return f, false
	}
	f = Fit{Selection: t.Allowed, Requirements: t.Requirements}
	met = t.require(&f, s.wanted) && t.require(&f, place)
	return f, met
}

// valuesOf returns the values that machines of some types can give a label, whatever the pool
// requires of it, and false if there may be more.
func (t *NodeClaimTemplate) valuesOf(key string, types *catalog.Set) (values []string, known bool) {
	switch {
	case t.Catalog.Describes(key):
		values, more := t.Catalog.Values(key, types)
		return values, !more && t.Catalog.Source != catalog.FromNodes && !t.Allowed.Open
	case t.OfOffering(key):
		return valuesIn(t.offerings, key)
	case t.shared.Has(key):
		return t.shared.Get(key).Values()
	}
	return nil, !t.WellKnown(key)
}

// Offered returns the values of a label that a new node of a fit can have.
func (t *NodeClaimTemplate) Offered(f *Fit, key string) []string {
	values, _ := t.valuesOf(key, &f.Types)
	if t.OfOffering(key) {
		values, _ = f.Values(key)
	}
	if own, finite := f.Requirements.Get(key).Values(); finite && len(values) == 0 {
		return own
	}
	return lo.Filter(values, func(value string, _ int) bool { return f.Requirements.Get(key).Allows(value) })
}
