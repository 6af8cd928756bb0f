package simulate

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// RuleKind is the sort of a rule between pods.
type RuleKind int

// The kinds.
const (
	Spread RuleKind = iota
	Affinity
	AntiAffinity
)

// podRule is a rule as a pod's spec has it.
type podRule struct {
	kind   RuleKind
	term   corev1.PodAffinityTerm
	spread *corev1.TopologySpreadConstraint
	// until is the first step of the pod's relaxation that goes without it.
	until int
	// weight is that of a preferred affinity.
	weight int32
	// selectorKey is the same for equal selectors.
	selectorKey string
}

const required = math.MaxInt

func newPodRule(kind RuleKind, term corev1.PodAffinityTerm) podRule {
	return podRule{kind: kind, term: term, until: required, selectorKey: term.LabelSelector.String()}
}

func spreadRules(needs *state.Needs) (rules []podRule) {
	for i := range needs.TopologySpread {
		spread := &needs.TopologySpread[i]
		r := newPodRule(Spread, corev1.PodAffinityTerm{TopologyKey: spread.TopologyKey, LabelSelector: spread.LabelSelector, MatchLabelKeys: spread.MatchLabelKeys})
		r.spread = spread
		rules = append(rules, r)
	}
	return rules
}

func isSoftSpread(r podRule) bool { return r.spread.WhenUnsatisfiable == corev1.ScheduleAnyway }

func requiredRules(needs *state.Needs) []podRule {
	rules := slices.DeleteFunc(spreadRules(needs), isSoftSpread)
	for _, term := range lo.FromPtr(lo.FromPtr(needs.Affinity).PodAffinity).RequiredDuringSchedulingIgnoredDuringExecution {
		rules = append(rules, newPodRule(Affinity, term))
	}
	for _, term := range needs.AntiAffinity() {
		rules = append(rules, newPodRule(AntiAffinity, term))
	}
	return rules
}

// preferredSpreads are in the order in which Karpenter gives them up: the first, whose place the last spread then takes.
func preferredSpreads(needs *state.Needs) (rules []podRule) {
	for left := spreadRules(needs); ; left = left[:len(left)-1] {
		at := slices.IndexFunc(left, isSoftSpread)
		if at < 0 {
			return rules
		}
		rules = append(rules, left[at])
		left[at] = left[len(left)-1]
	}
}

// preferredAffinities are in the order in which Karpenter gives them up.
func preferredAffinities(needs *state.Needs) (rules []podRule) {
	add := func(kind RuleKind, terms []corev1.WeightedPodAffinityTerm) {
		for _, weighted := range slices.SortedStableFunc(slices.Values(terms), func(a, b corev1.WeightedPodAffinityTerm) int { return cmp.Compare(b.Weight, a.Weight) }) {
			r := newPodRule(kind, weighted.PodAffinityTerm)
			r.weight = weighted.Weight
			rules = append(rules, r)
		}
	}
	affinity := lo.FromPtr(needs.Affinity)
	add(Affinity, lo.FromPtr(affinity.PodAffinity).PreferredDuringSchedulingIgnoredDuringExecution)
	add(AntiAffinity, lo.FromPtr(affinity.PodAntiAffinity).PreferredDuringSchedulingIgnoredDuringExecution)
	return rules
}

// rule is a pod's own rule, or another's anti-affinity against it, with the counts that it goes by.
type rule struct {
	*podRule
	*counter
	// self is set when the pod is among those that are counted.
	self bool
	// owner is a template whose anti-affinity it is; nil for the pod's own rule.
	owner *state.Template
	// least is the count that a spread's skew is measured from, and first is set when an affinity
	// has no pod to go by yet. Both are for the pod that is being placed.
	least int
	first bool
}

// opens reports a rule that can allow later what it forbids now.
func (r *rule) opens() bool { return r.kind == Affinity || r.kind == Spread && !r.byHost }

