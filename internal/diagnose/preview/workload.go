package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/manifest"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func (w workload) ref() string { return w.kind + "/" + w.namespace + "/" + w.name }

func (w workload) pod(set *manifest.PodSet) scheduling.Pod {
	pod := scheduling.Pod{
		Template: state.NewTemplate(w.namespace, state.Workload{Kind: w.kind, Name: w.name}, &set.Template),
		Volumes:  state.VolumesOf(w.name, &set.Template.Spec),
		Anew:     true,
	}
	for _, claim := range set.Claims {
		pod.Volumes = append(pod.Volumes, state.PodVolume{Claim: claim.Name + "-" + w.name + "-0", Ephemeral: true, StorageClass: claim.Spec.StorageClassName})
	}
	return pod
}

func (t *trial) place(w workload) {
	if len(w.Unfilled) > 0 {
		t.doubted[w.ref()] = true
		t.note("%s: placeholders were left out of account in %s.", text.Value(w.ref()), listed(w.Unfilled))
	}
	for i := range w.Sets {
		set := &w.Sets[i]
		pod := t.besideSiblings(w, set)
		if pod.Daemon {
			t.placeDaemon(w, pod)
			continue
		}
		p := Placement{Workload: w.ref(), Replicas: max(set.Replicas, 1)}
		if len(w.Sets) > 1 {
			p.Workload += " " + set.Field
		}
		p.Placement, p.Room = scheduling.Place(t.after, pod, p.Replicas), t.room(pod, p.Replicas)
		if p.Pool == nil {
			t.reportUnplaced(p)
			continue
		}
		outcome := t.describeFit(w, pod, p)
		if placed, why := scheduling.Spread(t.after, pod, p.Replicas); why != nil {
			// Nodes that exist may have room in a domain that no pool offers.
			outcome = *why
			outcome.Severity, outcome.Confidence = finding.Warning, finding.Likely
			outcome.Summary = fmt.Sprintf("Only %d of %s would get a new node. After those, %s", placed, text.Count(p.Replicas, "pod"), why.Summary)
			p.Placement = scheduling.Place(t.after, pod, placed)
		} else {
			t.checkSurge(w, pod)
		}
		t.Placements, t.Findings = append(t.Placements, p), slices.Concat(t.Findings, []finding.Finding{outcome}, p.Findings)
	}
}

// besideSiblings is a pod without the affinities that another workload of the proposal would meet.
func (t *trial) besideSiblings(w workload, set *manifest.PodSet) scheduling.Pod {
	pod := w.pod(set)
	if pod.Affinity == nil || pod.Affinity.PodAffinity == nil {
		return pod
	}
	met, unmet := lo.FilterReject(pod.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm, _ int) bool {
		return slices.ContainsFunc(t.workloads, func(other workload) bool {
			return other.ref() != w.ref() && slices.ContainsFunc(other.Sets, func(s manifest.PodSet) bool { return scheduling.Selects(t.after, pod, term, other.pod(&s)) })
		})
	})
	if len(met) == 0 {
		return pod
	}
	t.doubted[w.ref()] = true
	t.note("%s: its pod affinity to another workload given here is taken to be met.", text.Value(w.ref()))
	relaxed := *set
	relaxed.Template = *set.Template.DeepCopy()
	relaxed.Template.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution = unmet
	return w.pod(&relaxed)
}

// checkSurge is for a Deployment, which starts a new pod before it stops an old one.
func (t *trial) checkSurge(w workload, pod scheduling.Pod) {
	if pod.Anew = false; w.kind == "Deployment" && pod.Affinity != nil && pod.Affinity.PodAntiAffinity != nil {
		if _, why := scheduling.Spread(t.after, pod, 1); why != nil {
			t.note("%s: its running pods keep a new one from a node, so a rollout needs maxUnavailable of at least 1.", text.Value(w.ref()))
		}
	}
}

func (t *trial) reportUnplaced(p Placement) {
	t.unplaced++
	for _, f := range p.Findings {
		if p.Room == p.Replicas && f.Severity == finding.Critical {
			f.Severity = finding.Warning
		}
		t.Findings = append(t.Findings, f)
	}
	if p.Room > 0 {
		t.note("%s: the present nodes have room for %d of its %s, which need no new node.", text.Value(p.Workload), p.Room, text.Count(p.Replicas, "pod"))
	}
}

