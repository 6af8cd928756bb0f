package disruption

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// neighbourRule is one term of a pod's affinity, anti-affinity or spread.
type neighbourRule struct {
	key        string
	selector   labels.Selector
	namespaces []string // nil for any
	// least and most bound the matching pods that a node may already have.
	least, most int
	// mutual is set on required anti-affinity, which also keeps the other pods away from this one.
	mutual bool
}

type neighbourRules []neighbourRule

// neighbourRulesOf includes preferences: Karpenter would rather launch a node than break one, unless it is told to ignore them.
func neighbourRulesOf(v *diagnose.View, template *state.Template) neighbourRules {
	if template.Affinity == nil && len(template.TopologySpread) == 0 {
		return nil
	}
	type key struct {
		needs     *state.Needs
		namespace string
	}
	return diagnose.Once(v, key{template.Needs, template.Namespace}, func() neighbourRules {
		policy, _ := v.Controller().Setting("PREFERENCE_POLICY")
		return readNeighbourRules(template, policy != "Ignore")
	})
}

func readNeighbourRules(template *state.Template, preferences bool) (rules neighbourRules) {
	add := func(term corev1.PodAffinityTerm, rule neighbourRule) {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		if err != nil {
			return
		}
		rule.key, rule.selector, rule.namespaces = term.TopologyKey, selector, term.Namespaces
		if term.NamespaceSelector != nil {
			rule.namespaces = nil
		} else if len(term.Namespaces) == 0 {
			rule.namespaces = []string{template.Namespace}
		}
		rules = append(rules, rule)
	}
	for _, spread := range template.TopologySpread {
		if preferences || spread.WhenUnsatisfiable == corev1.DoNotSchedule {
			// A new node can always be had, so the emptiest counts as having none.
			add(corev1.PodAffinityTerm{TopologyKey: spread.TopologyKey, LabelSelector: spread.LabelSelector}, neighbourRule{most: int(spread.MaxSkew) - 1})
		}
	}
	if template.Affinity == nil {
		return rules
	}
	if near := template.Affinity.PodAffinity; near != nil {
		for _, term := range near.RequiredDuringSchedulingIgnoredDuringExecution {
			add(term, neighbourRule{least: 1, most: Unlimited})
		}
	}
	if apart := template.Affinity.PodAntiAffinity; apart != nil {
		for _, term := range apart.RequiredDuringSchedulingIgnoredDuringExecution {
			add(term, neighbourRule{mutual: true})
		}
		for _, preferred := range apart.PreferredDuringSchedulingIgnoredDuringExecution {
			if preferences {
				add(preferred.PodAffinityTerm, neighbourRule{})
			}
		}
	}
	return rules
}

func (rule *neighbourRule) matches(pod *state.Pod) bool {
	return (rule.namespaces == nil || slices.Contains(rule.namespaces, pod.Namespace)) && rule.selector.Matches(labels.Set(pod.Labels))
}

// allow reports whether a pod may move to a node. Rules over zones and other wide domains are met by
// staying in the same one, which is safe, but misses moves that Karpenter may find.
func (rules neighbourRules) allow(v *diagnose.View, pod *state.Pod, from *state.Node, to lodging) bool {
	for i := range rules {
		rule := &rules[i]
		if rule.key != corev1.LabelHostname {
			if from != nil && from.Labels[rule.key] != to.node.Labels[rule.key] {
				return false
			}
		} else if there := to.count(rule.matches); there < rule.least || there > rule.most {
			return false
		}
	}
	return to.count(func(other *state.Pod) bool {
		return other.Affinity != nil && other.Affinity.PodAntiAffinity != nil && slices.ContainsFunc(neighbourRulesOf(v, other.Template), func(rule neighbourRule) bool {
			return rule.mutual && rule.key == corev1.LabelHostname && rule.matches(pod)
		})
	}) == 0
}
