package synthetic

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const templateHash = "7d9c5b6f48"

func (c *Cluster) namespace(i int) Object {
	namespace := &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	c.rename(namespace, "", namespaceName(i))
	return namespace
}

// replica is a pod of a Deployment that selects a pool. Each workload has requests of its own.
func (c *Cluster) replica(w int, namespace, workload, suffix string) *corev1.Pod {
	pod := c.pod.DeepCopy()
	c.rename(pod, namespace, workload+"-"+templateHash+"-"+suffix)
	pod.GenerateName, pod.OwnerReferences[0].Name = workload+"-"+templateHash+"-", workload+"-"+templateHash
	pod.Labels = map[string]string{"app": workload, "app.kubernetes.io/part-of": namespace, "pod-template-hash": templateHash}
	pod.Spec.NodeSelector, pod.Spec.Affinity = map[string]string{"team": c.PoolName(w)}, nil
	// The strides give the first few hundred the same mean as thousands, so that a small cluster is as full as a large one.
	millicores, mebibytes := int64(100+w*97%251), int64(256+w*197%509)
	if c.shape == Loose {
		millicores /= 2
	}
	pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(millicores, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(mebibytes<<20, resource.BinarySI),
	}
	if w%7 == 0 {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 3, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": workload}},
		}}
	}
	if w < c.pools && w%10 == 4 && c.shape != Loose {
		pod.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true"}
	}
	return pod
}

func (c *Cluster) runningPod(n, slot int) *corev1.Pod {
	suffix := fmt.Sprintf("n%dr%d", n, c.podRounds[[2]int{n, slot}])
	var pod *corev1.Pod
	if slot < daemonsPerNode {
		pod = c.daemonPod.DeepCopy()
		daemon := []string{"aws-node", "kube-proxy"}[slot]
		c.rename(pod, pod.Namespace, daemon+"-"+suffix)
		pod.OwnerReferences[0].Name, pod.Labels["app"] = daemon, daemon
		pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values = []string{nodeName(n)}
	} else {
		w := n%c.pools + c.pools*((n/c.pools+slot)%(c.workloads/c.pools))
		namespace, workload := c.Workload(w)
		pod = c.replica(w, namespace, workload, suffix)
	}
	pod.Spec.NodeName = nodeName(n)
	return pod
}

// runner is the only pod of its owner, as a CI system makes them. They come in five sizes.
func (c *Cluster) runner(i int) *corev1.Pod {
	name := fmt.Sprintf("runner-%05d", i)
	pod := c.replica(1, namespaceName(0), name, "")
	c.rename(pod, pod.Namespace, name)
	pod.GenerateName, pod.Spec.NodeSelector = "", nil
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "actions.github.com/v1alpha1", Kind: "EphemeralRunner", Name: name, UID: pod.UID + "-owner", Controller: new(true)}}
	pod.Labels = map[string]string{"app": "runner", "runner": name, "run-id": fmt.Sprint(i / 3)}
	pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = *resource.NewQuantity(int64(2+i%5), resource.DecimalSI)
	return pod
}

// pendingPod in a troubled cluster has one of four causes, the last being none of its own.
func (c *Cluster) pendingPod(i int) Object {
	w := i % (c.workloads / 10)
	namespace, workload := c.PendingWorkload(w)
	pod := c.replica(w, namespace, workload, fmt.Sprint("p", i))
	switch {
	case c.shape == Runners:
		pod = c.runner(i)
	case c.shape == AtLimits:
		pod.Spec.NodeSelector = nil
		pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = *resource.NewMilliQuantity(int64(4000+w*113%307), resource.DecimalSI)
	case w%4 == 0:
		pod.Spec.NodeSelector["disktype"] = "ssd"
	case w%4 == 1:
		pod.Spec.NodeSelector[corev1.LabelArchStable] = "arm64"
	case w%4 == 2:
		pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = *resource.NewQuantity(int64(1000+w), resource.DecimalSI)
	}
	pod.Spec.NodeName = ""
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: metav1.NewTime(c.began.Add(-10 * time.Minute)),
		Message: fmt.Sprintf("0/%d nodes are available: %d node(s) didn't match Pod's node affinity/selector.", c.nodes, c.nodes),
	}}}
	return pod
}

// mayClose picks half of the PDBs in every tenth pool. One that is closed holds nearly all of its pool's nodes.
func (c *Cluster) mayClose(w int) bool { return w%10 == 0 && w/c.pools%2 == 0 && c.shape != Loose }

func (c *Cluster) pdb(w int, allows bool) Object {
	namespace, workload := c.Workload(w)
	const pods = nodesPerPool * (podsPerNode - daemonsPerNode) / workloadsPerPool
	pdb := &policyv1.PodDisruptionBudget{
		TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		Spec:     policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": workload}}},
		Status:   policyv1.PodDisruptionBudgetStatus{ExpectedPods: pods, DesiredHealthy: pods - 1, CurrentHealthy: pods - 1},
	}
	if allows {
		pdb.Status.DisruptionsAllowed, pdb.Status.CurrentHealthy = 1, pods
	}
	c.rename(pdb, namespace, workload)
	return pdb
}

// newEvent is always of a sort that the server keeps.
func (c *Cluster) newEvent(e int, at time.Time) Object {
	event, n := c.event.DeepCopy(), e/eventsPerNode%c.nodes
	event.Source.Component, event.ReportingController, event.Series, event.EventTime = "karpenter", "karpenter", nil, metav1.MicroTime{}
	event.FirstTimestamp, event.LastTimestamp = metav1.NewTime(at), metav1.NewTime(at)
	about := corev1.ObjectReference{APIVersion: "karpenter.sh/v1", Kind: "NodeClaim", Name: c.ClaimName(n)}
	switch sort := e % eventsPerNode; {
	case sort < 3:
		event.Reason = []string{"Launched", "Registered", "Initialized"}[sort]
		event.Message = fmt.Sprintf("Status condition transitioned, Type: %s, Status: Unknown -> True, Reason: %[1]s", event.Reason)
	case sort < 5:
		event.Reason, event.Message = "Unconsolidatable", "Can't replace with a cheaper node"
	case sort == 5 && n%20 == 0 && c.shape != Loose:
		about.Name = fmt.Sprintf("%s-x%d", c.PoolName(n/20%2), e)
		event.Reason = "InsufficientCapacityError"
		event.Message = "NodeClaim " + about.Name + " event: creating instance, insufficient capacity, with fleet error(s), InsufficientInstanceCapacity: We currently do not have sufficient m6i.2xlarge capacity."
	case sort < 7:
		namespace, workload := c.Workload(n)
		event.Reason, event.Message = "DisruptionBlocked", fmt.Sprintf("Pdb prevents pod evictions (PodDisruptionBudget=[%s/%s])", namespace, workload)
	case sort < 9:
		pod := c.runningPod(n, sort)
		about = corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
		event.Reason, event.Message = "Nominated", "Pod should schedule on: nodeclaim/"+c.ClaimName(n)
	default:
		pod := c.pendingPod(n)
		about = corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.GetNamespace(), Name: pod.GetName()}
		event.Reason, event.Message = "FailedScheduling", "Failed to schedule pod, incompatible requirements"
	}
	event.InvolvedObject = about
	c.rename(event, cmp.Or(about.Namespace, metav1.NamespaceDefault), fmt.Sprintf("event.%016x", e))
	return event
}
