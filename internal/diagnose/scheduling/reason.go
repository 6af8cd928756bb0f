package scheduling

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/lifecycle"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// template, match and miss give words to the simulator's results.
type (
	template struct{ *simulate.NodeClaimTemplate }
	match    struct{ *simulate.Match }
	miss     struct {
		template
		Obstacles []simulate.Obstacle
	}
)

// rejected is the finding for a pod that no pool's configuration takes.
func rejected(v *diagnose.View, pod Workload, c *simulate.Choice) finding.Finding {
	r := c.Closest()
	if r.NodeClaimTemplate == nil {
		return withoutPools(v, pod)
	}
	if f, contradicts := againstVolume(pod, c); contradicts {
		return f
	}
	type key struct {
		needs [32]byte
		place string
	}
	// The words take a search of the catalog, and do not name the workload.
	f := state.Remember(v.Cluster, key{c.ID(), c.Places[0].String()}, r, func() finding.Finding {
		return match{c.Match}.describe(miss{template{r.NodeClaimTemplate}, r.Obstacles})
	})
	first := &r.Obstacles[0]
	f.Severity, f.Confidence = finding.Critical, confidence(r.Certain && first.Certain)
	f.Evidence, f.Commands = slices.Clone(f.Evidence), slices.Clone(f.Commands)
	ref := pod.Ref()
	if f.Subject == "" {
		f.Subject, f.Summary = ref, pod.name()+" "+f.Summary
	}
	for i := range f.Evidence {
		f.Evidence[i].Object = cmp.Or(f.Evidence[i].Object, ref)
	}
	if first.ByVolume {
		f.Evidence = append(volumeEvidence(c.Volumes, 2), f.Evidence...)
	}
	switch first.Kind {
	case simulate.TaintNotTolerated:
		if patch := tolerationPatch(pod, r.Obstacles); patch != "" {
			f.Suggest(patch)
			f.Suggest(finding.ReplacePending(pod.Ref(), pod.Pending...))
		}
	case simulate.LabelUndefined:
		addForeignNodes(v, &f, first.Wanted)
	case simulate.TooLarge:
		if t := (template{r.NodeClaimTemplate}); len(c.Load.Devices) > 0 {
			if short, _, _ := t.shortfall(*first.Types, &c.Load); c.Load.Devices[short] > 0 {
				t.explainDevice(v, &f, short, c.Load.Devices[short])
			}
		}
	default:
	}
	return f
}

// orElse ends a fix that changes the pool or its class with what else could change.
func orElse(o *simulate.Obstacle) string {
	return lo.Ternary(o.ByVolume, ": a volume cannot leave its zone.", ", or change the pod.")
}

func withoutPools(v *diagnose.View, pod Workload) finding.Finding {
	if !v.Read(karpenter.KindNodePool) {
		f := aboutPod(pod, finding.PodUnexplained, false, "cannot be checked, since no NodePool was read. If there is none, that is the cause.")
		f.Fix = "Let this server read NodePools, or create one."
		return f
	}
	f := aboutPod(pod, finding.PodNotProvisionable, true, "gets no node because the cluster has no NodePool.")
	f.Fix = "Create a NodePool and a node class."
	return f
}

// againstVolume reports a pod that rules out the place of its own volumes, which no pool can fix.
func againstVolume(pod Workload, d *simulate.Choice) (finding.Finding, bool) {
	volumes := d.Volumes
	zone := volumes.Places[0].Get(corev1.LabelTopologyZone)
	agree := slices.ContainsFunc(d.Terms, func(term requirement.Set) bool { return slices.ContainsFunc(volumes.Places, term.Intersects) })
	if agree && !zone.Empty() {
		return finding.Finding{}, false
	}
	f := aboutPod(pod, finding.PodVolumeZoneConflict, true, "has volumes in different zones, so no node can attach them all.")
	f.Evidence, f.Fix = volumeEvidence(volumes, len(volumes.Sources)), "Move one volume to the other's zone, through a snapshot."
	if !zone.Empty() {
		f.Summary = fmt.Sprintf("%s has a volume that needs %s, which the pod's own selector rules out.", pod.name(), text.Value(volumes.Places[0].String()))
		f.Add(pod.Ref(), "requires", d.Terms[0].String())
		f.Fix = "Allow the volume's zone in the pod, or move the volume through a snapshot."
	}
	return f, true
}

// addForeignNodes points out that a label which no pool defines belongs to nodes made some other way.
func addForeignNodes(v *diagnose.View, f *finding.Finding, wanted requirement.Constraint) {
	type label string
	labelled := diagnose.Once(v, label(wanted.Key), func() []*state.Node {
		carriers := lo.Filter(v.NodesOfNoPool(), func(node *state.Node, _ int) bool { return !node.Initialized && node.Labels[wanted.Key] != "" })
		return lo.UniqBy(carriers, func(node *state.Node) string { return node.Labels[wanted.Key] })
	})
	if node, found := lo.Find(labelled, func(node *state.Node) bool { return wanted.MetBy(node.Labels) }); found {
		f.Add(node.Ref(), "labels", "has it, but is not Karpenter's")
		f.Fix = "If the pod is meant for the node group of " + node.Name + ", add room there: Karpenter does not scale it. Otherwise: " + f.Fix
	}
}

