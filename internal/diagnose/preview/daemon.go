package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// systemPriority is that of system-cluster-critical.
const systemPriority = 2_000_000_000

// placeDaemon counts the nodes that have no room for a DaemonSet's pod, for which Karpenter launches nothing.
func (t *trial) placeDaemon(w workload, pod scheduling.Pod, priorityClass string) {
	admits, selected := scheduling.NodeTestOf(t.after, pod).Admits, 0
	var full, taken []string
	holder, preemptible := "", true
	for _, node := range t.before.Nodes() {
		if !admits(node) {
			continue
		}
		selected++
		load := t.before.Load(node.Name)
		cpu, memory := load.CPU+pod.CPU, load.Memory+pod.Memory
		// Preemption frees all but what the system's own DaemonSets take.
		daemonCPU, daemonMemory := pod.CPU, pod.Memory
		for _, other := range load.Pods {
			if other.Daemon && other.Workload == pod.Workload && other.Namespace == pod.Namespace {
				cpu, memory = cpu-other.CPU, memory-other.Memory
				continue
			}
			if other.Daemon && other.Priority >= systemPriority {
				daemonCPU, daemonMemory = daemonCPU+other.CPU, daemonMemory+other.Memory
			}
			if port, clash := state.PortClash(pod.HostPorts, other.HostPorts); clash {
				taken, holder = append(taken, node.Name), fmt.Sprintf("%s holds its host port %d", other.Template.Ref(), port.HostPort)
			}
		}
		if cpu > node.CPU || memory > node.Memory {
			full, preemptible = append(full, node.Name), preemptible && daemonCPU <= node.CPU && daemonMemory <= node.Memory
		}
	}
	f := finding.Finding{
		Code: finding.PreviewFits, Severity: finding.Info, Confidence: finding.Confirmed, Subject: w.ref(),
		Summary: fmt.Sprintf("%s would run on %s, and Karpenter would size new ones for it.", text.Value(w.ref()), text.Count(selected, "node")),
	}
	f.Add(text.Value(w.ref()), "requests a pod", text.Resources(pod.Requests))
	if taken = slices.Compact(taken); len(taken) > 0 {
		f.Code, f.Severity, f.Fix = finding.PodNotProvisionable, finding.Warning, "Give one of the two another host port."
		f.Summary = fmt.Sprintf("%s could not run on %d of its %s: %s.", text.Value(w.ref()), len(taken), text.Count(selected, "node"), holder)
		f.Covers(taken)
	} else if len(full) > 0 {
		describeCrowding(&f, fmt.Sprintf("%d of its %s", len(full), text.Count(selected, "node")), priorityClass, preemptible)
		f.Covers(full)
	}
	t.Findings = append(t.Findings, f)
}

func describeCrowding(f *finding.Finding, nodes, priorityClass string, preemptible bool) {
	if preemptible && strings.HasPrefix(priorityClass, "system-") {
		f.Summary = fmt.Sprintf("%s would preempt other pods on %s, and Karpenter would launch nodes for those.", text.Value(f.Subject), nodes)
		f.Fix = "Apply it when those pods may be evicted at once, or lower its requests."
		return
	}
	f.Code, f.Severity = finding.PodNotProvisionable, finding.Warning
	f.Summary = fmt.Sprintf("%s would find no room on %s, and Karpenter neither launches nor resizes a node for a DaemonSet.", text.Value(f.Subject), nodes)
	switch {
	case !preemptible:
		f.Fix = "Lower its requests, or replace those nodes: some are too small for it even without their other pods."
	case priorityClass != "":
		f.Confidence, f.Fix = finding.Likely, "Check that its priority class "+text.Value(priorityClass)+" is above the other pods': then it preempts them, and Karpenter launches nodes for those."
	default:
		f.Fix = "Give it a priority class above the other pods, so that it preempts them; Karpenter then launches nodes for those."
	}
}
