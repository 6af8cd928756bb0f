package scheduling

import (
	"fmt"
	"maps"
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
	type counted struct{ *state.Template }
	rules := diagnose.Once(v, counted{pod.Template}, func() []*rule {
		rules := slices.DeleteFunc(rulesOf(v, pod), func(r *rule) bool { return r.key == corev1.LabelHostname || r.kind == affinityRule })
		for _, r := range rules {
			r.count(v, demandOf(v, pod.Needs))
		}
		return rules
	})
	if len(rules) == 0 || node == nil {
		return nil
	}
	// The outcome is the same for every node that takes as many peers out of the same domains.
	type situation struct {
		*state.Template
		volumes, departures string
	}
	volumes, departures := volumesOf(v, pod), lo.Map(rules, func(r *rule, _ int) departure { return r.departureOf(v, node) })
	return diagnose.Once(v, situation{pod.Template, volumes.signature, fmt.Sprint(departures)}, func() *finding.Finding {
		after := lo.Map(rules, func(r *rule, i int) *rule { return r.without(departures[i]) })
		if c := chooseUnder(v, pod, volumes, after); c.pool == nil && len(c.stopped) > 0 && c.stopped[0].byRule() {
			return &finding.AsLikely(c.refusal(v, 1))[0]
		}
		return nil
	})
}

// departure is what a node takes with it from a rule's counts.
type departure struct {
	domain string
	peers  int
	// last is set when no pool and no other node has the domain.
	last bool
}

func (r *rule) departureOf(v *diagnose.View, node *state.Node) departure {
	d, known := departure{domain: node.Labels[r.key]}, domainsOf(v, r.key)
	d.peers = lo.CountBy(v.Load(node.Name).Pods, func(pod *state.Pod) bool {
		return !pod.Terminating() && (pod.Template == r.owner || r.owner == nil && r.peers.include(pod.Template))
	})
	d.last = len(known.pools[d.domain]) == 0 && len(known.nodes[d.domain]) <= 1
	return d
}

func (r *rule) without(d departure) *rule {
	after := *r
	if after.counts = maps.Clone(r.counts); d.last {
		delete(after.counts, d.domain)
	} else if count, known := r.counts[d.domain]; known {
		after.counts[d.domain] = max(count-d.peers, 0)
	}
	return &after
}

// Selects reports whether a term of a pod's affinity is met by another pod.
func Selects(v *diagnose.View, pod Pod, term corev1.PodAffinityTerm, other Pod) bool {
	return peersOf(v, pod.Template, term).include(other.Template)
}
