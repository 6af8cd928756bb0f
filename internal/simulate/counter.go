package simulate

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
)

// counter has the number of some pods in each domain of one label.
type counter struct {
	// byHost counts in hosts. Otherwise domains are in order of name.
	byHost bool
	// partial is set when there may be more domains or pods.
	partial bool
	// apart is set for an anti-affinity.
	apart bool
	// exists is set when there is such a pod, on a node or not.
	exists bool
	// scores is set on one that only kube-scheduler reads.
	scores bool
	// idle is set while no solve reads it, which then need not keep it up.
	idle    bool
	domains []domain
	total   int
	// key is as written, and canonical its stable name.
	key, canonical string
	// filter says which nodes count for a spread; nil for all.
	filter *nodeFilter
	// meets is the filter's test of labels, if it has one.
	meets *labelTest
	hosts hostCounts

	id    int
	peers peers
}

type domain struct {
	name  string
	count int
	// offered is set when a pool could launch there.
	offered bool
	// narrowed is set once nodes has lost some that cannot count.
	narrowed bool
	// nodes are the view's there. witness is one that counts, and searched is one more than how many had launched when none did.
	nodes    []*state.Node
	witness  *state.Node
	searched int
}

// allDomains yields them to be changed.
func (k *counter) allDomains(yield func(*domain) bool) {
	for at := range k.domains {
		if !yield(&k.domains[at]) {
			return
		}
	}
}

// spot is where a pod counts: on a host, or else in a domain.
type spot struct {
	host   hostID
	domain string
}

func (k *counter) find(name string) (int, bool) {
	// Among a region's zones, testing for equality is quicker than ordering.
	const few = 8
	for at := range min(len(k.domains), few) {
		if k.domains[at].name == name {
			return at, true
		}
	}
	return slices.BinarySearchFunc(k.domains, name, func(d domain, name string) int { return strings.Compare(d.name, name) })
}

func (k *counter) domain(name string) *domain {
	at, found := k.find(name)
	if !found {
		k.domains = slices.Insert(k.domains, at, domain{name: name})
	}
	return &k.domains[at]
}

func (k *counter) countIn(domain string) int {
	if at, found := k.find(domain); found {
		return k.domains[at].count
	}
	return 0
}

// spotOf is where a pod on a node counts, and false if it does not.
func (k *counter) spotOf(n *ExistingNode) (spot, bool) {
	if k.byHost {
		return spot{host: lo.Ternary(n.gone, noHost, n.id)}, true
	}
	name, labelled := n.domain(k.key)
	return spot{domain: name}, labelled && k.filter.takesTaints(n.taints) && (k.meets == nil || k.meets.metBy(n))
}

// spotOn is [counter.spotOf] for a pod that is where the view shows it.
func (k *counter) spotOn(v *view.Reading, name string) (spot, bool) {
	if k.byHost {
		return spot{host: hostIDOf(name)}, true
	}
	node := v.Node(name)
	if node == nil {
		return spot{}, false
	}
	domain, labelled := node.Labels[k.key]
	return spot{domain: domain}, labelled && k.filter.takes(node.Labels, node.Taints)
}

func (k *counter) addAt(at spot, more int) {
	if k.total += more; !k.byHost {
		k.domain(at.domain).count += more
	} else {
		k.hosts.add(at.host, more)
	}
}
