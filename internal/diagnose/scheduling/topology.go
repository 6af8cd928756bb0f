package scheduling

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// rule is a topology spread or pod affinity.
type rule struct {
	kind ruleKind
	key  string
	// preferred rules never keep a pod pending.
	preferred bool
	// peers are the pods that the rule counts, and self says that the pod is one.
	peers peers
	self  bool
	// owner is set on another workload's anti-affinity, which counts that workload's pods.
	owner  *state.Template
	spread *corev1.TopologySpreadConstraint

	// counts has the peers in each domain that Karpenter knows of. It is filled on first use.
	counts map[string]int
	// partial is set when there may be more domains.
	partial bool
}

type ruleKind string

const (
	spreadRule       ruleKind = "topology spread"
	affinityRule     ruleKind = "pod affinity"
	antiAffinityRule ruleKind = "pod anti-affinity"
)

func rulesOf(v *diagnose.View, of Pod) (rules []*rule) {
	pod := of.Template
	add := func(r *rule) {
		if r.self = r.peers.include(pod); of.Anew {
			r.peers.except = pod.Ref()
		}
		rules = append(rules, r)
	}
	for i, spread := range pod.TopologySpread {
		if spread.WhenUnsatisfiable == corev1.ScheduleAnyway {
			continue
		}
		selector := spread.LabelSelector.DeepCopy()
		for _, key := range spread.MatchLabelKeys {
			if value, has := pod.Labels[key]; has && selector != nil {
				selector = metav1.AddLabelToSelector(selector, key, value)
			}
		}
		add(&rule{kind: spreadRule, key: spread.TopologyKey, spread: &pod.TopologySpread[i], peers: peers{namespaces: []string{pod.Namespace}, selector: selector}})
	}
	if pod.Affinity != nil && pod.Affinity.PodAffinity != nil {
		for _, term := range pod.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			add(&rule{kind: affinityRule, key: term.TopologyKey, peers: peersOf(v, pod, term)})
		}
	}
	for _, term := range antiAffinityOf(pod) {
		add(&rule{kind: antiAffinityRule, key: term.TopologyKey, peers: peersOf(v, pod, term)})
	}
	for _, other := range repellersOf(v) {
		if other.peers.include(pod) && (other.owner.Namespace != pod.Namespace || other.owner.Workload != pod.Workload) {
			rules = append(rules, new(other))
		}
	}
	return rules
}

// preferredRulesOf returns those that keep a pod's replicas apart.
func preferredRulesOf(v *diagnose.View, pod Pod) (rules []*rule) {
	if settingsOf(v).ignorePreferences {
		return nil
	}
	for i, spread := range pod.TopologySpread {
		if spread.WhenUnsatisfiable == corev1.ScheduleAnyway {
			rules = append(rules, &rule{kind: spreadRule, key: spread.TopologyKey, spread: &pod.TopologySpread[i], peers: peers{namespaces: []string{pod.Namespace}, selector: spread.LabelSelector}})
		}
	}
	for _, weighted := range lo.FromPtr(lo.FromPtr(pod.Affinity).PodAntiAffinity).PreferredDuringSchedulingIgnoredDuringExecution {
		rules = append(rules, &rule{kind: antiAffinityRule, key: weighted.PodAffinityTerm.TopologyKey, peers: peersOf(v, pod.Template, weighted.PodAffinityTerm)})
	}
	for _, r := range rules {
		r.preferred, r.self = true, r.peers.include(pod.Template)
	}
	return rules
}

