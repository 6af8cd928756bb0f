package disruption

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/lifecycle"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// room is what an existing node has left for the pods of another.
type room struct {
	cpu, memory int64
	node        *state.Node
	load        *state.Load
	// profile is nil for a node that is not Karpenter's.
	profile *Profile
}

func roomOn(node *state.Node, load *state.Load, profile *Profile) room {
	return room{node.CPU - load.CPU, node.Memory - load.Memory, node, load, profile}
}

// foreignRooms are those of the nodes that no pool made.
func foreignRooms(v *diagnose.View) []room {
	type all struct{}
	return diagnose.Once(v, all{}, func() (rooms []room) {
		for _, node := range v.NodesOfNoPool() {
			if !node.Initialized && node.TakesPods() {
				rooms = append(rooms, roomOn(node, v.Load(node.Name), nil))
			}
		}
		return rooms
	})
}

// stuckRoom is that of a node which joined and has not been initialized in the usual time.
type stuckRoom struct {
	room
	claim *karpenter.Claim
}

// mostStuckRooms is a sample: stuck nodes are mostly alike, and one that takes a pod is enough.
const mostStuckRooms = 8

// stuckRooms have the taints that Karpenter expects the nodes to end up with.
func stuckRooms(v *diagnose.View) []stuckRoom {
	type all struct{}
	return diagnose.Once(v, all{}, func() (rooms []stuckRoom) {
		for _, claim := range v.Starting() {
			if claim.Progress.Stage != karpenter.StageInitialization || !lifecycle.Troubled(v, claim) || len(rooms) == mostStuckRooms {
				continue
			}
			if host := v.Host(claim); host.Node != nil && !host.Node.Unschedulable && !host.Terminating() {
				expected := *host.Node
				_, expected.Taints = lifecycle.SortTaints(host)
				rooms = append(rooms, stuckRoom{roomOn(&expected, host.Load, nil), claim})
			}
		}
		return rooms
	})
}

// lodging is a room with the pods that the simulation in progress has put there.
type lodging struct {
	*room
	guests []*state.Pod
}

func (r lodging) holds(pod *state.Pod) bool {
	cpu, memory := pod.CPU, pod.Memory
	for _, guest := range r.guests {
		cpu, memory = cpu+guest.CPU, memory+guest.Memory
	}
	return cpu <= r.cpu && memory <= r.memory
}

// admits checks what CPU and memory leave out: the number of pods, other resources and host ports.
func (r lodging) admits(pod *state.Pod) bool {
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
	return len(pod.HostPorts) == 0 || r.count(func(other *state.Pod) bool {
		_, clash := state.PortClash(pod.HostPorts, other.HostPorts)
		return clash
	}) == 0
}

func (r lodging) each(visit func(*state.Pod)) {
	for _, pods := range [][]*state.Pod{r.load.Pods, r.guests} {
		for _, pod := range pods {
			visit(pod)
		}
	}
}

func (r lodging) count(wanted func(*state.Pod) bool) (n int) {
	r.each(func(pod *state.Pod) {
		if wanted(pod) {
			n++
		}
	})
	return n
}
