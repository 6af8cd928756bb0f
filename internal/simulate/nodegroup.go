package simulate

import (
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// nodeList is the nodes of one pool, or of none, in the order in which Karpenter tries them. It is
// immutable, and outlasts the changes to all other pools.
type nodeList struct {
	hosts []state.StateNode
	names []string
	roomIndex
	// starting is the place of the first node that is not initialized, and leaving has those of the nodes that are going.
	starting int
	leaving  []int
	variety  *variety
	// measured are filled on first use, and outlast the changes to other nodes.
	measured []atomic.Pointer[measurement]
}

// nodeGroup is a list with a cluster's changes to it.
type nodeGroup struct {
	nodeList
	// pool is a place in the cluster's pools, or -1.
	pool     int
	nodes    []*ExistingNode
	settling groupCandidates
	// launched is set on a group of nodes that the simulation made.
	launched bool
}

func newNodeList(hosts []state.StateNode, r release.Release, earlier *nodeList) *nodeList {
	// Karpenter waits for a claim that has not launched, and so never counts it as a node.
	hosts = lo.Filter(hosts, func(host state.StateNode, _ int) bool { return host.Node != nil || host.Claim.ProviderID != "" })
	slices.SortFunc(hosts, compareHosts)
	l := &nodeList{hosts: hosts, names: make([]string, len(hosts)), roomIndex: roomIndex{rooms: make([]room, len(hosts))}, measured: make([]atomic.Pointer[measurement], len(hosts))}
	for at, host := range l.hosts {
		if l.names[at] = host.Name(); initialized(host) {
			l.starting, l.rooms[at] = at+1, room{host.Node.CPU - host.Load.CPU, host.Node.Memory - host.Load.Memory}
		} else {
			l.rooms[at] = room{catalog.Plenty, catalog.Plenty}
		}
		if leaving(host, r) {
			l.rooms[at], l.leaving = closed, append(l.leaving, at)
		}
	}
	if earlier != nil {
		l.takeMeasurements(earlier)
	}
	if earlier != nil && slices.EqualFunc(earlier.hosts, l.hosts, sameLabels) {
		l.variety = earlier.variety
	} else {
		l.variety = newVariety(l.hosts)
	}
	return l
}

func (l *nodeList) takeMeasurements(earlier *nodeList) {
	from := 0
	for at, host := range l.hosts {
		for from < len(earlier.hosts) && earlier.hosts[from] != host && compareHosts(earlier.hosts[from], host) <= 0 {
			from++
		}
		if from < len(earlier.hosts) && earlier.hosts[from] == host {
			l.measured[at].Store(earlier.measured[from].Load())
			from++
		}
	}
}

func compareHosts(a, b state.StateNode) int {
	if initialized(a) != initialized(b) {
		return lo.Ternary(initialized(a), -1, 1)
	}
	return strings.Compare(a.Name(), b.Name())
}

func sameLabels(a, b state.StateNode) bool {
	return a.Node == b.Node && (a.Claim == b.Claim || initialized(a))
}

func listsOf(v *view.Reading) []*nodeList {
	type all struct{}
	type key state.PoolLabel
	type version struct {
		group   state.Group
		release release.Release
	}
	return view.Once(v, all{}, func() (lists []*nodeList) {
		for _, group := range v.Groups() {
			lists = append(lists, state.Revise(v.Cluster, key(group.Label), version{group, v.Release()}, func(earlier *nodeList) *nodeList {
				return newNodeList(v.StateNodesIn(group), v.Release(), earlier)
			}))
		}
		var others []state.StateNode
		for _, node := range v.NodesOfNoPool() {
			if !node.Initialized { // else it has a claim of no pool, and so a group
				others = append(others, state.StateNode{Node: node, Load: v.Load(node.Name)})
			}
		}
		return append(lists, state.Revise(v.Cluster, all{}, v.Revision(karpenter.KindNode, karpenter.KindPod), func(earlier *nodeList) *nodeList {
			return newNodeList(others, v.Release(), earlier)
		}))
	})
}

func (c *Cluster) nodeGroups() []*nodeGroup {
	if c.groups != nil {
		return c.groups
	}
	places := make(map[state.PoolLabel]int, len(c.pools.pools))
	for at, pool := range c.pools.pools {
		places[state.LabelOf(pool)] = at + 1
	}
	for _, list := range listsOf(c.view) {
		g := &nodeGroup{nodeList: *list, pool: -1}
		if len(g.hosts) > 0 && g.hosts[0].Claim != nil {
			g.pool = places[g.hosts[0].PoolLabel()] - 1
		}
		c.groups, c.size = append(c.groups, g), c.size+len(g.hosts)
	}
	return c.groups
}

func (c *Cluster) nodeAt(g *nodeGroup, at int) *ExistingNode {
	if g.nodes == nil {
		g.nodes = make([]*ExistingNode, len(g.hosts))
	}
	if g.nodes[at] == nil {
		if g.nodes[at] = c.newExistingNode(g, at); g.nodes[at].full() {
			g.setRoom(at, closed)
		}
	}
	return g.nodes[at]
}

// makeAllNodes has them lie in the order in which the schedulers walk them.
func (c *Cluster) makeAllNodes() {
	c.nodeGroups()
	c.nodeSpace.expect(c.size - c.nodeSpace.made)
	for range c.Nodes() { //nolint:revive // Yielding a node makes it.
	}
}

// Nodes yields every node that has not been removed. It stops when the caller has gone.
func (c *Cluster) Nodes() iter.Seq[*ExistingNode] {
	return func(yield func(*ExistingNode) bool) {
		for _, g := range c.nodeGroups() {
			for at := range g.hosts {
				if n := c.nodeAt(g, at); c.abandoned() || !n.gone && !yield(n) {
					return
				}
			}
		}
	}
}

// NodeFor returns the node of one of the view's hosts; nil for a claim that has not launched.
func (c *Cluster) NodeFor(host state.StateNode) *ExistingNode {
	groups := c.nodeGroups()
	at := len(listsOf(c.view)) - 1
	if host.Claim != nil {
		at = groupPlaces(c.view)[host.PoolLabel()]
	}
	if place, found := findHost(groups[at].hosts, host, compareHosts); found {
		return c.nodeAt(groups[at], place)
	}
	return nil
}

func groupPlaces(v *view.Reading) map[state.PoolLabel]int {
	type key struct{}
	return view.Once(v, key{}, func() map[state.PoolLabel]int {
		places := map[state.PoolLabel]int{}
		for at, group := range v.Groups() {
			places[group.Label] = at
		}
		return places
	})
}

// Node returns the view's node of a name; nil if there is none that Karpenter would use.
func (c *Cluster) Node(name string) *ExistingNode {
	if hosts := c.view.StateNodesOn(name); len(hosts) > 0 {
		return c.NodeFor(hosts[0])
	}
	if node := c.view.Node(name); node != nil {
		return c.NodeFor(state.StateNode{Node: node})
	}
	return nil
}

// rank sorts the nodes of the view that are initialized, then those that the simulation launched, then those that are starting.
func (g *nodeGroup) rank(at int) int {
	switch {
	case g.launched:
		return 1
	case at >= g.starting:
		return 2
	}
	return 0
}

func (g *nodeGroup) labelsAt(at int) map[string]string {
	if g.launched {
		return g.nodes[at].labels
	}
	return g.variety.labels[at]
}

// lastAlike returns the last place of the run of nodes, from one on, that have the same value of a label.
// Nodes are named by their address, so those of one zone lie side by side.
func (g *nodeGroup) lastAlike(at int, key string) int {
	if g.launched || key == corev1.LabelHostname {
		return at
	}
	return int(g.variety.runsOf(key)[at])
}
