package disruption

import (
	"fmt"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// describeApart names the rule for which pods that share a node would need several new ones.
func (m *Move) describeApart(v *diagnose.View, f *finding.Finding) {
	policy, _ := v.Controller().Setting("PREFERENCE_POLICY")
	for _, pod := range m.splitWorkloads() {
		if rule := diagnose.PreferenceToSpread(pod.Needs); rule != "" && !strings.EqualFold(policy, "Ignore") {
			f.Summary += fmt.Sprintf(": Karpenter plans by the %s of %s, which takes several, and consolidation launches only one", text.Value(rule), pod.WorkloadKey())
			f.Fix = "Remove that preference, or delete the node once so that its pods spread out. From release 1.4, PREFERENCE_POLICY=Ignore on the controller drops the preferences of all pods."
			return
		}
		for _, spread := range pod.TopologySpread {
			if spread.WhenUnsatisfiable != corev1.ScheduleAnyway {
				f.Summary += fmt.Sprintf(": the topology spread over %s of %s takes several, and consolidation launches only one", text.Value(spread.TopologyKey), pod.WorkloadKey())
				f.Fix = "Raise its maxSkew, or delete the node once so that its pods spread out."
				return
			}
		}
	}
}

// splitWorkloads are those whose pods would go to more than one new node.
func (m *Move) splitWorkloads() []*state.Template {
	return lo.FindDuplicates(lo.FlatMap(m.Replacements, func(claim *simulate.NodeClaim, _ int) []*state.Template {
		return lo.UniqMap(claim.Pods(), func(pod *state.Pod, _ int) *state.Template { return pod.Template })
	}))
}
