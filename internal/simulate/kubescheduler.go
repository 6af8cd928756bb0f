package simulate

import (
	"math"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// Karpenter only launches nodes. Where a pod lands is up to kube-scheduler, which prefers the emptiest
// node, and that decides what there is to consolidate next. This follows its default profile in 1.34,
// but for image locality and the wishes that the pods on a node have about the new one.

// nodesToScore is the fewest feasible nodes at which kube-scheduler stops looking. Above 200 nodes it looks at more.
const nodesToScore = 100

// In a cluster of more than largeCluster nodes it scores a sample anyway, and a smaller one stands in for that.
const (
	largeCluster  = 300
	nodesToSample = 24
)

// The weights of its scores, each of which runs from 0 to 100.
const (
	taintWeight        = 3
	nodeAffinityWeight = 2
	spreadWeight       = 2
	podAffinityWeight  = 2
)

// schedulerPick returns the node that kube-scheduler binds a pod to; nil if none is feasible.
func (c *Cluster) schedulerPick(p *PodInfo) *ExistingNode {
	nodes := c.feasibleNodes(p)
	if len(nodes) <= 1 {
		return lo.FirstOrEmpty(nodes)
	}
	c.work += len(nodes) * nodeWork
	var space [nodesToScore]float64
	scores := space[:len(nodes)]
	for i, n := range nodes {
		scores[i] = resourceScore(n, p)
	}
	addScores(scores, nodes, taintWeight, fewerIsBetter, func(n *ExistingNode) float64 {
		return float64(lo.CountBy(n.taints, func(taint corev1.Taint) bool { return !p.toleratesTaint(&taint, false) }))
	})
	if len(p.preferences) > 0 {
		addScores(scores, nodes, nodeAffinityWeight, moreIsBetter, func(n *ExistingNode) (sum float64) {
			for _, preference := range p.preferences {
				sum += lo.Ternary(preference.wanted.MetBy(n.labels), float64(preference.weight), 0)
			}
			return sum
		})
	}
	c.addSpreadScores(scores, nodes, p)
	addScores(scores, nodes, podAffinityWeight, moreThanOthersIsBetter, func(n *ExistingNode) (sum float64) {
		for _, r := range p.rules {
			sum += float64(r.weight) * lo.Ternary(r.kind == Affinity, 1.0, -1.0) * float64(r.countOn(n))
		}
		return sum
	})
	return nodes[slices.Index(scores, slices.Max(scores))]
}

func (k *counter) countOn(n *ExistingNode) int {
	if k.byHost {
		return k.hosts.on(n.id)
	}
	name, _ := n.domain(k.key)
	return k.countIn(name)
}

// feasibleNodes starts each walk at another node, which stands for the scheduler's random choice among equals.
// Its result lasts until the next call.
func (c *Cluster) feasibleNodes(p *PodInfo) (nodes []*ExistingNode) {
	if p.volumes.Fault != nil && p.Node == "" || p.usesDRA {
		return nil
	}
	if c.nextToScore += nodesToScore + 1; c.noRoomFor(p.shape) {
		p.noRoomAt = len(c.launched) + 1
		return nil
	}
	groups, anyRoom := c.groupsFor(p.shape), false
	c.takeCounts(p.rules, lo.Ternary(len(p.terms) == 1, p.terms[0], nil), true)
	for _, r := range p.rules {
		if r.kind == Spread && r.byHost && r.until == required {
			r.least = c.hostFloor(r, p.shape)
		}
	}
	test := p.ofTerms
	nodes = c.feasibleSpace[:0:lo.Ternary(c.size > largeCluster, nodesToSample, nodesToScore)]
	for i := 0; i < len(groups) && len(nodes) < cap(nodes); i++ {
		var hasRoom bool
		nodes, hasRoom = c.fillWithFeasible(nodes, groups[(i+c.nextToScore)%len(groups)], p, test)
		anyRoom = anyRoom || hasRoom
	}
	p.noRoomAt = lo.Ternary(anyRoom, 0, len(c.launched)+1)
	return nodes
}

// fillWithFeasible appends a group's feasible nodes up to the list's capacity, and reports whether any node had the room.
func (c *Cluster) fillWithFeasible(nodes []*ExistingNode, g *nodeGroup, p *PodInfo, test *labelTest) (_ []*ExistingNode, hasRoom bool) {
	start, wanted := c.nextToScore%max(len(g.rooms), 1), p.Load.room()
	var labels groupTest
	for _, span := range [][2]int{{start, len(g.rooms)}, {0, start}} {
		for at := g.nextRoom(span[0], span[1], wanted, &c.work); at < span[1]; at = g.nextRoom(at+1, span[1], wanted, &c.work) {
			if !hasRoom {
				labels, hasRoom = test.of(g), true
			}
			if c.work += nodeWork; !labels.metAt(at) {
				continue
			}
			if feasible, broken := c.feasible(c.nodeAt(g, at), p); broken != nil {
				at = min(g.lastAlike(at, broken.key), span[1]-1)
			} else if feasible {
				nodes = append(nodes, g.nodes[at])
			}
			if len(nodes) == cap(nodes) {
				return nodes, true
			}
		}
	}
	return nodes, hasRoom
}

// noRoomFor spares a pod that stays pending a walk over every pool. No node gains room, so only those that have
// launched since can have any. It is false where those are more than the groups, which are then quicker to ask.
func (c *Cluster) noRoomFor(s *shape) bool {
	if s.noRoomAt == 0 {
		return false
	}
	since, wanted := c.launched[s.noRoomAt-1:], s.Load.room()
	return len(since) <= len(s.choice.groups) && !slices.ContainsFunc(since, func(n *ExistingNode) bool { return n.group.rooms[n.at].holds(wanted) })
}

// feasible is for a node with the labels that the pod and its volumes' zones ask for. It returns the rule between pods that is in the way, if one is.
func (c *Cluster) feasible(n *ExistingNode, p *PodInfo) (_ bool, broken *rule) {
	if !n.initialized || !n.holds(&p.Load) || !p.tolerates(n.taints, true) || p.volumes.Local != nil && !p.volumes.Local.Node.MetBy(n.labels) {
		return false, nil
	}
	for _, r := range p.rules {
		if r.until == required && !r.allowsNode(n, true) {
			return false, r
		}
	}
	return c.canAttach(n, p), nil
}

// resourceScore adds the scores for a node that has much left, and for one whose CPU and memory are used alike.
func resourceScore(n *ExistingNode, p *PodInfo) float64 {
	taken := func(r int) int64 { return n.used.Amounts[r] + p.Load.Amounts[r] }
	share := func(r int, more int64) float64 {
		return min(float64(taken(r)+more)/float64(max(n.allocatable.Amounts[r], 1)), 1)
	}
	unrequested := unrequestedBeside(n, p)
	left := math.Floor((math.Floor(100*(1-share(catalog.CPU, unrequested.cpu))) + math.Floor(100*(1-share(catalog.Memory, unrequested.memory)))) / 2)
	if p.Load.Amounts[catalog.CPU] == 0 && p.Load.Amounts[catalog.Memory] == 0 {
		return left // such a pod changes no balance
	}
	return left + math.Floor(100*(1-math.Abs(share(catalog.CPU, 0)-share(catalog.Memory, 0))/2))
}

// defaultRequests stand in for missing ones in the score for what a node has left, so that such pods do not all land on one.
var defaultRequests = room{cpu: 100, memory: 200 << 20}

// unrequestedBeside sums those defaults over a node's pods and one more. It spares the walk for a pod that has both requests.
func unrequestedBeside(n *ExistingNode, p *PodInfo) (sum room) {
	add := func(pod *state.Pod) {
		sum.cpu += lo.Ternary(pod.CPU == 0, defaultRequests.cpu, 0)
		sum.memory += lo.Ternary(pod.Memory == 0, defaultRequests.memory, 0)
	}
	if p.size.cpu == 0 || p.size.memory == 0 {
		add(p.Pod)
		for _, pod := range n.pods {
			add(pod)
		}
	}
	return sum
}

// A scale turns a raw score into one from 0 to 1, given the least and the most among the nodes.
type scale func(raw, least, most float64) float64

func moreIsBetter(raw, _, most float64) float64                { return raw / most }
func fewerIsBetter(raw, _, most float64) float64               { return 1 - raw/most }
func moreThanOthersIsBetter(raw, least, most float64) float64  { return (raw - least) / (most - least) }
func fewerThanOthersIsBetter(raw, least, most float64) float64 { return (most + least - raw) / most }

func addScores(scores []float64, nodes []*ExistingNode, weight float64, normalize scale, score func(*ExistingNode) float64) {
	var raw [nodesToScore]float64
	for i, n := range nodes {
		raw[i] = score(n)
	}
	least, most := slices.Min(raw[:len(nodes)]), slices.Max(raw[:len(nodes)])
	if least == most {
		return
	}
	for i := range nodes {
		scores[i] += weight * math.Floor(100*normalize(raw[i], least, most))
	}
}