// describe words a miss. Its summary follows the workload's name and its evidence without an object is
// the workload's, unless it has a subject of its own.
func (p match) describe(m miss) finding.Finding {
	var f finding.Finding
	o, pool := &m.Obstacles[0], m.Pool
	switch o.Kind {
	case simulate.LabelUndefined:
		f = p.describeUndefined(m, o)
	case simulate.LabelConflict:
		f = p.describeConflict(m, o)
	case simulate.ValueNotOffered:
		f = p.describeNotOffered(m, o)
	case simulate.TaintNotTolerated:
		f = finding.Finding{
			Code: finding.PodTaintNotTolerated, Summary: fmt.Sprintf("does not tolerate the taint %s of NodePool %s.", text.Value(o.Taint.ToString()), pool.Name),
			Fix: "Add the toleration to the pod, if it is meant for that pool.",
		}
		f.Add(pool.Ref(), "taints", strings.Join(text.Taints(pool.Template.Taints), ", "))
		f.Add("", "tolerations", spellTolerations(p.Tolerations))
		lifecycle.ExplainMisplaced(&f, pool, o.Taint)
	case simulate.PoolStatic:
		f = finding.Finding{
			Code: finding.NodePoolLimitReached, Subject: pool.Ref(),
			Summary: fmt.Sprintf("NodePool %s is static: it keeps %s and launches none for pending pods.", pool.Name, text.Count(int(*pool.Replicas), "node")),
			Fix:     "Raise its replicas, or add a NodePool without replicas for these pods.", Commands: []string{oneMoreReplica(pool)},
		}
		f.Add(pool.Ref(), "spec.replicas", strconv.FormatInt(*pool.Replicas, 10))
	case simulate.PoolTerminating:
		f = finding.Finding{Code: finding.PodRequirementConflict, Summary: "fits only NodePool " + pool.Name + ", which is being deleted.", Fix: "Create the pool again once it is gone, or move the pod to another."}
		f.Add(pool.Ref(), "deletionTimestamp", text.Stamp(pool.Deleted))
	case simulate.PoolWithoutTypes:
		f = m.describeNoTypes()
	case simulate.PortTaken:
		f = m.describePort(p.PodData, o)
	case simulate.TooLarge:
		f = m.describeSize(p.PodData, o)
	case simulate.MinValuesUnmet:
		f = m.describeTooFew(o, "that also hold the pod")
		f.Subject, f.Summary = "", "leaves too little choice. "+f.Summary
		if at := slices.IndexFunc(p.Terms[0], func(c requirement.Constraint) bool { return m.Catalog.Describes(c.Key) }); at >= 0 {
			f.Add("", fieldOf(p.Needs, p.Terms[0][at].Key), p.Terms[0][at].String())
			f.Fix = "Loosen the pod's selector, or lower minValues."
		}
	case simulate.TermSkipped:
		f = finding.Finding{
			Code: finding.PodRequirementConflict,
			Summary: "fits NodePool " + pool.Name + " by an earlier term of its node affinity, but only without its preferences or despite a PreferNoSchedule taint. " +
				"Karpenter gives those up for the last term alone.",
			Fix: "Move the term that fits to the end of nodeSelectorTerms.",
		}
		f.Add("", "nodeAffinity", strings.Join(lo.Map(simulate.RequiredTerms(p.Needs), func(term corev1.NodeSelectorTerm, _ int) string {
			return requirement.SpellAll(requirementsOf(term))
		}), " or "))
	}
	if further := lo.Uniq(lo.Map(m.Obstacles[1:], func(o simulate.Obstacle, _ int) string { return phraseOf(&o) })); len(further) > 0 {
		f.Summary += " That pool also " + strings.Join(further[:min(len(further), 3)], ", and ") + "."
	}
	if f.Subject == "" && o.Kind != simulate.TermSkipped {
		p.showTerms(&f)
	}
	return f
}

// phraseOf completes "the pool ...".
func phraseOf(o *simulate.Obstacle) string {
	switch o.Kind {
	case simulate.LabelUndefined, simulate.LabelConflict, simulate.ValueNotOffered:
		return "lacks " + text.Value(o.Wanted.String())
	case simulate.TaintNotTolerated:
		return "has the taint " + text.Value(o.Taint.ToString())
	case simulate.PoolStatic:
		return "is static"
	case simulate.PoolTerminating:
		return "is being deleted"
	case simulate.PoolWithoutTypes:
		return "allows no instance type"
	case simulate.PortTaken:
		return "runs a DaemonSet on the pod's host port"
	case simulate.TooLarge:
		return "allows no machine with room for the pod"
	case simulate.MinValuesUnmet:
		return "has too few fitting types for its minValues"
	default:
		return "fits only an affinity term that Karpenter gives up"
	}
}

// ownTolerations leaves out the two that the API server adds to every pod.
func ownTolerations(all []corev1.Toleration) []corev1.Toleration {
	return lo.Reject(all, func(t corev1.Toleration, _ int) bool {
		return (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable) && lo.FromPtr(t.TolerationSeconds) == 300
	})
}

func spellTolerations(all []corev1.Toleration) string {
	return cmp.Or(text.List(lo.Map(ownTolerations(all), func(t corev1.Toleration, _ int) string {
		return (&corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}).ToString()
	}), 4), "none")
}

// tolerationPatch repeats the tolerations that the pod has, since a patch replaces the list.
func tolerationPatch(pod Workload, obstacles []simulate.Obstacle) string {
	if slices.ContainsFunc(obstacles, func(o simulate.Obstacle) bool { return lifecycle.AgentRemoves(o.Taint) }) {
		return ""
	}
	if !pod.Patchable() {
		return ""
	}
	tolerations := ownTolerations(pod.Tolerations)
	for _, o := range obstacles {
		if o.Kind == simulate.TaintNotTolerated {
			tolerations = append(tolerations, corev1.Toleration{Key: o.Taint.Key, Value: o.Taint.Value, Effect: o.Taint.Effect})
		}
	}
	return finding.MergePatch(pod.Ref(), "spec.template.spec.tolerations", tolerations)
}
