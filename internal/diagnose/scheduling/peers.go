package scheduling

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// peers selects pods.
type peers struct {
	namespaces []string
	selector   *metav1.LabelSelector
	// guessed is set when labels of namespaces choose them, and were not read.
	guessed bool
	// except names a workload whose pods are not counted.
	except string
}

func peersOf(v *diagnose.View, pod *state.Template, term corev1.PodAffinityTerm) peers {
	p, selector := peers{namespaces: slices.Clip(term.Namespaces), selector: term.LabelSelector}, term.NamespaceSelector
	consider := func(name string, labels map[string]string) {
		if selects(selector, labels) && !slices.Contains(p.namespaces, name) {
			p.namespaces = append(p.namespaces, name)
		}
	}
	switch {
	case selector == nil && len(p.namespaces) == 0:
		p.namespaces = []string{pod.Namespace}
	case selector == nil:
	case selector.Size() > 0 && v.Read(karpenter.KindNamespace):
		for _, namespace := range v.Namespaces() {
			consider(namespace.Name, namespace.Labels)
		}
	default: // An empty selector takes every namespace, and each has its name as a label.
		p.guessed = selector.Size() > 0
		for _, name := range append(namespacesWithPods(v), pod.Namespace) {
			consider(name, map[string]string{corev1.LabelMetadataName: name})
		}
	}
	return p
}

func namespacesWithPods(v *diagnose.View) []string {
	type all struct{}
	return state.Remember(v.Cluster, all{}, v.Revision(state.TemplateSet), func() []string {
		return slices.Clip(lo.Uniq(lo.Map(v.Templates(""), func(r state.Replicas, _ int) string { return r.Namespace })))
	})
}

// selects compiles only expressions, since compiling validates every key by regular expression.
func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	if selector == nil {
		return false
	}
	for key, value := range selector.MatchLabels {
		if has, found := set[key]; !found || has != value {
			return false
		}
	}
	if len(selector.MatchExpressions) == 0 {
		return true
	}
	compiled, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: selector.MatchExpressions})
	return err == nil && compiled.Matches(labels.Set(set))
}

func (p peers) include(pod *state.Template) bool {
	return slices.Contains(p.namespaces, pod.Namespace) && selects(p.selector, pod.Labels)
}

// templates returns the peers' templates.
func (p peers) templates(v *diagnose.View) (found []*state.Template) {
	for _, namespace := range p.namespaces {
		for _, template := range v.TemplatesNear(namespace, p.selector) {
			if selects(p.selector, template.Labels) && (p.except == "" || template.Ref() != p.except) {
				found = append(found, template)
			}
		}
	}
	return found
}

// count fills in the domains that pools and nodes have, and the peers in each.
func (r *rule) count(v *diagnose.View, d *demand) {
	if r.counts != nil {
		return
	}
	r.counts = map[string]int{}
	honorsTaints := r.spread != nil && lo.FromPtr(r.spread.NodeTaintsPolicy) == corev1.NodeInclusionPolicyHonor
	honorsAffinity := r.spread != nil && lo.FromPtr(r.spread.NodeAffinityPolicy) != corev1.NodeInclusionPolicyIgnore
	counted := func(node *state.Node) bool {
		return (!honorsTaints || d.tolerates(node.Taints, false)) && (!honorsAffinity || d.selects(node.Labels))
	}
	r.partial = r.peers.guessed || !v.Read(karpenter.KindNode) || r.kind != spreadRule && !v.Read(karpenter.KindPod)
	if r.key != corev1.LabelHostname {
		known := domainsOf(v, r.key)
		r.partial = r.partial || known.partial
		for domain, pools := range known.pools {
			if !honorsTaints || slices.ContainsFunc(pools, func(pool *karpenter.Pool) bool { return d.tolerates(pool.Template.Taints, false) }) {
				r.counts[domain] = 0
			}
		}
		for domain, nodes := range known.nodes {
			if _, has := r.counts[domain]; !has && r.owner == nil && slices.ContainsFunc(nodes, counted) {
				r.counts[domain] = 0
			}
		}
	}
	r.countPeers(v, counted)
}

func (r *rule) countPeers(v *diagnose.View, counted func(*state.Node) bool) {
	templates := []*state.Template{r.owner}
	if r.owner == nil {
		templates = r.peers.templates(v)
	}
	for _, template := range templates {
		for pod := range v.PodsOf(template) {
			if pod.Node == "" {
				continue
			}
			if node := v.Node(pod.Node); node != nil && !pod.Terminating() && counted(node) {
				if domain, has := node.Labels[r.key]; has {
					r.counts[domain]++
				}
			}
		}
	}
}

// domains are the values of a topology key that Karpenter knows of, with where each comes from.
type domains struct {
	pools   map[string][]*karpenter.Pool
	nodes   map[string][]*state.Node
	partial bool
}

// domainsOf takes every usable pool's domains, also of pools that the pod could not run on, as Karpenter does.
func domainsOf(v *diagnose.View, key string) domains {
	type byKey string
	return diagnose.Once(v, byKey(key), func() domains {
		all := domains{pools: map[string][]*karpenter.Pool{}, nodes: nodesByDomain(v, key)}
		r := rosterOf(v)
		for i, l := range r.launchers {
			if l.pool.Static() || l.pool.Terminating() || len(unready(v, r.pools[i])) > 0 {
				continue
			}
			values, known := l.declared.Get(key).Values()
			if !known {
				values, known = l.valuesOf(key, &l.catalog.All)
			}
			all.partial = all.partial || !known && key != l.pool.Label()
			for _, value := range values {
				if l.declared.Get(key).Allows(value) {
					all.pools[value] = append(all.pools[value], l.pool)
				}
			}
		}
		return all
	})
}

func nodesByDomain(v *diagnose.View, key string) map[string][]*state.Node {
	type byKey string
	return state.Remember(v.Cluster, byKey(key), v.Revision(karpenter.KindNode), func() map[string][]*state.Node {
		nodes := map[string][]*state.Node{}
		for _, node := range v.Nodes() {
			if domain, has := node.Labels[key]; has && node.Deleted.IsZero() {
				nodes[domain] = append(nodes[domain], node)
			}
		}
		return nodes
	})
}
