// Package lifecycle says why a claim has not become a working node, also after Karpenter has deleted it.
package lifecycle

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Troubled reports whether a claim has failed, or has waited too long for one stage.
func Troubled(v *diagnose.View, claim *karpenter.Claim) bool { return simulate.Stuck(v.Reading, claim) }

// Explain returns why a claim is stuck, the root cause first. It is empty for one that is ready or on its way.
func Explain(v *diagnose.View, claim *karpenter.Claim) []finding.Finding {
	if claim.Terminating() && !claim.Progress.Failed {
		// What it was waiting for no longer matters, unless that is why Karpenter deleted it.
		if event := failureEvent(v, claim.Name); event != nil {
			return explainEvent(v, event)
		}
		if giveUp := Deadline(v, claim); giveUp.IsZero() || claim.Deleted.Before(giveUp) {
			return nil
		}
	}
	if !Troubled(v, claim) {
		return nil
	}
	switch claim.Progress.Stage {
	case karpenter.StageLaunch:
		return explainLaunch(v, claim)
	case karpenter.StageRegistration:
		return []finding.Finding{explainRegistration(v, claim)}
	default:
		return explainInitialization(v, claim)
	}
}

// Findings explains every troubled claim and every pool's recent failures.
func Findings(v *diagnose.View) []finding.Finding {
	findings := ExplainAll(v, v.Starting())
	for _, pool := range v.Pools() {
		findings = append(append(findings, RecentFailures(v, pool)...), OfPool(v, pool)...)
	}
	return finding.Distinct(findings)
}

// ExplainAll gives one finding for each cause among some claims, told by the claim that has waited longest.
func ExplainAll(v *diagnose.View, claims []*karpenter.Claim) []finding.Finding {
	var order []symptom
	groups := map[symptom][]*karpenter.Claim{}
	for _, claim := range claims {
		if !Troubled(v, claim) || claim.Terminating() {
			continue
		}
		shown := symptomOf(v, claim)
		if groups[shown] == nil {
			order = append(order, shown)
		}
		groups[shown] = append(groups[shown], claim)
	}
	var findings []finding.Finding
	for _, shown := range order {
		group := groups[shown]
		slices.SortStableFunc(group, func(a, b *karpenter.Claim) int { return a.Progress.Since.Compare(b.Progress.Since) })
		for _, f := range Explain(v, group[0]) {
			if len(group) > 1 && f.Subject == group[0].Ref() {
				f.Covers(Names(group))
			}
			findings = append(findings, f)
		}
	}
	return finding.Distinct(findings)
}

// symptom is what claims with one cause have in common.
type symptom struct {
	pool           string
	stage          karpenter.Stage
	reason, detail string
}

func symptomOf(v *diagnose.View, claim *karpenter.Claim) symptom {
	condition := claim.Progress.Condition
	shown := symptom{pool: claim.Pool.Name, stage: claim.Progress.Stage, reason: condition.Reason, detail: condition.Message}
	if shown.stage == karpenter.StageLaunch {
		// Messages carry request IDs and instance types, so only their meaning is compared.
		shown.detail = meaningOf(v, claim.Class, condition.Reason+": "+condition.Message).Cause
	} else if node := v.NodeOf(claim); node != nil {
		// What follows a colon has durations and addresses.
		ready := node.Condition(corev1.NodeReady)
		complaint, _, _ := strings.Cut(ready.Message, ":")
		shown.detail += "; " + ready.Reason + "; " + complaint
	} else if shown.stage == karpenter.StageRegistration && unmatchedNode(v, claim) != nil {
		shown.detail += "; joined"
	} else if flaw := nodeclass.KeepsFromJoining(v, claim); flaw != nil {
		shown.detail += "; " + flaw.Cause
	}
	return shown
}

// Names lists claims by name.
func Names(claims []*karpenter.Claim) []string {
	names := make([]string, len(claims))
	for i, claim := range claims {
		names[i] = claim.Name
	}
	return names
}

func about(claim *karpenter.Claim, code finding.Code, summary string) finding.Finding {
	return finding.Finding{Code: code, Severity: finding.Critical, Confidence: finding.Confirmed, Subject: claim.Ref(), Summary: summary}
}

// addStage shows the condition of the stage that the claim is in.
func addStage(v *diagnose.View, f *finding.Finding, claim *karpenter.Claim) {
	if condition := claim.Progress.Condition; condition.Present() {
		f.Evidence = append(f.Evidence, v.ConditionEvidence(&claim.Object, condition))
	}
}
