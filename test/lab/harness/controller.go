package harness

import (
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Running reports whether Karpenter has not been crashed.
func (c *Cluster) Running() bool { return !c.crashed }

// Crash kills Karpenter for good, and shows its pod as the kubelet would in a crash loop.
func (c *Cluster) Crash() {
	c.t.Helper()
	c.controller.Stop()
	c.crashed = true
	c.editPod(ControllerApp, func(pod *corev1.Pod, container *corev1.ContainerStatus) {
		restarted(container, 6, "Error", 2)
		container.Ready, container.Started = false, new(false)
		container.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{
			Reason: "CrashLoopBackOff", Message: "back-off 5m0s restarting failed container=controller pod=" + pod.Name,
		}}
		for i, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady {
				pod.Status.Conditions[i] = corev1.PodCondition{Type: condition.Type, Status: corev1.ConditionFalse, Reason: "ContainersNotReady", LastTransitionTime: metav1.Now()}
			}
		}
	})
}

// ReportOutOfMemory shows an App's first pod as just back from its latest kill. Karpenter's own process runs on.
func (c *Cluster) ReportOutOfMemory(app string, times int32) {
	c.t.Helper()
	c.editPod(app, func(_ *corev1.Pod, container *corev1.ContainerStatus) {
		restarted(container, times, "OOMKilled", 137)
		container.State.Running.StartedAt = metav1.Now()
	})
}

func restarted(container *corev1.ContainerStatus, times int32, reason string, exitCode int32) {
	container.RestartCount = times
	container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		Reason: reason, ExitCode: exitCode, StartedAt: metav1.NewTime(time.Now().Add(-time.Second)), FinishedAt: metav1.Now(),
	}
}

func (c *Cluster) editPod(app string, edit func(*corev1.Pod, *corev1.ContainerStatus)) {
	c.t.Helper()
	pod := &c.Pods(app)[0]
	// A patch, since an update from the cache's copy could conflict.
	patch := client.MergeFrom(pod.DeepCopy())
	edit(pod, &pod.Status.ContainerStatuses[0])
	require.NoError(c.t, c.Client.Status().Patch(c.t.Context(), pod, patch))
}