func antiAffinityOf(pod *state.Template) []corev1.PodAffinityTerm {
	if pod.Affinity == nil || pod.Affinity.PodAntiAffinity == nil {
		return nil
	}
	return pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// repellersOf returns the anti-affinities that can keep another workload off a new node: those wider than a node.
func repellersOf(v *diagnose.View) []rule {
	type key struct{}
	return diagnose.Once(v, key{}, func() (rules []rule) {
		for _, r := range repulsionsOf(v.Cluster) {
			rules = append(rules, rule{kind: antiAffinityRule, key: r.term.TopologyKey, peers: peersOf(v, r.owner, r.term), owner: r.owner})
		}
		return rules
	})
}

type repulsion struct {
	owner *state.Template
	term  corev1.PodAffinityTerm
}

func repulsionsOf(c *state.Cluster) []repulsion {
	type all struct{}
	return state.Remember(c, all{}, c.Revision(state.TemplateSet), func() (found []repulsion) {
		for _, replicas := range c.Templates("") {
			for _, term := range antiAffinityOf(replicas.Template) {
				if term.TopologyKey != corev1.LabelHostname {
					found = append(found, repulsion{replicas.Template, term})
				}
			}
		}
		return found
	})
}

// domains returns where the rule lets a new node be, given what the pod itself and the node allow.
func (r *rule) domains(pod, node requirement.Constraint) []string {
	known := slices.Sorted(maps.Keys(r.counts))
	open := lo.Filter(known, func(domain string, _ int) bool { return node.Allows(domain) })
	occupied := func(domain string) bool { return r.counts[domain] > 0 && pod.Allows(domain) }
	switch {
	case r.kind == antiAffinityRule:
		return slices.DeleteFunc(open, occupied)
	case r.kind == affinityRule && r.self && !slices.ContainsFunc(known, occupied):
		return open // The first of its kind may go anywhere.
	case r.kind == affinityRule:
		return slices.DeleteFunc(open, func(domain string) bool { return !occupied(domain) })
	}
	// Karpenter commits to the emptiest domain that the pool allows, before it looks for a machine there.
	emptiest := r.least(open)
	if len(open) == 0 || emptiest+lo.Ternary(r.self, 1, 0)-r.floor(pod) > int(r.spread.MaxSkew) {
		return nil
	}
	return slices.DeleteFunc(open, func(domain string) bool { return r.counts[domain] > emptiest })
}

// awaitsPeers reports an affinity for pods that exist, and have no node yet themselves.
func (r *rule) awaitsPeers(v *diagnose.View) bool {
	return r.kind == affinityRule && lo.Sum(lo.Values(r.counts)) == 0 && len(r.peers.templates(v)) > 0
}

func (r *rule) least(domains []string) int {
	least := math.MaxInt32
	for _, domain := range domains {
		least = min(least, r.counts[domain])
	}
	return least
}

// floor is the count that skew is measured from.
func (r *rule) floor(pod requirement.Constraint) int {
	eligible := lo.Filter(lo.Keys(r.counts), func(domain string, _ int) bool { return pod.Allows(domain) })
	if len(eligible) < int(lo.FromPtr(r.spread.MinDomains)) {
		return 0
	}
	return r.least(eligible)
}

// obey narrows an attempt to the domains that a rule allows, and reports whether a machine is left.
func (r *rule) obey(v *diagnose.View, d *demand, a attempt) bool {
	if r.key == corev1.LabelHostname && r.kind != affinityRule {
		return true // A new node is a domain of its own, and empty.
	}
	r.count(v, d)
	key := requirement.Canonical(r.key)
	if r.key == corev1.LabelHostname {
		return r.self && len(r.counts) == 0
	}
	domains := r.domains(a.step.required.Get(key), a.fit.requirements.Get(key))
	if r.partial {
		a.sure = catalog.Set{}
		// A domain that we do not know of may be free, or the only one.
		if len(domains) == 0 && (r.kind != affinityRule || r.self) && !a.fit.requirements.Has(key) {
			return true
		}
	}
	return len(domains) > 0 && a.require(a.fit, requirement.Set{requirement.In(key, domains...)}) && a.varied(a.fit)
}

func (r *rule) finding(pod Pod, volumes *volumes, a attempt) finding.Finding {
	key, pool, selector := requirement.Canonical(r.key), a.pool, text.Value(metav1.FormatLabelSelector(r.peers.selector))
	f := aboutPod(pod, finding.PodTopologyUnsatisfiable, !r.partial && r.key == key, "")
	offered := a.offered(key)
	where := fmt.Sprintf("NodePool %s can launch it only in %s", pool.Name, text.Value(text.List(offered, 4)))
	if len(offered) == 0 {
		where = fmt.Sprintf("NodePool %s gives its nodes no known value of that label", pool.Name)
	}
	place, _ := volumes.places[0].Get(key).Values()
	pinned := volumes.bound && len(volumes.places) == 1 && len(place) > 0 && len(place) == len(offered)
	if pinned {
		where = "its volume keeps it in " + text.Value(text.List(offered, 4))
	}
	f.Fix = "Let the pool and its class offer another domain, or make the rule a preference."
	switch {
	case r.owner != nil:
		f.Summary += fmt.Sprintf("may not share a %s with %s, by that workload's anti-affinity, and %s.", text.Value(r.key), r.owner.WorkloadKey(), where)
	case r.kind == antiAffinityRule:
		f.Summary += fmt.Sprintf("may not share a %s with pods that have %s, and %s.", text.Value(r.key), selector, where)
	case r.kind == affinityRule && !slices.ContainsFunc(lo.Values(r.counts), func(count int) bool { return count > 0 }):
		f.Summary += fmt.Sprintf("must run beside pods that have %s, and none is on a node.", selector)
		f.Fix = "Start those pods first, or correct the affinity's selector and namespaces."
	case r.key == corev1.LabelHostname:
		f.Summary += fmt.Sprintf("must share a node with pods that have %s, so a new node cannot help.", selector)
		f.Fix = "Make room on their nodes, or make the affinity a preference."
	case r.kind == affinityRule:
		f.Summary += fmt.Sprintf("must share a %s with pods that have %s, and %s.", text.Value(r.key), selector, where)
	default:
		f.Summary += fmt.Sprintf("must spread over %s with maxSkew %d%s, and %s.", text.Value(r.key), r.spread.MaxSkew, r.needed(a.step.required.Get(key)), where)
		f.Fix = "Let the pool and its class offer the missing domain, confine the pod's node affinity to the domains that the pool has, or use whenUnsatisfiable: ScheduleAnyway."
	}
	if pinned && strings.HasSuffix(f.Summary, where+".") {
		f.Evidence = slices.Clone(volumes.evidence[:min(len(volumes.evidence), 2)])
		f.Fix = "No pool can mend it. Move the volume through a snapshot, or make the rule a preference."
	}
	f.Add(lo.CoalesceOrEmpty(r.owner, pod.Template).Ref(), string(r.kind), r.key+", pods with "+metav1.FormatLabelSelector(r.peers.selector))
	counts := lo.Map(slices.Sorted(maps.Keys(r.counts)), func(domain string, _ int) string { return domain + ": " + strconv.Itoa(r.counts[domain]) })
	f.Add("pods", "by "+r.key, text.List(counts, 6))
	return f
}

// needed says where a spread wants the next pod.
func (r *rule) needed(pod requirement.Constraint) string {
	eligible := lo.Filter(slices.Sorted(maps.Keys(r.counts)), func(domain string, _ int) bool { return pod.Allows(domain) })
	if least := lo.FromPtr(r.spread.MinDomains); len(eligible) < int(least) {
		return fmt.Sprintf(" and minDomains %d, of which there are %d", least, len(eligible))
	}
	if len(eligible) == 0 {
		return ""
	}
	emptiest := r.least(eligible)
	return ", which sends the next pod to " + text.Value(strings.Join(lo.Filter(eligible, func(domain string, _ int) bool { return r.counts[domain] == emptiest }), " or "))
}

// offered returns the values of a label that a new node of the attempt can have.
func (a attempt) offered(key string) []string {
	values, _ := a.valuesOf(key, &a.types)
	if a.ofMarket(key) {
		values, _ = valuesIn(a.fit.markets, key)
	}
	if own, finite := a.fit.requirements.Get(key).Values(); finite && len(values) == 0 {
		return own
	}
	return lo.Filter(values, func(value string, _ int) bool { return a.fit.requirements.Get(key).Allows(value) })
}
