package disruption

import (
	"fmt"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// MaxHolds is how many holds get a finding each. An answer has room for fewer.
const MaxHolds = 12

// Cover counts hosts in a finding and names the first few.
func Cover(f *finding.Finding, hosts []*Profile) {
	f.Count, f.Affected = len(hosts), Names(hosts, finding.MaxAffected)
}

// Describe makes a warning of the hold. Its summary states the cause without a full stop, for the
// caller to add the effect.
func (h *Hold) Describe(v *diagnose.View) finding.Finding {
	f := finding.Finding{Code: h.Code(), Severity: finding.Warning, Confidence: finding.Confirmed}
	Cover(&f, h.Hosts)
	switch h.Kind {
	case HeldByNode:
		h.describeNode(v, &f)
	case HeldByPod:
		h.describePod(v, &f)
	case HeldByPDB:
		f.Subject = h.PDBs[0].Ref()
		f.Summary = "PDB " + h.PDBs[0].Key() + " " + CheckPDB(v, h.PDBs[0]).describe(&f)
	case HeldByTwoPDBs:
		h.describeOverlap(&f)
	}
	return f
}

// Code is the hold's finding code.
func (h *Hold) Code() finding.Code {
	return [...]finding.Code{finding.DisruptionDoNotDisrupt, finding.DisruptionDoNotDisrupt, finding.DisruptionPDB, finding.DisruptionMultiplePDBs}[h.Kind]
}

func (h *Hold) describeNode(v *diagnose.View, f *finding.Finding) {
	first := h.Hosts[0]
	f.Subject = "Node/" + first.Name()
	f.Summary = "Node " + first.Name() + " is annotated " + DoNotDisrupt
	if others := len(h.Hosts) - 1; others > 0 {
		f.Summary += ", like " + text.Count(others, "other")
	}
	f.Fix = "Remove the annotation from each node that may go:"
	if pool := PoolOf(v, first); pool != nil && pool.Template.Annotations[DoNotDisrupt] != "" {
		f.Add(pool.Ref(), "spec.template.metadata.annotations", DoNotDisrupt+"="+pool.Template.Annotations[DoNotDisrupt])
		f.Fix = "Its pool annotates every new node, and changing that drifts them all. To free one node:"
	}
	f.Suggest(finding.Kubectl("annotate", f.Subject) + " " + DoNotDisrupt + "-")
}

func (h *Hold) describePod(v *diagnose.View, f *finding.Finding) {
	pod, optOut := h.Pod, OptOutOf(v, h.Pod.Template)
	f.Subject = pod.Template.Ref()
	f.Summary = fmt.Sprintf("%s %s opts out with %s", pod.Workload.Kind, pod.WorkloadKey(), optOut.Annotation)
	f.Add(pod.Ref(), optOut.Annotation, pod.Annotations[optOut.Annotation])
	switch {
	case !h.Until.IsZero():
		f.Summary += " until " + text.When(h.Until, v.Now)
		f.Fix = "Wait, or release a pod now:"
	case optOut.For > 0:
		f.Summary += " for " + text.Duration(optOut.For) + " from its start, which is yet to come"
		f.Fix = "Wait, or release a pod now:"
	case pod.Workload.Kind == "Pod" || finishes(pod):
		f.Fix = "Wait for the pod to finish, or release it:"
	default:
		f.Fix = "Remove the annotation from its pod template, or release one pod:"
	}
	f.Suggest(finding.Kubectl("annotate", pod.Ref()) + " " + optOut.Annotation + "-")
}

func (h *Hold) describeOverlap(f *finding.Finding) {
	f.Subject = h.Pod.Template.Ref()
	f.Summary = fmt.Sprintf("%s %s is under %d PDBs (%s), and Kubernetes evicts no pod that has more than one", h.Pod.Workload.Kind, h.Pod.WorkloadKey(), len(h.PDBs), pdbNames(h.PDBs))
	for _, pdb := range h.PDBs[:min(len(h.PDBs), finding.MaxAffected)] {
		selector := pdb.Selector.String()
		if selector == "" {
			selector = "every pod of the namespace"
		}
		f.Add(pdb.Ref(), "spec.selector", selector)
	}
	f.Fix = "Keep one of them: delete the others, or narrow their selectors."
}

// Passing reports whether the hold may end without anyone's help.
func (h *Hold) Passing(v *diagnose.View) bool {
	switch h.Kind {
	case HeldByPod:
		return OptOutOf(v, h.Pod.Template).For > 0 || finishes(h.Pod)
	case HeldByPDB:
		return CheckPDB(v, h.PDBs[0]).recovering(v.Now)
	case HeldByNode, HeldByTwoPDBs:
	}
	return false
}

func finishes(pod *state.Pod) bool { return pod.Finishes || pod.Workload.Kind == "Job" }

// FoldHolds sums up the holds for which there is no room, in one finding of the first one's code.
func FoldHolds(holds []*Hold, effect string) finding.Finding {
	seen := map[*Profile]bool{}
	var hosts []*Profile
	for _, hold := range holds {
		for _, p := range hold.Hosts {
			if !seen[p] {
				seen[p], hosts = true, append(hosts, p)
			}
		}
	}
	f := finding.Finding{
		Code: holds[0].Code(), Severity: finding.Info, Confidence: finding.Confirmed, Subject: "Node/" + hosts[0].Name(),
		Summary: fmt.Sprintf("%d more PDBs or opt-outs %s %s.", len(holds), effect, text.Count(len(hosts), "node")),
		Fix:     "Ask explain_disruption about one nodepool, node or workload to see them.",
	}
	Cover(&f, hosts)
	return f
}

// DriftHolds says what would keep hosts from being replaced if they drifted, by the number of hosts held.
func DriftHolds(v *diagnose.View, hosts []state.Host) []finding.Finding {
	profiles := make([]*Profile, len(hosts))
	for i, host := range hosts {
		profiles[i] = ProfileOf(v, host)
	}
	holds := Holds(v, profiles, Drifted)
	var findings []finding.Finding
	for i, hold := range holds {
		if i == MaxHolds && len(holds) > MaxHolds+1 {
			return append(findings, FoldHolds(holds[i:], "would hold"))
		}
		f := hold.Describe(v)
		f.Summary += ". It would keep " + text.Count(len(hold.Hosts), "node") + " from being replaced."
		if hold.Passing(v) {
			f.Severity = finding.Info
		}
		findings = append(findings, f)
	}
	return findings
}
