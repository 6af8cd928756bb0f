package scheduling

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// mostSpread is enough replicas to fill every domain several times, so a rule that stops any stops one of these.
const mostSpread = 60

// Spread places replicas one after another by their required rules about each other. It returns how
// many get a node, and why the next does not. The reason is nil when those rules stop none, or may not.
func Spread(v *diagnose.View, pod Pod, replicas int) (placed int, why *finding.Finding) {
	rules := rulesOf(v, pod)
	mutual := slices.DeleteFunc(slices.Clone(rules), func(r *rule) bool {
		return !r.self || r.kind == affinityRule || r.key == corev1.LabelHostname
	})
	// A bound volume places one replica, and says nothing of the others.
	bound := slices.ContainsFunc(pod.Volumes, func(volume state.PodVolume) bool {
		claim := v.VolumeClaim(pod.Namespace, volume.Claim)
		return claim != nil && claim.Volume != ""
	})
	if len(mutual) == 0 || bound && replicas > 1 {
		return replicas, nil
	}
	volumes := volumesOf(v, pod)
	for placed := range min(replicas, mostSpread) {
		c := chooseUnder(v, pod, volumes, rules)
		if c.pool == nil {
			if refusal := c.refusal(v, replicas-placed); refusal[0].Code == finding.PodTopologyUnsatisfiable {
				return placed, &refusal[0]
			}
			break
		}
		for _, r := range mutual {
			domains := c.offered(requirement.Canonical(r.key))
			if r.partial || len(domains) == 0 {
				return replicas, nil
			}
			r.counts[domains[0]]++
		}
	}
	return replicas, nil
}

// Unspread says why a running pod's required rules about other pods leave it no new node once its own is gone; nil if they do not.
func Unspread(v *diagnose.View, running *state.Pod) *finding.Finding {
	pod, node := PodOf(running), v.Node(running.Node)
	rules := slices.DeleteFunc(rulesOf(v, pod), func(r *rule) bool { return r.key == corev1.LabelHostname || r.kind == affinityRule })
	if len(rules) == 0 || node == nil {
		return nil
	}
	for _, r := range rules {
		r.count(v, demandOf(v, pod.Needs))
		left, known := node.Labels[r.key], domainsOf(v, r.key)
		if r.self && r.counts[left] > 0 {
			r.counts[left]--
		}
		if len(known.pools[left]) == 0 && len(known.nodes[left]) <= 1 {
			delete(r.counts, left)
		}
	}
	if c := chooseUnder(v, pod, volumesOf(v, pod), rules); c.pool == nil {
		if refusal := c.refusal(v, 1); refusal[0].Code == finding.PodTopologyUnsatisfiable && len(c.stopped) == lo.CountBy(c.stopped, stop.byRule) {
			return &finding.AsLikely(refusal)[0]
		}
	}
	return nil
}

// Selects reports whether a term of a pod's affinity is met by another pod.
func Selects(v *diagnose.View, pod Pod, term corev1.PodAffinityTerm, other Pod) bool {
	return peersOf(v, pod.Template, term).include(other.Template)
}
