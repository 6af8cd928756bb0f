package requirement

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Set is constraints that must all hold, one a key, in order of key. It is immutable.
type Set []Constraint

// New intersects requirements key by key.
func New(requirements ...karpenter.Requirement) Set {
	set := make(Set, 0, len(requirements))
	for _, r := range requirements {
		set = set.insert(Of(r))
	}
	return set
}

// FromExpressions reads a term of a node affinity.
func FromExpressions(expressions []corev1.NodeSelectorRequirement) Set {
	set := make(Set, 0, len(expressions))
	for _, e := range expressions {
		set = set.insert(Of(karpenter.Requirement{Key: e.Key, Operator: e.Operator, Values: e.Values}))
	}
	return set
}

// FromLabels requires each label to have its value.
func FromLabels(labels map[string]string) Set {
	set := make(Set, 0, len(labels))
	for key, value := range labels {
		set = set.insert(Constraint{Key: Canonical(key), listed: []string{value}})
	}
	return set
}

// OfTemplate is what a pool asks of its nodes, by requirement or by label.
func OfTemplate(t *karpenter.Template) Set {
	return New(t.Requirements...).And(FromLabels(t.Labels)...)
}

// find tests for equality. Sets are small, and their keys differ in length but share long prefixes.
func (s Set) find(key string) (int, bool) {
	for at := range s {
		if s[at].Key == key {
			return at, true
		}
	}
	return 0, false
}

// insert changes the set in place.
func (s Set) insert(c Constraint) Set {
	at, found := slices.BinarySearchFunc(s, c.Key, func(c Constraint, key string) int { return strings.Compare(c.Key, key) })
	if found {
		s[at] = s[at].And(c)
		return s
	}
	return slices.Insert(s, at, c)
}

// And returns the set with more constraints. Intersect two sets with a.And(b...).
func (s Set) And(more ...Constraint) Set {
	if len(more) == 0 {
		return s
	}
	both := append(make(Set, 0, len(s)+len(more)), s...)
	for _, c := range more {
		both = both.insert(c)
	}
	return both
}

// Without returns the set with a key left open.
func (s Set) Without(key string) Set {
	if at, found := s.find(key); found {
		return slices.Concat(s[:at], s[at+1:])
	}
	return s
}

// Has reports whether a stable key is constrained.
func (s Set) Has(key string) bool {
	_, found := s.find(key)
	return found
}

// Get returns the constraint on a stable key, which allows any value if the set has none.
func (s Set) Get(key string) Constraint {
	if at, found := s.find(key); found {
		return s[at]
	}
	return Constraint{Key: key, open: true}
}

// Compatible reports whether a node described by the set can meet every wanted constraint. A label that
// the set leaves open may take any value if wellKnown says so, and is otherwise absent. Pass a provider's
// WellKnown for a node that is yet to be launched, and nil for one that exists. It does not allocate.
func (s Set) Compatible(wanted Set, wellKnown func(key string) bool) bool {
	return !slices.ContainsFunc(wanted, func(c Constraint) bool { return !s.meets(c, wellKnown) })
}

// Intersects reports whether the sets agree on every key that both constrain.
func (s Set) Intersects(other Set) bool {
	return s.Compatible(other, func(string) bool { return true })
}

func (s Set) meets(wanted Constraint, wellKnown func(string) bool) bool {
	if at, found := s.find(wanted.Key); found {
		return s[at].Agrees(wanted)
	}
	return wanted.AllowsAbsent() || wellKnown != nil && wellKnown(wanted.Key)
}
