package simulate

import (
	"math"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// softSpread is a spread that only scores.
type softSpread struct {
	*counter
	maxSkew int32
	// weight is for the nodes that are being scored.
	weight float64
}

// defaultSpreads are what kube-scheduler gives the replicas of a workload that has no spread of its own.
var defaultSpreads = []corev1.TopologySpreadConstraint{{TopologyKey: corev1.LabelHostname, MaxSkew: 3}, {TopologyKey: corev1.LabelTopologyZone, MaxSkew: 5}}

var replicatedKinds = []string{"Deployment", "Rollout", "ReplicaSet", "StatefulSet", "ReplicationController"}

// softSpreadsOf also reports whether they are the pod's own.
func (c *Cluster) softSpreadsOf(p *PodInfo) (_ []softSpread, own bool) {
	entry := c.ownEntry(p)
	if entry.scored {
		return entry.softSpreads, entry.ownSpreads
	}
	entry.scored, entry.ownSpreads = true, len(p.TopologySpread) > 0
	if !entry.ownSpreads && slices.Contains(replicatedKinds, p.Workload.Kind) {
		entry.softSpreads = c.defaultSpreadsOf(p)
	}
	for _, r := range p.rules {
		if r.kind == Spread && r.until != required {
			entry.softSpreads = append(entry.softSpreads, softSpread{counter: r.counter, maxSkew: r.spread.MaxSkew})
		}
	}
	return entry.softSpreads, entry.ownSpreads
}

func (c *Cluster) defaultSpreadsOf(p *PodInfo) (spreads []softSpread) {
	for _, spread := range defaultSpreads {
		key := counterKey{topologyKey: spread.TopologyKey, peers: p.Template.Ref(), scores: true}
		k := c.topology.counters[key]
		if k == nil {
			templates := lo.Map(c.view.TemplatesOf(p.Namespace, p.Workload.Name), func(r state.Replicas, _ int) *state.Template { return r.Template })
			templates = append(templates, lo.Filter(c.topology.addedTemplates, func(t *state.Template, _ int) bool { return t.Namespace == p.Namespace && t.Workload == p.Workload })...)
			k = c.newCounter(&counter{key: spread.TopologyKey, scores: true}, nil, templates)
			c.topology.counters[key] = k
		}
		spreads = append(spreads, softSpread{counter: k, maxSkew: spread.MaxSkew})
	}
	return spreads
}

// addSpreadScores gives nothing to a node that lacks the label of one of the pod's own spreads.
func (c *Cluster) addSpreadScores(scores []float64, nodes []*ExistingNode, p *PodInfo) {
	spreads, own := c.softSpreadsOf(p)
	if len(spreads) == 0 {
		return
	}
	penalty := func(n *ExistingNode) float64 { return spreadPenalty(spreads, n) }
	unlabelled := func(n *ExistingNode) bool {
		return own && slices.ContainsFunc(spreads, func(s softSpread) bool { return !s.labels(n) })
	}
	if !slices.ContainsFunc(nodes, unlabelled) {
		weighSpreads(spreads, nodes)
		addScores(scores, nodes, spreadWeight, fewerThanOthersIsBetter, penalty)
		return
	}
	labelled := slices.DeleteFunc(slices.Clone(nodes), unlabelled)
	weighSpreads(spreads, labelled)
	raw := lo.Map(labelled, func(n *ExistingNode, _ int) float64 { return penalty(n) })
	least, most := lo.Min(raw), lo.Max(raw)
	for i, n := range nodes {
		if !unlabelled(n) {
			scores[i] += spreadWeight * lo.Ternary(least == most, 100, math.Floor(100*fewerThanOthersIsBetter(penalty(n), least, most)))
		}
	}
}

func (s softSpread) labels(n *ExistingNode) bool {
	if s.byHost {
		return true
	}
	_, labelled := n.domain(s.key)
	return labelled
}

// weighSpreads lets a spread count for more, the more domains the nodes are in.
func weighSpreads(spreads []softSpread, nodes []*ExistingNode) {
	for i, s := range spreads {
		count := len(nodes)
		if !s.byHost {
			domains := make([]string, 0, nodesToScore)
			for _, n := range nodes {
				if name, _ := n.domain(s.key); !slices.Contains(domains, name) {
					domains = append(domains, name)
				}
			}
			count = len(domains)
		}
		spreads[i].weight = math.Log(float64(count + 2))
	}
}

func spreadPenalty(spreads []softSpread, n *ExistingNode) (sum float64) {
	for _, s := range spreads {
		if s.labels(n) {
			sum += float64(s.countOn(n))*s.weight + float64(s.maxSkew-1)
		}
	}
	return math.Round(sum)
}