func mayHaveOwnRules(needs *state.Needs) bool {
	return len(needs.TopologySpread) > 0 || needs.Affinity != nil && (needs.Affinity.PodAffinity != nil || needs.Affinity.PodAntiAffinity != nil)
}

// mayHaveRules needs no look at the template's labels.
func (c *Cluster) mayHaveRules(template *state.Template) bool {
	return mayHaveOwnRules(template.Needs) || c.viewsAntiAffinities().reach(template.Namespace) || c.topology.ofAdded.reach(template.Namespace)
}

func (c *Cluster) rulesOf(template *state.Template) templateRules {
	var rules []*rule
	if mayHaveOwnRules(template.Needs) {
		d := PodDataOf(c.view, template.Needs)
		for i := range d.rules {
			own := &d.rules[i]
			selected := peersOf(c.view, template, own)
			rules = append(rules, &rule{podRule: own, counter: c.peerCounter(d, own, selected, ""), self: selected.include(template)})
		}
	}
	for _, other := range append(c.viewsAntiAffinities().against(template), c.topology.ofAdded.against(template)...) {
		rules = append(rules, &rule{podRule: other.podRule, counter: c.ownerCounter(other), owner: other.owners[0]})
	}
	var written []byte
	for _, r := range rules {
		written = strconv.AppendBool(strconv.AppendInt(written, int64(r.id), 10), r.self)
	}
	return templateRules{rules, string(written)}
}

// takeCounts works out, for a pod that asks for some labels itself, what its rules go by on every node.
// As kube-scheduler sees it, only the domains that have a node count.
func (c *Cluster) takeCounts(rules []*rule, pod requirement.Set, asScheduler bool) {
	for _, r := range rules {
		switch {
		case r.byHost:
			r.least = 0
		case r.kind == Spread:
			r.least = c.floor(r, pod.Get(r.canonical), asScheduler)
		case r.kind == Affinity:
			r.first = r.starts(pod.Get(r.canonical))
		}
	}
}

// allowsNode reports whether the rule lets a pod onto a node that exists, as of [Cluster.takeCounts].
func (r *rule) allowsNode(n *ExistingNode, asScheduler bool) bool {
	if r.byHost && r.kind == Spread {
		return r.withinSkew(r.hosts.on(n.id), r.least)
	}
	if r.byHost {
		return r.allowsHost(n.id)
	}
	name, labelled := n.domain(r.key)
	if !labelled {
		return asScheduler && r.kind == AntiAffinity
	}
	switch count := r.countIn(name); r.kind {
	case AntiAffinity:
		return count == 0
	case Affinity:
		return count > 0 || r.first
	default:
		return r.withinSkew(count, r.least)
	}
}

// allowsHost is for a rule by hostname, where a new node is a domain of its own, and empty.
func (r *rule) allowsHost(host hostID) bool {
	switch count := r.hosts.on(host); r.kind {
	case AntiAffinity:
		return count == 0
	case Affinity:
		return count > 0 || r.self && r.total == 0
	default:
		return r.withinSkew(count, 0)
	}
}

// allowedDomains returns where the rule lets a new node be, given what the pod itself and the node allow.
// Of a spread, and of an affinity's first pod, Karpenter commits to one.
func (c *Cluster) allowedDomains(r *rule, pod, node requirement.Constraint) (names []string, pickOne bool) {
	switch r.kind {
	case AntiAffinity:
		return c.domainsWhere(r, node, func(d *domain) bool { return d.count == 0 }), false
	case Affinity:
		return c.affinityDomains(r, pod, node)
	}
	return c.spreadDomains(r, pod, node), true
}

func (c *Cluster) domainsWhere(r *rule, node requirement.Constraint, wanted func(*domain) bool) (names []string) {
	for d := range r.allDomains {
		if node.Allows(d.name) && wanted(d) && c.known(r.counter, d, false) {
			names = append(names, d.name)
		}
	}
	return names
}
