package simulate

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// domains are the values of a topology key that Karpenter knows of.
type domains struct {
	// all are in order of name.
	all []knownDomain
	// partial is set when a pool may offer more.
	partial bool
}

type knownDomain struct {
	name  string
	nodes []*state.Node
	// pools has the taints of each pool that offers it.
	pools [][]corev1.Taint
}

func domainsOf(v *view.Reading, key string) domains {
	type byKey string
	type version struct {
		templates *templateSet
		nodes     *nodeLabels
		usable    string
	}
	return view.Once(v, byKey(key), func() domains {
		set, nodes := poolsOf(v), nodeLabelsOf(v, key)
		usable := lo.Map(set.all, func(t *NodeClaimTemplate, i int) byte {
			return lo.Ternary[byte](t.Pool.Static() || t.Pool.Terminating() || !Ready(v, set.pools[i]), 0, 1)
		})
		return state.Remember(v.Cluster, byKey(key), version{set.templateSet, nodes, string(usable)}, func() domains {
			return newDomains(key, nodes, lo.Filter(set.all, func(_ *NodeClaimTemplate, i int) bool { return usable[i] == 1 }))
		})
	})
}

func newDomains(key string, nodes *nodeLabels, templates []*NodeClaimTemplate) (known domains) {
	byName := map[string]knownDomain{}
	for name, nodes := range nodes.byDomain {
		byName[name] = knownDomain{name: name, nodes: *nodes}
	}
	for _, t := range templates {
		offered := t.domainsOffered(key)
		known.partial = known.partial || offered.partial
		for _, name := range offered.names {
			byName[name] = knownDomain{name, byName[name].nodes, append(byName[name].pools, t.Pool.Template.Taints)}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		known.all = append(known.all, byName[name])
	}
	return known
}

type offeredDomains struct {
	names   []string
	partial bool
}

func (t *NodeClaimTemplate) domainsOffered(key string) offeredDomains {
	kept, _ := t.domains.Load(key)
	offered, found := kept.(offeredDomains)
	if found {
		return offered
	}
	declared := t.Declared.Get(key)
	values, known := declared.Values()
	if !known {
		values, known = t.valuesOf(key, &t.Catalog.All)
	}
	offered.partial = !known && key != t.Pool.Label()
	offered.names = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !declared.Allows(value) })
	t.domains.Store(key, offered)
	return offered
}

// nodeLabels is one label of every node.
type nodeLabels struct {
	rows []nodeLabel
	// byDomain leaves out the nodes that are being deleted.
	byDomain map[string]*[]*state.Node
	// digest outlasts the changes to the nodes' other labels, taints and conditions.
	digest uint64
}

type nodeLabel struct {
	node *state.Node
	// domain is the value under the key as written.
	domain   string
	inDomain bool
	digest   uint64
}

func nodeLabelsOf(v *view.Reading, key string) *nodeLabels {
	type label struct{ key string }
	return view.Once(v, label{key}, func() *nodeLabels {
		return state.Revise(v.Cluster, label{key}, v.Revision(karpenter.KindNode), func(earlier *nodeLabels) *nodeLabels {
			return newNodeLabels(v.Nodes(), key, lo.FromPtr(earlier).rows)
		})
	})
}

// newNodeLabels reads only the nodes that have changed. Both lists are in order of name.
func newNodeLabels(nodes []*state.Node, key string, earlier []nodeLabel) *nodeLabels {
	all := &nodeLabels{rows: make([]nodeLabel, len(nodes)), byDomain: map[string]*[]*state.Node{}}
	for i, node := range nodes {
		for len(earlier) > 0 && earlier[0].node != node && earlier[0].node.Name <= node.Name {
			earlier = earlier[1:]
		}
		row := &all.rows[i]
		if len(earlier) > 0 && earlier[0].node == node {
			*row, earlier = earlier[0], earlier[1:]
		} else {
			*row = readLabel(node, key)
		}
		if all.digest += row.digest; !row.inDomain {
			continue
		}
		in := all.byDomain[row.domain]
		if in == nil {
			in = new([]*state.Node)
			all.byDomain[row.domain] = in
		}
		*in = append(*in, node)
	}
	return all
}

func readLabel(node *state.Node, key string) nodeLabel {
	facts := struct {
		node, key       string
		written, stable labelValue
	}{node: node.Name, key: key}
	facts.written.value, facts.written.present = node.Labels[key]
	facts.stable.value, facts.stable.present = requirement.Label(node.Labels, key)
	return nodeLabel{node, facts.written.value, facts.written.present && node.Deleted.IsZero(), maphash.Comparable(seed, facts)}
}
