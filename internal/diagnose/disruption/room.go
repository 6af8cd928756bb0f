package disruption

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// room is what an existing node has left for the pods of another.
type room struct {
	cpu, memory int64
	node        *state.Node
	load        *state.Load
	// guests are the pods that the simulation in progress has put there.
	guests []*state.Pod
	// quiet is set within the node's consolidateAfter, when consolidation leaves it alone.
	quiet bool
}

// packer moves one host's pods at a time onto the other nodes.
type packer struct {
	view   *diagnose.View
	rooms  []room
	byPool map[poolLabel][2]int
	// effort counts the nodes that were tried in earnest.
	effort int
}

func newPacker(v *diagnose.View) *packer {
	s := surveyOf(v)
	k := &packer{view: v, rooms: make([]room, 0, len(s.profiles)), byPool: map[poolLabel][2]int{}}
	for _, pool := range v.Pools() {
		start := len(k.rooms)
		for _, p := range ProfilesOf(v, pool) {
			if p.nodeInitialized && !p.Leaving && !p.notReady {
				k.add(p.Node, p.Load, s.weighsPods && quietUntil(p, pool).After(v.Now))
			}
		}
		k.byPool[labelOf(pool)] = [2]int{start, len(k.rooms)}
	}
	for _, node := range foreignNodes(v.Cluster) {
		k.add(node, v.Load(node.Name), false)
	}
	return k
}

func foreignNodes(c *state.Cluster) []*state.Node {
	type all struct{}
	return state.Remember(c, all{}, c.Revision(karpenter.KindNode), func() []*state.Node {
		return slices.DeleteFunc(slices.Clone(c.Nodes()), func(node *state.Node) bool {
			return node.Initialized || !node.Ready || !node.Deleted.IsZero() || node.Pool != "" || node.Labels[karpenter.LabelProvisioner] != ""
		})
	})
}

func (k *packer) add(node *state.Node, load *state.Load, quiet bool) {
	if !node.Unschedulable {
		k.rooms = append(k.rooms, room{cpu: node.CPU - load.CPU, memory: node.Memory - load.Memory, node: node, load: load, quiet: quiet})
	}
}

// packing is the outcome for one host.
type packing struct {
	// left are the pods that fit on no other node, the largest first.
	left []*state.Pod
	// apart is one of those that had room somewhere, but must keep its distance from other pods.
	apart *state.Pod
}

// pack places the largest pods first, as Karpenter does.
func (k *packer) pack(p *Profile, pods []*state.Pod, reason Reason) packing {
	slices.SortStableFunc(pods, func(a, b *state.Pod) int { return cmp.Or(cmp.Compare(b.CPU, a.CPU), cmp.Compare(b.Memory, a.Memory)) })
	var (
		result packing
		used   []*room
	)
	for i, pod := range pods {
		if last := len(result.left) - 1; last >= 0 && result.left[last] == pods[i-1] && pods[i-1].Template == pod.Template && len(pod.Volumes()) == 0 {
			result.left = append(result.left, pod)
			continue
		}
		target, keptApart := k.find(p, pod, reason)
		if target == nil {
			if result.left = append(result.left, pod); keptApart {
				result.apart = pod
			}
			continue
		}
		target.cpu, target.memory, target.guests = target.cpu-pod.CPU, target.memory-pod.Memory, append(target.guests, pod)
		used = append(used, target)
	}
	for _, target := range used {
		target.cpu, target.memory, target.guests = target.node.CPU-target.load.CPU, target.node.Memory-target.load.Memory, nil
	}
	return result
}

// find tries the host's own pool first, where the pod most likely fits.
func (k *packer) find(from *Profile, pod *state.Pod, reason Reason) (target *room, keptApart bool) {
	var (
		suits func(*state.Node) bool
		rules neighbourRules
	)
	own, cpu, memory := k.byPool[from.pool], pod.CPU, pod.Memory
	for _, rooms := range [][]room{k.rooms[own[0]:own[1]], k.rooms[own[1]:], k.rooms[:own[0]]} {
		for i := range rooms {
			r := &rooms[i]
			if r.cpu < cpu || r.memory < memory || r.node == from.Node || r.quiet && reason != Drifted {
				continue
			}
			if suits == nil {
				suits, rules = scheduling.NodeTest(k.view, scheduling.PodOf(pod)), neighbourRulesOf(k.view, pod.Template)
			}
			if k.effort++; !suits(r.node) {
				continue
			}
			if k.effort += podsEffort; !r.holds(pod) {
				continue
			}
			if rules.allow(k.view, pod, from.Node, r) {
				return r, false
			}
			keptApart = true
		}
	}
	return nil, keptApart
}

// podsEffort is what looking through a node's pods costs, in tests of its labels.
const podsEffort = 4

// holds checks what CPU and memory leave out: the number of pods, other resources and host ports.
func (r *room) holds(pod *state.Pod) bool {
	if slots, known := r.node.Allocatable[corev1.ResourcePods]; known && int64(len(r.load.Pods)+len(r.guests)) >= slots.Value() {
		return false
	}
	for name, wanted := range pod.Requests {
		if name == corev1.ResourceCPU || name == corev1.ResourceMemory {
			continue
		}
		total := wanted.DeepCopy()
		r.each(func(other *state.Pod) { total.Add(other.Requests[name]) })
		if total.Cmp(r.node.Allocatable[name]) > 0 {
			return false
		}
	}
	for _, port := range pod.HostPorts {
		clashes := func(taken corev1.ContainerPort) bool {
			return taken.HostPort == port.HostPort && taken.Protocol == port.Protocol
		}
		if r.count(func(other *state.Pod) bool { return slices.ContainsFunc(other.HostPorts, clashes) }) > 0 {
			return false
		}
	}
	return true
}

func (r *room) each(visit func(*state.Pod)) {
	for _, pods := range [][]*state.Pod{r.load.Pods, r.guests} {
		for _, pod := range pods {
			visit(pod)
		}
	}
}

func (r *room) count(wanted func(*state.Pod) bool) (n int) {
	r.each(func(pod *state.Pod) {
		if wanted(pod) {
			n++
		}
	})
	return n
}
