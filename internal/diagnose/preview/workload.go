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
			t.placeDaemon(w, pod, set.Template.Spec.PriorityClassName)
			continue
		}
		p := Placement{Workload: w.ref(), Replicas: max(set.Replicas, 1)}
		if len(w.Sets) > 1 {
			p.Workload += " " + set.Field
		}
		p.Placement, p.Room = scheduling.Place(t.after, pod, p.Replicas), t.room(pod, p.Replicas, nil)
		if p.Pool == nil {
			t.reportUnplaced(pod, p)
			continue
		}
		var outcome finding.Finding
		if placed, why := scheduling.Spread(t.after, pod, p.Replicas); why != nil {
			// Nodes that exist may have room in a domain that no pool offers.
			outcome = *why
			outcome.Severity, outcome.Confidence = finding.Warning, finding.Likely
			outcome.Summary = fmt.Sprintf("Only %d of %s would get a new node. After those, %s", placed, text.Count(p.Replicas, "pod"), why.Summary)
			p.Placement = scheduling.Place(t.after, pod, placed)
		} else {
			outcome = t.describeFit(w, pod, p)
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

func (t *trial) reportUnplaced(pod scheduling.Pod, p Placement) {
	t.unplaced++
	worst := finding.Critical
	switch others, running := t.otherNodesFor(pod); {
	case others && (p.Room == p.Replicas || !countable(pod) && running >= p.Replicas):
		worst = finding.Info
		t.note("%s: nodes that are not Karpenter's take it, so it needs none of Karpenter's.", text.Value(p.Workload))
	case p.Room == p.Replicas || others && !countable(pod):
		worst = finding.Warning
	}
	for _, f := range p.Findings {
		if f.Severity.Rank() < worst.Rank() {
			f.Severity = worst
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