func (t *trial) describeFit(w workload, pod scheduling.Pod, p Placement) finding.Finding {
	f := finding.Finding{Code: finding.PreviewFits, Severity: finding.Info, Confidence: t.confidenceIn(p.Placement), Subject: w.ref()}
	f.Summary = fmt.Sprintf("NodePool %s would launch for %s (%s)", p.Pool.Name, text.Value(p.Workload), text.Count(p.Replicas, "pod"))
	if p.Nodes > 0 && p.NodeOption.Type != "" {
		f.Summary += fmt.Sprintf(": about %d × %s", p.Nodes, strings.TrimSpace(p.NodeOption.Type+" "+p.NodeOption.CapacityType))
		if price := p.NodeOption.Price; price.Known() {
			f.Summary += fmt.Sprintf(", $%.3f an hour in all", price.Hourly*float64(p.Nodes))
		} else if list := p.NodeOption.List; list.Known() {
			f.Summary += fmt.Sprintf(", whose price is unknown ($%.3f an hour in all on demand)", list.Hourly*float64(p.Nodes))
		}
	}
	f.Summary += "."
	if p.Room > 0 {
		f.Summary += fmt.Sprintf(" The present nodes have room for %s, and are used first.", lo.Ternary(p.Room == p.Replicas, text.Verb(p.Room, "it", "them all"), text.Count(p.Room, "pod")))
	}
	f.Add(text.Value(w.ref()), "requests a pod", lo.CoalesceOrEmpty(text.Resources(pod.Requests), "nothing"))
	if pod.CPU == 0 && pod.Memory == 0 {
		f.Fix = "Give it CPU and memory requests, or Karpenter sizes nodes as if it needed none."
	}
	return f
}

// room counts the replicas that fit beside the pods of the nodes that exist. It is 0 for a pod that
// needs more than CPU and memory to be counted, or that cares about its neighbours.
func (t *trial) room(pod scheduling.Pod, replicas int) (room int) {
	affinity := pod.Affinity
	if len(pod.TopologySpread)+len(pod.HostPorts) > 0 || affinity != nil && (affinity.PodAffinity != nil || affinity.PodAntiAffinity != nil) ||
		len(lo.OmitByKeys(pod.Requests, []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory})) > 0 || !t.before.Read(karpenter.KindPod) {
		return 0
	}
	admits := scheduling.NodeTestOf(t.after, pod).Admits
	for _, node := range t.before.Nodes() {
		if !node.Ready || node.Unschedulable || !node.Deleted.IsZero() {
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
		if fit > 0 && admits(node) {
			if room += int(fit); room >= replicas {
				return replicas
			}
		}
	}
	return room
}

// placeDaemon counts the nodes that have no room for a DaemonSet's pod, for which Karpenter launches nothing.
func (t *trial) placeDaemon(w workload, pod scheduling.Pod) {
	admits, selected := scheduling.NodeTestOf(t.after, pod).Admits, 0
	var full, taken []string
	holder := ""
	for _, node := range t.before.Nodes() {
		if !admits(node) {
			continue
		}
		selected++
		load := t.before.Load(node.Name)
		cpu, memory := load.CPU+pod.CPU, load.Memory+pod.Memory
		for _, other := range load.Pods {
			if other.Daemon && other.Workload == pod.Workload && other.Namespace == pod.Namespace {
				cpu, memory = cpu-other.CPU, memory-other.Memory
			} else if port, clash := state.PortClash(pod.HostPorts, other.HostPorts); clash {
				taken, holder = append(taken, node.Name), fmt.Sprintf("%s holds its host port %d", other.Template.Ref(), port.HostPort)
			}
		}
		if cpu > node.CPU || memory > node.Memory {
			full = append(full, node.Name)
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
		f.Code, f.Severity = finding.PodNotProvisionable, finding.Warning
		f.Summary = fmt.Sprintf("%s would find no room on %d of its %s, and Karpenter neither launches nor resizes a node for a DaemonSet.", text.Value(w.ref()), len(full), text.Count(selected, "node"))
		f.Fix = "Give it a priority class above the other pods, so that it preempts them; Karpenter then launches nodes for those."
		f.Covers(full)
	}
	t.Findings = append(t.Findings, f)
}
