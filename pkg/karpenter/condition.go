package karpenter

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ConditionReady is the type of the condition that sums up a pool, class or claim. See [Object.Readiness].
const ConditionReady = "Ready"

// Types of a pool's conditions. A class may have the first too.
const (
	ConditionValidationSucceeded     = "ValidationSucceeded"
	ConditionNodeClassReady          = "NodeClassReady"
	ConditionNodeRegistrationHealthy = "NodeRegistrationHealthy"
)

// Types of a claim's conditions, spelled as in v1, in the order of its life.
const (
	ConditionLaunched            = "Launched"
	ConditionRegistered          = "Registered"
	ConditionInitialized         = "Initialized"
	ConditionDrifted             = "Drifted"
	ConditionConsolidatable      = "Consolidatable"
	ConditionDisruptionReason    = "DisruptionReason"
	ConditionDrained             = "Drained"
	ConditionVolumesDetached     = "VolumesDetached"
	ConditionInstanceTerminating = "InstanceTerminating"
)

// Condition is one entry of status.conditions. The zero value stands for one that is absent.
type Condition struct {
	// Type is spelled as in v1: a Machine's "MachineLaunched" is "Launched".
	Type    string
	Status  metav1.ConditionStatus
	Reason  string
	Message string
	// Since is when Status last changed. A new reason alone does not move it.
	Since time.Time
	// Stale is set when the condition was written for an earlier generation of the object.
	Stale bool
}

// Present reports whether the object has the condition at all.
func (c Condition) Present() bool { return c.Type != "" }

// True reports whether the status is True.
func (c Condition) True() bool { return c.Status == metav1.ConditionTrue }

// False reports whether the status is False, which an absent or Unknown condition's is not.
func (c Condition) False() bool { return c.Status == metav1.ConditionFalse }

// Conditions are an object's conditions, in the order of its status.
type Conditions []Condition

// Get returns the condition of a type, or the zero value.
func (all Conditions) Get(conditionType string) Condition {
	for i := range all {
		if all[i].Type == conditionType {
			return all[i]
		}
	}
	return Condition{}
}

func (o *Object) readCondition(f *field) Condition {
	observed := f.at("observedGeneration").integer()
	condition := Condition{
		Type:    f.at("type").word(),
		Status:  readStatus(f.at("status")),
		Reason:  f.at("reason").word(),
		Message: f.at("message").text(),
		Since:   f.at("lastTransitionTime").time(),
		Stale:   observed > 0 && observed < o.Generation,
	}
	if o.isAlpha() {
		condition.Type = strings.TrimPrefix(condition.Type, "Machine")
	}
	return condition
}

// readStatus also takes the booleans that YAML makes of an unquoted True or False.
func readStatus(f *field) metav1.ConditionStatus {
	switch status := f.text(); {
	case strings.EqualFold(status, "true"):
		return metav1.ConditionTrue
	case strings.EqualFold(status, "false"):
		return metav1.ConditionFalse
	}
	return metav1.ConditionUnknown
}
