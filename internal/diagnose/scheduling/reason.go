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
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// rejected is the finding for a pod that no pool's configuration takes.
func (p *prospect) rejected(v *diagnose.View, pod Pod, volumes *volumes) finding.Finding {
	r := p.closest()
	if r.launcher == nil {
		return withoutPools(v, pod)
	}
	if f, contradicts := againstVolume(pod, p.demand, volumes); contradicts {
		return f
	}
	first := &r.obstacles[0]
	f := r.words
	f.Severity, f.Confidence = finding.Critical, confidence(r.certain && first.certain)
	f.Evidence, f.Commands = slices.Clone(f.Evidence), slices.Clone(f.Commands)
	if f.Subject == "" {
		f.Subject, f.Summary = pod.Ref(), pod.WorkloadKey()+" "+f.Summary
	}
	for i := range f.Evidence {
		f.Evidence[i].Object = cmp.Or(f.Evidence[i].Object, pod.Ref())
	}
	if first.byVolume {
		f.Evidence = slices.Concat(volumes.evidence[:min(len(volumes.evidence), 2)], f.Evidence)
	}
	switch first.kind {
	case taintNotTolerated:
		f.Suggest(tolerationPatch(pod, r.obstacles))
	case labelUndefined:
		addForeignNodes(v, &f, first.wanted)
	default:
	}
	return f
}

func withoutPools(v *diagnose.View, pod Pod) finding.Finding {
	if !v.Read(karpenter.KindNodePool) {
		f := aboutPod(pod, finding.PodUnexplained, false, "cannot be checked, since no NodePool was read. If there is none, that is the cause.")
		f.Fix = "Let this server read NodePools, or create one."
		return f
	}
	f := aboutPod(pod, finding.PodNotProvisionable, true, "gets no node because the cluster has no NodePool.")
	f.Fix = "Create a NodePool and a node class."
	return f
}

// againstVolume reports a pod that rules out the place of its own volumes, which no pool can mend.
func againstVolume(pod Pod, d *demand, volumes *volumes) (finding.Finding, bool) {
	zone := volumes.places[0].Get(corev1.LabelTopologyZone)
	agree := slices.ContainsFunc(d.terms, func(term requirement.Set) bool { return slices.ContainsFunc(volumes.places, term.Intersects) })
	if agree && !zone.Empty() {
		return finding.Finding{}, false
	}
	f := aboutPod(pod, finding.PodVolumeZoneConflict, true, "has volumes in different zones, so no node can attach them all.")
	f.Evidence, f.Fix = slices.Clone(volumes.evidence), "Move one volume to the other's zone, through a snapshot."
	if !zone.Empty() {
		f.Summary = fmt.Sprintf("%s has a volume that needs %s, which the pod's own selector rules out.", pod.WorkloadKey(), text.Value(volumes.places[0].String()))
		f.Add(pod.Ref(), "requires", d.terms[0].String())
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
func (p *prospect) describe(m *miss) finding.Finding {
	var f finding.Finding
	o, pool := &m.obstacles[0], m.pool
	switch o.kind {
	case labelUndefined:
		f = p.describeUndefined(m, o)
	case labelConflict:
		f = p.describeConflict(m, o)
	case valueNotOffered:
		f = p.describeNotOffered(m, o)
	case taintNotTolerated:
		f = finding.Finding{
			Code: finding.PodTaintNotTolerated, Summary: fmt.Sprintf("does not tolerate the taint %s of NodePool %s.", text.Value(o.taint.ToString()), pool.Name),
			Fix: "Add the toleration to the pod, if it is meant for that pool.",
		}
		f.Add(pool.Ref(), "taints", strings.Join(text.Taints(pool.Template.Taints), ", "))
		f.Add("", "tolerations", spellTolerations(p.Tolerations))
	case poolStatic:
		f = finding.Finding{
			Code: finding.NodePoolLimitReached, Subject: pool.Ref(),
			Summary: fmt.Sprintf("NodePool %s is static: it keeps %s and launches none for pending pods.", pool.Name, text.Count(int(*pool.Replicas), "node")),
			Fix:     "Raise its replicas, or add a NodePool without replicas for these pods.", Commands: []string{oneMoreReplica(pool)},
		}
		f.Add(pool.Ref(), "spec.replicas", strconv.FormatInt(*pool.Replicas, 10))
	case poolTerminating:
		f = finding.Finding{Code: finding.PodRequirementConflict, Summary: "fits only NodePool " + pool.Name + ", which is being deleted.", Fix: "Create the pool again once it is gone, or move the pod to another."}
		f.Add(pool.Ref(), "deletionTimestamp", text.Stamp(pool.Deleted))
	case poolBarren:
		f = m.describeBarren()
	case portTaken:
		f = m.describePort(p.demand, o)
	case tooLarge:
		f = m.describeSize(p.demand, o)
	case minValuesUnmet:
		f = m.describeTooFew(o, "that also hold the pod")
		f.Subject, f.Summary = "", "leaves too little choice. "+f.Summary
		if at := slices.IndexFunc(p.terms[0], func(c requirement.Constraint) bool { return m.catalog.Describes(c.Key) }); at >= 0 {
			f.Add("", fieldOf(p.Needs, p.terms[0][at].Key), p.terms[0][at].String())
			f.Fix = "Loosen the pod's selector, or lower minValues."
		}
	case termSkipped:
		f = finding.Finding{
			Code: finding.PodRequirementConflict,
			Summary: "fits NodePool " + pool.Name + " by an earlier term of its node affinity, but only without its preferences or despite a PreferNoSchedule taint. " +
				"Karpenter gives those up for the last term alone.",
			Fix: "Move the term that fits to the end of nodeSelectorTerms.",
		}
		f.Add("", "nodeAffinity", strings.Join(lo.Map(p.terms, func(term requirement.Set, _ int) string { return term.String() }), " or "))
	}
	if further := lo.Uniq(lo.Map(m.obstacles[1:], func(o obstacle, _ int) string { return o.phrase() })); len(further) > 0 {
		f.Summary += " That pool also " + strings.Join(further[:min(len(further), 3)], ", and ") + "."
	}
	return f
}

// phrase completes "the pool ...".
func (o *obstacle) phrase() string {
	switch o.kind {
	case labelUndefined, labelConflict, valueNotOffered:
		return "lacks " + text.Value(o.wanted.String())
	case taintNotTolerated:
		return "has the taint " + text.Value(o.taint.ToString())
	case poolStatic:
		return "is static"
	case poolTerminating:
		return "is being deleted"
	case poolBarren:
		return "allows no instance type"
	case portTaken:
		return "runs a DaemonSet on the pod's host port"
	case tooLarge:
		return "allows no machine with room for the pod"
	case minValuesUnmet:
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
func tolerationPatch(pod Pod, obstacles []obstacle) string {
	if pod.Workload.Kind != "Deployment" && !pod.Stateful {
		return ""
	}
	tolerations := ownTolerations(pod.Tolerations)
	for _, o := range obstacles {
		if o.kind == taintNotTolerated {
			tolerations = append(tolerations, corev1.Toleration{Key: o.taint.Key, Value: o.taint.Value, Effect: o.taint.Effect})
		}
	}
	return finding.MergePatch(pod.Ref(), "spec.template.spec.tolerations", tolerations)
}
