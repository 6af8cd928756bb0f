package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
)

// PodData is a pod's needs in the form that is matched against nodes and pools. It is immutable.
type PodData struct {
	*state.Needs
	*relaxation
	// Terms are the node selector with each alternative of the required affinity.
	Terms []requirement.Set
	Load  Load
	rules []podRule
}

// PodDataOf returns the data of a pod's needs.
func PodDataOf(v *view.Reading, needs *state.Needs) *PodData {
	type key [32]byte
	ignore := settingsOf(v).ignorePreferences
	return state.Remember(v.Cluster, key(needs.ID()), ignore, func() *PodData { return newPodData(v, needs, ignore) })
}

func newPodData(v *view.Reading, needs *state.Needs, ignorePreferences bool) *PodData {
	var affinities, spreads []podRule
	if !ignorePreferences {
		affinities, spreads = preferredAffinities(needs), preferredSpreads(needs)
	}
	r := relaxationOf(v, needs, len(affinities), len(spreads))
	preferred := slices.Concat(affinities, spreads)
	for i := range preferred {
		preferred[i].until = r.givenUpAt[i]
	}
	return &PodData{Needs: needs, relaxation: r, Terms: r.terms, Load: loadOf(needs), rules: append(requiredRules(needs), preferred...)}
}

func termsOf(needs *state.Needs) (terms []requirement.Set) {
	selector := requirement.FromLabels(needs.NodeSelector)
	for _, term := range RequiredTerms(needs) {
		terms = append(terms, selector.And(requirement.FromExpressions(term.MatchExpressions)...))
	}
	if len(terms) == 0 {
		return []requirement.Set{selector}
	}
	return terms
}

// RequiredTerms returns the alternatives of a pod's required node affinity, as written.
func RequiredTerms(needs *state.Needs) []corev1.NodeSelectorTerm {
	if a := needs.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// selects reports whether a node's labels meet the selector and one of the required terms.
func (d *PodData) selects(labels map[string]string) bool {
	return metByOne(d.Terms, labels)
}

func metByOne(alternatives []requirement.Set, labels map[string]string) bool {
	return slices.ContainsFunc(alternatives, func(set requirement.Set) bool { return set.MetBy(labels) })
}
