package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// dependence is how a feature bears on answers.
type dependence struct {
	feature release.Feature
	// words say what the releases that have it do.
	words string
	// codes begin the codes of the findings that it decides.
	codes string
	// always is set where it may also be why there is no finding.
	always bool
}

var dependences = []dependence{
	{release.ListedLabels, "there is no well-known label but those we list", "pod.not_provisionable", false},
	{release.KubernetesLabels, "a pod or pool may use any label under kubernetes.io and k8s.io", "pod. preview.", true},
	{release.CapacityTypeChecked, "a pod that asks for an unknown capacity type is ignored", "pod.not_provisionable", false},
	{release.PreferencesChecked, "a pod that only prefers a restricted label is ignored", "pod.not_provisionable", false},
	{release.SoftEvictionReserved, "evictionSoft counts against allocatable", "pod.too_large preview.fits preview.strands_pods", false},
	{release.NodeLimit, "limits.nodes stops a pool without replicas", "nodepool.limit_reached audit.limit_near", false},
	{release.AllVolumeTerms, "every term of a volume's topology counts, not only the first", "pod.volume_zone_conflict pod.awaiting_node", false},
	{release.DaemonOverheadByType, "a DaemonSet counts only on the instance types that it runs on", "pod.too_large", false},
	{release.SpreadsByTolerations, "a pod's topology spread is counted anew once it is made to tolerate PreferNoSchedule", "disruption.pods_cannot_move", true},
	{release.NodeRepair, "unhealthy nodes can be repaired", "repair.", false},
	{release.RepairsAgentConditions, "repair acts on more conditions than Ready=False", "repair.", false},
	{release.RepairObeysBudgets, "repair obeys budgets and karpenter.sh/do-not-repair", "repair.", true},
	{release.LaunchTimeout, "a claim that has not launched is deleted after 5m, not 15m", "", true},
	{release.SpotToSpot, "a spot node can be replaced by a cheaper spot node", "disruption.spot_to_spot", false},
	{release.TwoPDBsBlock, "a node is left alone if one of its pods is under two PDBs", "disruption.multiple_pdbs", false},
	{release.TimedOptOuts, "a duration in karpenter.sh/do-not-disrupt holds a node", "disruption.do_not_disrupt termination.do_not_disrupt audit.opt_out_ignored", true},
}

// QualifyByRelease marks as likely the findings that depend on a release which is unknown or too new, or on
// a setting that is not modelled, and says why; "" if the answer depends on neither.
func (v *View) QualifyByRelease(findings []finding.Finding) string {
	var notes []string
	// Sizes are kept between questions, and so cannot record that they asked.
	if slices.ContainsFunc(v.Classes(), func(class *karpenter.Class) bool { return class.Kubelet != nil && len(class.Kubelet.EvictionSoft) > 0 }) {
		v.Has(release.SoftEvictionReserved)
	}
	if note := v.weakenByDoubts(findings); note != "" {
		notes = append(notes, note)
	}
	if config, _ := v.Controller().Setting("SCHEDULER_CONFIG"); config != "" && v.Release().Has(release.SchedulerConfig) &&
		weaken(findings, "pod.awaiting_node pod.unexplained preview.fits disruption.no_cheaper") {
		notes = append(notes, "The controller's SCHEDULER_CONFIG may give pods a default topology spread, which is not simulated.")
	}
	if on, _ := v.Controller().Gate("TerminateFirstDrift", false); on && v.Release().Has(release.TerminateFirst) && weaken(findings, "disruption.pods_cannot_move") {
		notes = append(notes, "With the TerminateFirstDrift gate, a drifted node of a full reservation or static pool may go before its replacement comes, which is not simulated.")
	}
	return strings.Join(notes, " ")
}

func (v *View) weakenByDoubts(findings []finding.Finding) string {
	doubted := v.Doubted()
	if doubted == 0 {
		return ""
	}
	var reasons []string
	for _, d := range slices.Concat(dependences, labelDependences(doubted)) {
		if doubted&d.feature.Set() != 0 && (weaken(findings, d.codes) || d.always) {
			reasons = append(reasons, d.String())
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	return fmt.Sprintf("%s, so the rules of %s are assumed. This answer depends on them: %s.", v.SpellRelease(), v.Release().Assumed(), strings.Join(reasons, "; "))
}

func labelDependences(doubted release.Features) (all []dependence) {
	for _, key := range release.LabelsIn(doubted) {
		feature, _ := release.Label(key)
		all = append(all, dependence{feature, key + " is a well-known label", "pod. preview.", true})
	}
	return all
}

func weaken(findings []finding.Finding, codes string) (found bool) {
	for prefix := range strings.FieldsSeq(codes) {
		for i := range findings {
			if strings.HasPrefix(string(findings[i].Code), prefix) {
				findings[i].Confidence, found = finding.Likely, true
			}
		}
	}
	return found
}

func (d dependence) String() string {
	change := d.feature.Change()
	switch {
	case change > release.Newest:
		return fmt.Sprintf("up to %s %s", release.Newest, d.words)
	case d.feature.In(change):
		return fmt.Sprintf("from %s %s", change, d.words)
	}
	return fmt.Sprintf("before %s %s", change, d.words)
}

// SpellRelease says why the release is in doubt, as the start of a sentence.
func (v *View) SpellRelease() string {
	running := v.Release()
	from, to := running.Span()
	switch {
	case running.TooNew() && running.Known():
		return fmt.Sprintf("Karpenter %s is newer than the releases that we know", from)
	case running.TooNew():
		return "This Karpenter is newer than the releases that we know"
	case running.Known():
		return "The release of the cluster's other Karpenter is unknown"
	case from != 0 && to != 0:
		return fmt.Sprintf("The cluster shows only that Karpenter is between %s and %s", from, to)
	case to != 0:
		return fmt.Sprintf("The cluster shows only that Karpenter is %s or older", to)
	case from != 0:
		return fmt.Sprintf("The cluster shows only that Karpenter is %s or newer", from)
	}
	return "The cluster does not show Karpenter's release"
}
