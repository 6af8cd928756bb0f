package simulate

import (
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// ExistingNode is a node, or a launched claim, with the pods that are on it in a [Cluster].
type ExistingNode struct {
	// The fields that the schedulers read of each node that they pass come first.
	// stuck is set on a node that is not initialized, and is overdue.
	initialized, stuck, leaving, launched, gone, drifted bool
	// changed is set once its pods differ from the view's, and behind from each change until the candidate has caught up.
	changed, behind bool
	id              hostID
	taints          []corev1.Taint
	// lastDomain is the label that was last looked up.
	lastDomain struct {
		key string
		labelValue
	}
	// used includes the DaemonSets that have yet to start.
	allocatable, used Load

	group  *nodeGroup
	at     int
	labels map[string]string
	// savedIn is the last pass that had to restore it.
	savedIn int
	// kept is for the pods of nodes that are leaving, and is part of used.
	kept Load
	pods []*state.Pod
	// price, movers and candidate are nil until they are needed.
	movers    []*PodInfo
	candidate *Candidate
	price     *catalog.Price

	lastPodEvent time.Time

	// StateNode has no claim for a node that no pool made. Its load is as of the view.
	state.StateNode
	// From is the claim that the simulation launched it for, as Option. It is nil for a node of the view.
	From   *NodeClaim
	Option *Option
}

func registered(host state.StateNode) bool {
	return host.Node != nil && (host.Claim == nil || host.Node.Initialized || host.Node.Labels[karpenter.LabelRegistered] == "true" ||
		host.Claim.Conditions.Get(karpenter.ConditionRegistered).True())
}

func initialized(host state.StateNode) bool {
	return host.Claim == nil || host.Node != nil && host.Node.Initialized
}

// leaving is true from the moment Karpenter picks a node, before it is deleted.
func leaving(host state.StateNode, r release.Release) bool {
	if host.Claim == nil {
		return !host.Node.Deleted.IsZero()
	}
	if host.Terminating() || host.Claim.Conditions.Get(karpenter.ConditionDisruptionReason).True() {
		return true
	}
	return host.Node != nil && slices.ContainsFunc(host.Node.Taints, func(t corev1.Taint) bool { return t.MatchTaint(disruptionTaint(r)) })
}

func labelsOf(host state.StateNode) map[string]string {
	if registered(host) {
		return host.Node.Labels
	}
	return host.Claim.Labels
}

// allocatableOf takes what a node that is not initialized has yet to report from its claim.
func allocatableOf(host state.StateNode) corev1.ResourceList {
	switch {
	case initialized(host):
		return host.Node.Allocatable
	case host.Node == nil:
		return host.Claim.Allocatable
	}
	return lo.Assign(host.Claim.Allocatable, lo.OmitBy(host.Node.Allocatable, func(_ corev1.ResourceName, q resource.Quantity) bool { return q.IsZero() }))
}

// measurement is what follows from a host. It is immutable.
type measurement struct {
	id                   hostID
	labels               map[string]string
	zone                 labelValue
	taints               []corev1.Taint
	allocatable          Load
	pods                 podsLoad
	initialized, drifted bool
	// used also depends on the DaemonSets, as of this digest.
	daemons uint64
	used    Load
}

func newMeasurement(host state.StateNode) *measurement {
	allocatable, labels := allocatableOf(host), labelsOf(host)
	zone, inZone := labels[corev1.LabelTopologyZone]
	return &measurement{
		id: hostIDOf(host.Name()), labels: labels, zone: labelValue{zone, inZone}, taints: taintsOf(host), pods: loadOfPods(host.Load.Pods),
		initialized: initialized(host), drifted: host.Claim != nil && host.Claim.Drifted(),
		allocatable: Load{Amounts: catalog.AmountsOf(allocatable, catalog.Amounts{catalog.Pods: catalog.Plenty}), Devices: devicesIn(allocatable)},
	}
}

func (c *Cluster) newExistingNode(g *nodeGroup, at int) *ExistingNode {
	host, m := g.hosts[at], g.measured[at].Load()
	known := m != nil
	if !known {
		m = newMeasurement(host)
	}
	n := c.nodeSpace.new(ExistingNode{
		StateNode: host, id: m.id, labels: m.labels, taints: m.taints, initialized: m.initialized, drifted: m.drifted, allocatable: m.allocatable, used: m.used,
		leaving: slices.Contains(g.leaving, at), stuck: !m.initialized && Stuck(c.view, host.Claim), group: g, at: at, pods: slices.Clip(host.Load.Pods),
	})
	n.lastDomain.key, n.lastDomain.labelValue = corev1.LabelTopologyZone, m.zone
	if daemons := commonDigest(c.view); !known || m.daemons != daemons {
		n.used = n.usedBy(&m.pods, daemonsOf(c.view))
		kept := *m
		kept.daemons, kept.used = daemons, n.used
		g.measured[at].Store(&kept)
	}
	c.work += len(host.Load.Pods)
	return n
}

func (c *Cluster) measure(n *ExistingNode) {
	n.used = n.usedBy(new(loadOfPods(n.pods)), daemonsOf(c.view))
	c.work += len(n.pods)
}

// podsLoad is what a node's pods take, and those of DaemonSets among them.
type podsLoad struct {
	all     Load
	daemons catalog.Amounts
}

func loadOfPods(pods []*state.Pod) podsLoad {
	var all, daemons Load
	for _, pod := range pods {
		load := podLoad(pod)
		if all = all.plus(&load); pod.Daemon {
			daemons = daemons.plus(&load)
		}
	}
	return podsLoad{all, daemons.Amounts}
}

// usedBy adds to the pods' load what Karpenter keeps for the DaemonSets that have yet to start there.
func (n *ExistingNode) usedBy(pods *podsLoad, daemons []Daemon) Load {
	used, expected := pods.all, Load{}
	for i := range daemons {
		if daemons[i].runsOn(n) {
			expected = expected.plus(&daemons[i].Load)
		}
	}
	for r := range expected.Amounts {
		used.Amounts[r] += max(expected.Amounts[r]-pods.daemons[r], 0)
	}
	if n.launched {
		used = used.plus(&Load{Devices: expected.Devices, Ports: expected.Ports})
	}
	return used.plus(&n.kept)
}

// podLoad spares the usual pod a look at its requests.
func podLoad(pod *state.Pod) Load {
	if pod.OnlyCPUAndMemory {
		return Load{Amounts: catalog.Amounts{catalog.CPU: min(pod.CPU, catalog.Plenty), catalog.Memory: min(pod.Memory, catalog.Plenty), catalog.Pods: 1}, Ports: pod.HostPorts}
	}
	return loadOf(pod.Needs)
}

// holds reports whether a node has the resources and host ports for more.
func (n *ExistingNode) holds(more *Load) bool {
	return n.hasRoom(&n.used, more) && !more.clashes(&n.used)
}

func (n *ExistingNode) hasRoom(used, more *Load) bool {
	for r, amount := range &more.Amounts {
		if used.Amounts[r]+amount > n.allocatable.Amounts[r] {
			return false
		}
	}
	for name, count := range more.Devices {
		if used.Devices[name]+count > n.allocatable.Devices[name] {
			return false
		}
	}
	return true
}

func (n *ExistingNode) add(pod *state.Pod, load *Load) {
	n.pods, n.used = append(n.pods, pod), n.used.plus(load)
	n.updateRoom()
}

// full reports a node that runs as many pods as it may, which is common with CPU and memory to spare.
func (n *ExistingNode) full() bool {
	return n.used.Amounts[catalog.Pods] >= n.allocatable.Amounts[catalog.Pods]
}

// domain returns the value of a topology key. Nearly every rule asks for the same one.
func (n *ExistingNode) domain(key string) (name string, labelled bool) {
	if last := &n.lastDomain; last.key != key {
		last.key = key
		last.value, last.present = n.labels[key]
	}
	return n.lastDomain.value, n.lastDomain.present
}

func (n *ExistingNode) updateRoom() {
	if n.gone || n.leaving || n.full() {
		n.group.setRoom(n.at, closed)
		return
	}
	free := func(r int) int64 { return n.allocatable.Amounts[r] - n.used.Amounts[r] }
	n.group.setRoom(n.at, room{free(catalog.CPU), free(catalog.Memory)})
}

// Pods are those that are on the node now.
func (n *ExistingNode) Pods() []*state.Pod { return n.pods }

// Initialized reports a node that pods can run on.
func (n *ExistingNode) Initialized() bool { return n.initialized }

// before is the order in which Karpenter tries nodes: initialized ones first, and then by name.
func (n *ExistingNode) before(g *nodeGroup, at int) bool {
	own, other := n.group.rank(n.at), g.rank(at)
	return own < other || own == other && n.group.names[n.at] < g.names[at]
}
