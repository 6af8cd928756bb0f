package simulate

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
)

// relaxation is what pods ask of a node's labels and taints, and the steps by which Karpenter asks less.
// It is immutable, and shared: most workloads ask the same as many others.
type relaxation struct {
	terms []requirement.Set
	// preferences are heaviest first. kube-scheduler weighs them even where Karpenter ignores them.
	preferences []nodePreference
	// termsKeys has for each term the key of those from it on.
	termsKeys []uint64
	nodeSteps []nodeStep
	// steps add the relaxing of preferences about other pods, and givenUpAt has the step for each of those.
	steps     []step
	givenUpAt []int
}

type nodePreference struct {
	wanted requirement.Set
	weight int32
}

type nodeStep struct {
	// required is a term, and wanted adds a preference to it.
	required, wanted requirement.Set
	wantedKey        uint64
	// term is the place of the required term.
	term int
	// lenient is set once PreferNoSchedule taints are tolerated.
	lenient bool
}

// step is one try at a pod, against every node and pool.
type step struct {
	// node is a place in nodeSteps, and number this one's in steps.
	node, number int
}

// relaxationOf is for pods with so many preferred affinities and spreads.
func relaxationOf(v *view.Reading, needs *state.Needs, affinities, spreads int) *relaxation {
	type key struct {
		nodeRules           uint64
		affinities, spreads int
	}
	nodeRules, ignore := digest(needs.NodeSelector, lo.FromPtr(needs.Affinity).NodeAffinity, needs.Tolerations), settingsOf(v).ignorePreferences
	return state.Remember(v.Cluster, key{nodeRules, affinities, spreads}, ignore, func() *relaxation {
		r := &relaxation{terms: termsOf(needs), preferences: nodePreferences(needs)}
		r.termsKeys = lo.Times(len(r.terms), func(from int) uint64 { return termsKey(r.terms[from:]...) })
		r.addSteps(lo.Ternary(ignore, nil, r.preferences), affinities, spreads)
		return r
	})
}

// addSteps relaxes in Karpenter's order: earlier required terms, preferred pod affinity and
// anti-affinity, preferred node affinity, ScheduleAnyway spreads, and last PreferNoSchedule taints.
// It never goes back, so only the last term is tried without the preferences.
func (r *relaxation) addSteps(preferences []nodePreference, affinities, spreads int) {
	preferences = append(slices.Clip(preferences), nodePreference{})
	addStep := func() { r.steps = append(r.steps, step{node: len(r.nodeSteps) - 1, number: len(r.steps)}) }
	addNodeStep := func(term int, preference requirement.Set, lenient bool) {
		wanted := r.terms[term].And(preference...)
		r.nodeSteps = append(r.nodeSteps, nodeStep{term: term, required: r.terms[term], wanted: wanted, wantedKey: termsKey(wanted), lenient: lenient})
		addStep()
	}
	giveUp := func(rules int) {
		for range rules {
			r.givenUpAt = append(r.givenUpAt, len(r.steps))
			addStep()
		}
	}
	for term := range r.terms {
		addNodeStep(term, preferences[0].wanted, false)
	}
	last := len(r.terms) - 1
	giveUp(affinities)
	for _, preference := range preferences[1:] {
		addNodeStep(last, preference.wanted, false)
	}
	giveUp(spreads)
	addNodeStep(last, nil, true)
}

func nodePreferences(needs *state.Needs) []nodePreference {
	terms := lo.FromPtr(lo.FromPtr(needs.Affinity).NodeAffinity).PreferredDuringSchedulingIgnoredDuringExecution
	preferences := lo.Map(terms, func(term corev1.PreferredSchedulingTerm, _ int) nodePreference {
		return nodePreference{requirement.FromExpressions(term.Preference.MatchExpressions), term.Weight}
	})
	slices.SortStableFunc(preferences, func(a, b nodePreference) int { return cmp.Compare(b.weight, a.weight) })
	return preferences
}
