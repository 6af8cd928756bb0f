package kube

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// newest collects the time of the last thing that happened. Deadlines and end dates don't count.
type newest struct{ time.Time }

func (n *newest) see(times ...time.Time) {
	for _, t := range times {
		if t.After(n.Time) {
			n.Time = t
		}
	}
}

func newestIn(o object) time.Time {
	var n newest
	n.see(o.GetCreationTimestamp().Time)
	for _, entry := range o.GetManagedFields() {
		if entry.Time != nil {
			n.see(entry.Time.Time)
		}
	}
	// A deletion's timestamp is its deadline: the request came a grace period earlier.
	if deadline, grace := o.GetDeletionTimestamp(), o.GetDeletionGracePeriodSeconds(); deadline != nil && grace != nil && *grace >= 0 {
		n.see(deadline.Add(-time.Duration(*grace) * time.Second))
	}
	switch o := o.(type) {
	case *coordinationv1.Lease:
		if o.Spec.RenewTime != nil {
			n.see(o.Spec.RenewTime.Time)
		}
	case *corev1.Event:
		n.see(o.LastTimestamp.Time, o.EventTime.Time)
		if o.Series != nil {
			n.see(o.Series.LastObservedTime.Time)
		}
	case *corev1.Pod:
		for _, c := range o.Status.Conditions {
			n.see(c.LastTransitionTime.Time)
		}
	case *corev1.Node:
		for _, c := range o.Status.Conditions {
			n.see(c.LastTransitionTime.Time, c.LastHeartbeatTime.Time)
		}
	case *appsv1.Deployment:
		for _, c := range o.Status.Conditions {
			n.see(c.LastTransitionTime.Time, c.LastUpdateTime.Time)
		}
	case *policyv1.PodDisruptionBudget:
		for _, c := range o.Status.Conditions {
			n.see(c.LastTransitionTime.Time)
		}
	case *unstructured.Unstructured:
		status, _ := o.Object["status"].(map[string]any)
		n.seeField(status, "lastPodEventTime")
		conditions, _ := status["conditions"].([]any)
		for _, condition := range conditions {
			fields, _ := condition.(map[string]any)
			n.seeField(fields, "lastTransitionTime")
		}
	}
	return n.Time
}

func (n *newest) seeField(fields map[string]any, name string) {
	text, _ := fields[name].(string)
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		n.see(t)
	}
}
