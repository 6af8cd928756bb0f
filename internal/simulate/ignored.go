package simulate

import (
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Ignored is why Karpenter refuses a pod's selector or affinity, whatever the pools.
type Ignored struct {
	Reason IgnoredReason
	// Wanted is the constraint at fault; none for MatchFields.
	Wanted requirement.Constraint
	// AllowedFrom is the release that lifts the restriction on a label; zero if none does.
	AllowedFrom release.Number
	// Preferred is set when the pod only prefers it.
	Preferred bool
}

// IgnoredReason is the sort of fault.
type IgnoredReason int

// The reasons.
const (
	MatchFields         IgnoredReason = iota // a term selects by fields
	NotKarpenters                            // it asks for a node without a pool
	UnknownCapacityType                      // it asks for a capacity type that there is not
	RestrictedLabel                          // it selects on a label that pods may not ask of a new node
)

// IgnoredSpec returns nil for a pod that Karpenter looks at.
func IgnoredSpec(v *view.Reading, d *PodData) *Ignored {
	if slices.ContainsFunc(RequiredTerms(d.Needs), func(term corev1.NodeSelectorTerm) bool { return len(term.MatchFields) > 0 }) {
		return &Ignored{Reason: MatchFields}
	}
	for _, key := range []string{karpenter.LabelNodePool, karpenter.LabelProvisioner} {
		if c := d.nodeSteps[0].wanted.Get(key); c.Empty() {
			return &Ignored{Reason: NotKarpenters, Wanted: c}
		}
	}
	if ignored := ignoredIn(v, d.Terms); ignored != nil || !v.Release().Has(release.PreferencesChecked) {
		return ignored
	}
	preferences := lo.Map(d.preferences, func(p nodePreference, _ int) requirement.Set { return p.wanted })
	if ignored := ignoredIn(v, preferences); ignored != nil && v.Has(release.PreferencesChecked) {
		ignored.Preferred, ignored.AllowedFrom = true, release.PreferencesChecked.Change()
		return ignored
	}
	return nil
}

func ignoredIn(v *view.Reading, terms []requirement.Set) *Ignored {
	p := v.MainProvider()
	for _, term := range terms {
		for _, c := range term {
			if values, _ := c.Values(); c.Key == karpenter.LabelCapacityType && p.ChecksCapacityType && len(values) > 0 && !slices.ContainsFunc(capacityTypes, c.Allows) &&
				v.Has(release.CapacityTypeChecked) {
				return &Ignored{Reason: UnknownCapacityType, Wanted: c}
			}
			if (restricted(p, c.Key) || ofOtherGeneration(v, c.Key)) && !DeclaredByAPool(v, c.Key) {
				return &Ignored{Reason: RestrictedLabel, Wanted: c}
			}
			if feature, needed := FeatureOfLabel(c.Key); needed && !DeclaredByAPool(v, c.Key) && !v.Has(feature) {
				return &Ignored{Reason: RestrictedLabel, Wanted: c, AllowedFrom: feature.Change()}
			}
		}
	}
	return nil
}

func restricted(p *provider.Provider, key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return key == corev1.LabelHostname || (domain == karpenter.Group || p.LabelsComplete && domain == p.Group) && !p.WellKnown(key)
}

// FeatureOfLabel returns the feature without which a label, given by its stable name, is restricted.
func FeatureOfLabel(key string) (release.Feature, bool) {
	if feature, found := release.Label(key); found {
		return feature, true
	}
	domain, _, qualified := strings.Cut(key, "/")
	under := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(domain, suffix) })
	}
	return release.KubernetesLabels, qualified && under("kubernetes.io", "k8s.io") && key != corev1.LabelHostname && !provider.AWS.WellKnown(key) &&
		!under("kops.k8s.io", corev1.LabelNamespaceSuffixNode, corev1.LabelNamespaceNodeRestriction)
}

// ofOtherGeneration reports the label of a kind of pool that the cluster has none of.
func ofOtherGeneration(v *view.Reading, key string) bool {
	if key != karpenter.LabelProvisioner && key != karpenter.LabelNodePool {
		return false
	}
	pools := poolsOf(v).pools
	return len(pools) > 0 && !slices.ContainsFunc(pools, func(pool *karpenter.Pool) bool { return pool.Label() == key })
}

// DeclaredByAPool shows that this release allows a label, since its CRD would refuse the pool otherwise.
func DeclaredByAPool(v *view.Reading, key string) bool {
	return slices.ContainsFunc(Templates(v), func(t *NodeClaimTemplate) bool { return t.Declared.Has(key) })
}

// Provisionable reports a pod without a node that Karpenter looks at, as far as its status and owner go.
func Provisionable(pod *state.Pod) bool {
	waiting := pod.Waiting()
	return pod.Node == "" && waiting.Reason == corev1.PodReasonUnschedulable && waiting.NominatedNode == "" && !pod.Daemon && !pod.Mirror && !pod.Terminating() && len(pod.Gates) == 0
}
