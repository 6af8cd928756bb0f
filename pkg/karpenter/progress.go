package karpenter

import (
	"strings"
	"time"
)

// Stage is a step in a claim's way to a working node.
type Stage string

// The stages, in order.
const (
	StageLaunch         Stage = "launch"         // until the cloud has started a machine
	StageRegistration   Stage = "registration"   // until its Node has joined
	StageInitialization Stage = "initialization" // until the Node is ready, with its resources and no startup taints
	StageDone           Stage = "done"
)

// Progress is the first stage that a claim has not passed.
type Progress struct {
	Stage Stage
	// Failed tells a failure from work in progress.
	Failed bool
	// Condition is the stage's condition, which may be absent.
	Condition Condition
	// Since is when the stage began: the end of the one before it, or the claim's creation.
	Since time.Time
}

var stages = []struct {
	stage     Stage
	condition string
}{
	{StageLaunch, ConditionLaunched},
	{StageRegistration, ConditionRegistered},
	{StageInitialization, ConditionInitialized},
}

// waitingReasons mean progress under any status, since conversion copies v1beta1's False unchanged into v1.
var waitingReasons = map[string]bool{
	"":                           true,
	"AwaitingReconciliation":     true,
	"NotLaunched":                true,
	"MachineNotLaunched":         true,
	"NodeNotFound":               true,
	"RegistrationHookPending":    true,
	"NodeNotReady":               true,
	"StartupTaintsExist":         true,
	"KnownEphemeralTaintsExist":  true,
	"ResourceNotRegistered":      true,
	"DRADriverPoolsNotPublished": true,
}

func progressOf(claim *Object) Progress {
	// A later stage implies the earlier ones, and a bare Ready implies them all.
	next, since := 0, claim.Created
	for i, step := range stages {
		if condition := claim.Conditions.Get(step.condition); condition.True() {
			next = i + 1
			if !condition.Since.IsZero() {
				since = condition.Since
			}
		}
	}
	if next == len(stages) {
		return Progress{Stage: StageDone, Since: since}
	}
	condition := claim.Conditions.Get(stages[next].condition)
	if !condition.Present() && claim.Conditions.Get(ConditionReady).True() {
		return Progress{Stage: StageDone, Since: since}
	}
	return Progress{Stage: stages[next].stage, Failed: isFailure(condition, claim.BeforeV1()), Condition: condition, Since: since}
}

func isFailure(condition Condition, beforeV1 bool) bool {
	if waitingReasons[condition.Reason] {
		return false
	}
	// Providers keep adding launch errors, so any reason there counts.
	if condition.Type == ConditionLaunched || condition.False() && !beforeV1 {
		return true
	}
	reason := strings.ToLower(condition.Reason)
	return reason == "multiplenodesfound" || reason == "unregisteredtaintmissing" ||
		strings.Contains(reason, "fail") || strings.Contains(reason, "error")
}
