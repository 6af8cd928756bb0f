package preview

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// countable reports a pod whose room depends on resources alone, and on no required rule about its neighbours.
func countable(pod scheduling.Pod) bool {
	affinity := lo.FromPtr(pod.Affinity)
	required := len(lo.FromPtr(affinity.PodAffinity).RequiredDuringSchedulingIgnoredDuringExecution) + len(lo.FromPtr(affinity.PodAntiAffinity).RequiredDuringSchedulingIgnoredDuringExecution)
	return required+len(pod.HostPorts) == 0 &&
		!slices.ContainsFunc(pod.TopologySpread, func(s corev1.TopologySpreadConstraint) bool { return s.WhenUnsatisfiable != corev1.ScheduleAnyway })
}

// room counts the replicas that fit beside the pods of the nodes that exist and are not gone. It is 0 for a pod that is not countable.
func (t *trial) room(pod scheduling.Pod, replicas int, gone map[string]bool) (room int) {
	if !countable(pod) || !t.before.Read(karpenter.KindPod) {
		return 0
	}
	admits := scheduling.NodeTestOf(t.after, pod).Admits
	others := lo.OmitByKeys(pod.Requests, []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory})
	for _, node := range t.before.Nodes() {
		if !node.TakesPods() || gone[node.Name] {
			continue
		}
		load := t.before.Load(node.Name)
		fit := node.Allocatable.Pods().Value() - int64(len(load.Pods))
		if pod.CPU > 0 {
			fit = min(fit, (node.CPU-load.CPU)/pod.CPU)
		}
		if pod.Memory > 0 {
			fit = min(fit, (node.Memory-load.Memory)/pod.Memory)
		}
		if fit <= 0 || !admits(node) {
			continue
		}
		for name, wanted := range others {
			if !wanted.IsZero() {
				fit = min(fit, max(free(node, load, name), 0)/wanted.Value())
			}
		}
		if room += int(fit); room >= replicas {
			return replicas
		}
	}
	return room
}

func free(node *state.Node, load *state.Load, name corev1.ResourceName) int64 {
	amount := func(resources corev1.ResourceList) int64 { return new(resources[name]).Value() }
	return amount(node.Allocatable) - lo.SumBy(load.Pods, func(pod *state.Pod) int64 { return amount(pod.Requests) })
}

// otherNodesFor reports whether a node that is not Karpenter's is of the sort and size for a pod, and counts its workload's pods on such nodes.
func (t *trial) otherNodesFor(pod scheduling.Pod) (suited bool, running int) {
	admits := scheduling.NodeTestOf(t.after, pod).Admits
	for _, node := range t.before.NodesOfNoPool() {
		if !node.Initialized && node.TakesPods() && pod.CPU <= node.CPU && pod.Memory <= node.Memory && admits(node) {
			suited = true
			running += lo.CountBy(t.before.Load(node.Name).Pods, func(other *state.Pod) bool { return other.Namespace == pod.Namespace && other.Workload == pod.Workload })
		}
	}
	return suited, running
}
