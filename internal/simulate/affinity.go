package simulate

import (
	"slices"
	"strings"

	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// starts reports a pod that is the first of those that keep together, and so may go anywhere.
func (r *rule) starts(pod requirement.Constraint) bool {
	return r.self && !slices.ContainsFunc(r.domains, func(d domain) bool { return d.count > 0 && pod.Allows(d.name) })
}

func (c *Cluster) affinityDomains(r *rule, pod, node requirement.Constraint) (names []string, pickOne bool) {
	if r.starts(pod) {
		return c.domainsWhere(r, node, func(*domain) bool { return true }), true
	}
	return c.domainsWhere(r, node, func(d *domain) bool { return d.count > 0 }), false
}

// antiAffinity is one required term, with every template that has it. It keeps the pods that it
// selects away from those templates' pods, whether or not they have a rule of their own.
type antiAffinity struct {
	*podRule
	peers  peers
	key    string
	owners []*state.Template
}

// antiAffinities finds terms by a label that the pods which they select must have.
type antiAffinities struct {
	byKey   map[string]*antiAffinity
	byLabel map[[2]string][]*antiAffinity
	// namespaces are those that a term selects pods in, unless one does everywhere.
	namespaces map[string]bool
	everywhere bool
}

func (index *antiAffinities) add(v *view.Reading, owner *state.Template) {
	if index.byKey == nil {
		index.byKey, index.byLabel, index.namespaces = map[string]*antiAffinity{}, map[[2]string][]*antiAffinity{}, map[string]bool{}
	}
	d := PodDataOf(v, owner.Needs)
	for i := range d.rules {
		r := &d.rules[i]
		if r.kind != AntiAffinity || r.until != required || r.term.LabelSelector == nil {
			continue
		}
		selected := peersOf(v, owner, r)
		key := r.term.TopologyKey + "\x00" + selected.key
		term := index.byKey[key]
		if term == nil {
			term = &antiAffinity{podRule: r, peers: selected, key: key}
			index.byKey[key], index.everywhere = term, index.everywhere || selected.namespaces == nil
			for _, namespace := range selected.namespaces {
				index.namespaces[namespace] = true
			}
			label, values := state.NeededLabel(selected.selector)
			for _, value := range values {
				index.byLabel[[2]string{label, value}] = append(index.byLabel[[2]string{label, value}], term)
			}
		}
		term.owners = append(term.owners, owner)
	}
}

func (index *antiAffinities) reach(namespace string) bool {
	return index.everywhere || index.namespaces[namespace]
}

func (index *antiAffinities) against(template *state.Template) (terms []*antiAffinity) {
	if !index.reach(template.Namespace) {
		return nil
	}
	terms = slices.Clone(index.byLabel[[2]string{}])
	for key, value := range template.Labels {
		terms = append(terms, index.byLabel[[2]string{key, value}]...)
	}
	terms = slices.DeleteFunc(terms, func(term *antiAffinity) bool { return !term.peers.include(template) })
	slices.SortFunc(terms, func(a, b *antiAffinity) int { return strings.Compare(a.key, b.key) })
	return terms
}

func (c *Cluster) viewsAntiAffinities() *antiAffinities {
	if c.topology.ofView == nil {
		type key struct{}
		type version struct {
			revision   uint64
			namespaces string
		}
		v := c.view
		current := version{revision: v.Revision(state.AntiAffinities, karpenter.KindNamespace)}
		if v.Unread(karpenter.KindNamespace) {
			current.namespaces = strings.Join(namespacesWithPods(v), " ")
		}
		c.topology.ofView = view.Remember(v, key{}, current, func() *antiAffinities {
			index := &antiAffinities{}
			for _, owner := range v.AntiAffine() {
				index.add(v, owner)
			}
			return index
		})
	}
	return c.topology.ofView
}
