package simulate

import (
	"iter"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// topology has the counts that rules between pods go by. A count is made when a rule first needs it,
// is shared by every rule with the same selector, and from then on follows each pod that moves.
type topology struct {
	counters map[counterKey]*counter
	ofOwners map[*antiAffinity]*counter
	// bySelector are the counters that a new template may belong to.
	bySelector []*counter
	// added are the pods that the view lacks, by template, in order of first appearance.
	added          map[*state.Template][]*state.Pod
	addedTemplates []*state.Template

	ofView  *antiAffinities
	ofAdded antiAffinities
}

// nodeFilter is a spread's policies for taints and node affinity.
type nodeFilter struct {
	data             *PodData
	taints, affinity bool
}

func filterOf(d *PodData, spread *corev1.TopologySpreadConstraint) *nodeFilter {
	return &nodeFilter{d, lo.FromPtr(spread.NodeTaintsPolicy) == corev1.NodeInclusionPolicyHonor, lo.FromPtr(spread.NodeAffinityPolicy) != corev1.NodeInclusionPolicyIgnore}
}

func (f *nodeFilter) takes(labels map[string]string, taints []corev1.Taint) bool {
	return f.takesTaints(taints) && (f == nil || !f.affinity || f.data.selects(labels))
}

func (f *nodeFilter) takesTaints(taints []corev1.Taint) bool {
	return len(taints) == 0 || f == nil || !f.taints || f.data.Tolerates(taints, false)
}

func (f *nodeFilter) takesClaim(n *NodeClaim) bool {
	return f.takesTaints(n.Pool.Template.Taints) &&
		(f == nil || !f.affinity || slices.ContainsFunc(f.data.Terms, func(term requirement.Set) bool { return n.Requirements.Compatible(term, nil) }))
}

// counterKey is the same for rules that count alike. By hostname, only the pods matter.
type counterKey struct {
	topologyKey, peers, relaxed string
	needs                       *state.Needs
	kind                        RuleKind
	taints, affinity, scores    bool
}

// peerCounter counts the pods that a pod's own rule selects. Each way to have relaxed the pod has a count of its own.
func (c *Cluster) peerCounter(d *PodData, r *podRule, selected peers, relaxed string) *counter {
	key := counterKey{topologyKey: r.term.TopologyKey, peers: selected.key, relaxed: relaxed}
	var filter *nodeFilter
	if r.term.TopologyKey != corev1.LabelHostname {
		key.needs, key.kind = d.Needs, r.kind
		if r.spread != nil {
			filter = filterOf(d, r.spread)
			key.taints, key.affinity = filter.taints, filter.affinity
		}
	}
	if known := c.topology.counters[key]; known != nil {
		return known
	}
	templates := selected.templates(c.view)
	templates = append(templates, lo.Filter(c.topology.addedTemplates, func(t *state.Template, _ int) bool { return selected.include(t) })...)
	// An affinity, like a spread that honours taints, knows only the domains of the pools that the pod tolerates.
	tolerating := lo.Ternary(filter == nil || filter.taints, d, nil)
	made := c.newCounter(&counter{key: r.term.TopologyKey, peers: selected, filter: filter, apart: r.kind == AntiAffinity}, tolerating, templates)
	made.partial = made.partial || selected.guessed || r.kind != Spread && !c.view.Read(karpenter.KindPod)
	c.topology.counters[key], c.topology.bySelector = made, append(c.topology.bySelector, made)
	return made
}

// ownerCounter counts the pods that have an anti-affinity.
func (c *Cluster) ownerCounter(term *antiAffinity) *counter {
	if c.topology.ofOwners[term] == nil {
		c.topology.ofOwners[term] = c.newCounter(&counter{key: term.term.TopologyKey, peers: term.peers, apart: true}, nil, term.owners)
	}
	return c.topology.ofOwners[term]
}

func (c *Cluster) newCounter(k *counter, tolerating *PodData, templates []*state.Template) *counter {
	k.id, k.canonical, k.byHost = len(c.topology.counters)+len(c.topology.ofOwners), requirement.Canonical(k.key), k.key == corev1.LabelHostname
	k.partial = !c.view.Read(karpenter.KindNode)
	if !k.byHost {
		c.findDomains(k, tolerating)
	}
	if k.filter != nil && k.filter.affinity {
		d := k.filter.data
		k.meets = c.labelTest(noVolumes, d.termsKeys[len(d.terms)-len(d.Terms)], d.Terms...) // A relaxed pod has only the last of its terms.
	}
	for _, template := range templates {
		c.include(k, template)
		if added, isAdded := c.topology.added[template]; isAdded {
			c.countPods(k, slices.Values(added))
		} else {
			c.countReplicas(k, template)
		}
	}
	return k
}

func (c *Cluster) include(k *counter, template *state.Template) {
	entry := c.entryFor(template)
	if k.exists = true; k.scores {
		entry.forScores = append(entry.forScores, k)
	} else {
		entry.counters = append(entry.counters, k)
	}
}

// countReplicas counts a template's pods of the view. While none of them has left its node, questions share that count.
func (c *Cluster) countReplicas(k *counter, template *state.Template) {
	replicas, work := c.view.ReplicasOf(template), c.work
	if c.templates[template].left || replicas.Count == 1 {
		c.countPods(k, c.view.PodsOf(template))
		return
	}
	type key struct {
		template *state.Template
		label    string
	}
	type version struct {
		pods, nodes uint64
		filter      nodeFilter
	}
	at := version{pods: replicas.Revision, filter: lo.FromPtr(k.filter)}
	if !k.byHost {
		at.nodes = k.nodesVersion(c.view)
	}
	shown := state.Remember(c.view.Cluster, key{template, k.key}, at, func() shownCounts { return k.countShown(c.view, template) })
	if k.byHost {
		k.hosts.expect(len(shown.hosts))
	}
	for _, host := range shown.hosts {
		k.addAt(spot{host: host}, +1)
	}
	for _, in := range shown.domains {
		k.addAt(spot{domain: in.Key}, in.Value)
	}
	if len(c.moved.others) > 0 {
		c.countPods(k, slices.Values(shown.pending))
	}
	c.work = work + replicas.Count*nodeWork
}

// shownCounts are where the view shows a template's pods. Hosts has one for each pod.
type shownCounts struct {
	hosts   []hostID
	domains []lo.Entry[string, int]
	pending []*state.Pod
}

func (k *counter) countShown(v *view.Reading, template *state.Template) (shown shownCounts) {
	domains := map[string]int{}
	for pod := range v.PodsOf(template) {
		if pod.Node == "" {
			shown.pending = append(shown.pending, pod)
			continue
		}
		switch at, counts := k.spotOn(v, pod.Node); {
		case !counts || pod.Terminating():
		case k.byHost:
			shown.hosts = append(shown.hosts, at.host)
		default:
			domains[at.domain]++
		}
	}
	shown.domains = lo.Entries(domains)
	return shown
}

// nodesVersion changes with whatever the counter reads of the nodes.
func (k *counter) nodesVersion(v *view.Reading) uint64 {
	if k.filter != nil && k.filter.taints {
		return v.Revision(karpenter.KindNode)
	}
	version := nodeLabelsOf(v, k.key).digest
	if k.filter != nil && k.filter.affinity {
		for _, term := range k.filter.data.Terms {
			for _, wanted := range term {
				version += nodeLabelsOf(v, wanted.Key).digest
			}
		}
	}
	return version
}

func (c *Cluster) countPods(k *counter, pods iter.Seq[*state.Pod]) {
	for pod := range pods {
		c.work += nodeWork
		var (
			at     spot
			counts bool
		)
		switch now := c.moved.of(pod); {
		case pod.Terminating():
		case now != nil && now.node != nil:
			at, counts = k.spotOf(now.node)
		case now == nil && pod.Node != "":
			at, counts = k.spotOn(c.view, pod.Node)
		}
		if counts {
			k.addAt(at, +1)
		}
	}
}

// findDomains takes every usable pool's, also of pools that the pod could not run on, as Karpenter does.
func (c *Cluster) findDomains(k *counter, tolerating *PodData) {
	known := domainsOf(c.view, k.key)
	k.partial = k.partial || known.partial
	k.domains = make([]domain, 0, len(known.all))
	for _, d := range known.all {
		offered := slices.ContainsFunc(d.pools, func(taints []corev1.Taint) bool { return tolerating == nil || tolerating.Tolerates(taints, false) })
		if offered || len(d.nodes) > 0 {
			k.domains = append(k.domains, domain{name: d.name, nodes: d.nodes, offered: offered})
		}
	}
	c.work += len(k.domains)
}

// recorded is one change to a count, kept so that a solve can take it back.
type recorded struct {
	counter *counter
	at      spot
	more    int
}

// count is for a pod that has come to a node for good, or with -1 has left it.
func (t *templateInfo) count(n *ExistingNode, more int) {
	record(t.counters, n, more, nil)
	record(t.forScores, n, more, nil)
}

func record(counters []*counter, n *ExistingNode, more int, journal *[]recorded) {
	for _, k := range counters {
		if k.idle && journal != nil {
			continue
		}
		at, counts := k.spotOf(n)
		if !counts {
			continue
		}
		if k.addAt(at, more); journal != nil {
			*journal = append(*journal, recorded{k, at, more})
		}
	}
}

// recordClaim counts a pod on a claim whose domain may be open yet. Karpenter then takes it to be in
// none for a spread or an affinity, and in all for an anti-affinity.
func (t *templateInfo) recordClaim(n *NodeClaim, journal *[]recorded) {
	count := func(k *counter, at spot) {
		k.addAt(at, +1)
		*journal = append(*journal, recorded{k, at, +1})
	}
	for _, k := range t.counters {
		switch {
		case k.idle:
		case k.byHost:
			count(k, spot{host: n.id})
		default:
			if names, _ := n.Requirements.Get(k.canonical).Values(); (len(names) <= 1 || k.apart) && k.filter.takesClaim(n) {
				for _, name := range names {
					count(k, spot{domain: name})
				}
			}
		}
	}
}

// introduce makes pods that the view lacks known to the counts.
func (c *Cluster) introduce(pods []*state.Pod) {
	t := &c.topology
	if t.added == nil {
		t.added = map[*state.Template][]*state.Pod{}
	}
	for _, pod := range pods {
		if t.added[pod.Template] == nil {
			t.addedTemplates = append(t.addedTemplates, pod.Template)
			t.ofAdded.add(c.view, pod.Template)
			for _, k := range t.bySelector {
				if k.peers.include(pod.Template) {
					c.include(k, pod.Template)
				}
			}
		}
		t.added[pod.Template] = append(t.added[pod.Template], pod)
	}
}
