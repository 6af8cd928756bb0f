package synthetic

import (
	"fmt"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func set(object *unstructured.Unstructured, value any, path ...string) {
	if err := unstructured.SetNestedField(object.Object, value, path...); err != nil {
		panic(err)
	}
}

// system is the controller and the DaemonSets, as recorded.
func (c *Cluster) system() []Object {
	return []Object{
		new(typed[appsv1.Deployment](c.find("Deployment", "karpenter"))), new(typed[corev1.Pod](c.find("Pod", "karpenter-"))), c.lease(c.began),
		new(typed[appsv1.DaemonSet](c.find("DaemonSet", "aws-node"))), new(typed[appsv1.DaemonSet](c.find("DaemonSet", "kube-proxy"))),
	}
}

func (c *Cluster) lease(renewed time.Time) Object {
	lease := typed[coordinationv1.Lease](c.find("Lease", "karpenter-"))
	// Long enough for a cluster that is loaded once and never renewed.
	lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds = new(metav1.NewMicroTime(renewed)), new(int32(3600))
	return &lease
}

func (c *Cluster) nodeClass(p int) Object {
	class := c.class.DeepCopy()
	c.rename(class, "", c.PoolName(p))
	return class
}

// Two pools in five have drifted, and every other one consolidates.
func (c *Cluster) templateDrifted(p int) bool { return p%5 == 0 && c.shape != Loose }
func imageDrifted(p int) bool                 { return p%5 == 1 }

func (c *Cluster) nodePool(p, extraCores int) *unstructured.Unstructured {
	pool, name, cores := c.pool.DeepCopy(), c.PoolName(p), c.nodes/c.pools*8
	c.rename(pool, "", name)
	set(pool, name, "spec", "template", "metadata", "labels", "team")
	set(pool, name, "spec", "template", "spec", "nodeClassRef", "name")
	set(pool, "2000", "spec", "limits", "cpu")
	set(pool, []string{"1m", "Never"}[p%2], "spec", "disruption", "consolidateAfter")
	set(pool, fmt.Sprint(cores+extraCores), "status", "resources", "cpu")
	switch c.shape {
	case AtLimits:
		set(pool, fmt.Sprint(cores+extraCores), "spec", "limits", "cpu")
	case Loose:
		set(pool, fmt.Sprint(2*cores), "spec", "limits", "cpu")
		set(pool, []any{map[string]any{"nodes": "0"}}, "spec", "disruption", "budgets")
	case Troubled, Runners:
	}
	if c.templateDrifted(p) {
		set(pool, "4410", "spec", "template", "metadata", "labels", "cost-center")
		set(pool, "1", "metadata", "annotations", "karpenter.sh/nodepool-hash")
	}
	return pool
}

// Weighted is a pool with a weight that an answer can be polled for.
func (c *Cluster) Weighted(p int, weight int64) Object {
	pool := c.nodePool(p, 0)
	set(pool, weight, "spec", "weight")
	return pool
}

func (c *Cluster) machineLabels(n int) map[string]string {
	labels := c.claim.GetLabels()
	family := []string{"m6i", "m6a", "m7i", "m5"}[n/c.pools%4]
	maps.Copy(labels, map[string]string{
		karpenter.LabelNodePool: c.PoolName(n), "team": c.PoolName(n), "karpenter.k8s.aws/ec2nodeclass": c.PoolName(n),
		corev1.LabelInstanceTypeStable: family + ".2xlarge", corev1.LabelTopologyZone: "us-east-1" + string("abc"[n%3]),
		"karpenter.k8s.aws/instance-family": family, "karpenter.k8s.aws/instance-category": "m", "karpenter.k8s.aws/instance-size": "2xlarge",
		"karpenter.k8s.aws/instance-cpu": "8", "karpenter.k8s.aws/instance-memory": "32768",
	})
	return labels
}

func providerID(n int) string { return fmt.Sprintf("aws:///us-east-1%c/i-%017x", "abc"[n%3], n) }

var room = map[string]any{"cpu": "7910m", "memory": "29317Mi", "pods": "58", "ephemeral-storage": "17Gi"}

func (c *Cluster) nodeClaim(n int, lastPodEvent time.Time) Object {
	claim, p := c.claim.DeepCopy(), n%c.pools
	c.rename(claim, "", c.ClaimName(n))
	claim.SetLabels(c.machineLabels(n))
	claim.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "karpenter.sh/v1", Kind: "NodePool", Name: c.PoolName(p), UID: types.UID("uid-" + c.PoolName(p))}})
	set(claim, c.PoolName(p), "spec", "nodeClassRef", "name")
	set(claim, nodeName(n), "status", "nodeName")
	set(claim, providerID(n), "status", "providerID")
	set(claim, room, "status", "allocatable")
	set(claim, room, "status", "capacity")
	set(claim, lastPodEvent.Format(time.RFC3339), "status", "lastPodEventTime")
	conditions, _, _ := unstructured.NestedSlice(claim.Object, "status", "conditions")
	add := func(conditionType, reason string) {
		conditions = append(conditions, map[string]any{
			"type": conditionType, "status": "True", "reason": reason, "message": reason, "lastTransitionTime": c.began.Add(-time.Hour).Format(time.RFC3339),
		})
	}
	if p%2 == 0 {
		add(karpenter.ConditionConsolidatable, karpenter.ConditionConsolidatable)
	}
	if c.templateDrifted(p) {
		add(karpenter.ConditionDrifted, "NodePoolDrifted")
	} else if imageDrifted(p) {
		add(karpenter.ConditionDrifted, "AMIDrift")
		set(claim, "ami-0123456789abcdef0", "status", "imageID")
	}
	set(claim, conditions, "status", "conditions")
	return claim
}

func (c *Cluster) kubeNode(n int, heartbeat time.Time) Object {
	node := c.node.DeepCopy()
	c.rename(node, "", nodeName(n))
	maps.Copy(node.Labels, c.machineLabels(n))
	node.Labels[corev1.LabelHostname], node.Spec.ProviderID, node.OwnerReferences = node.Name, providerID(n), nil
	for name, amount := range room {
		quantity := resource.MustParse(fmt.Sprint(amount))
		node.Status.Allocatable[corev1.ResourceName(name)], node.Status.Capacity[corev1.ResourceName(name)] = quantity, quantity
	}
	for i := range node.Status.Conditions {
		condition := &node.Status.Conditions[i]
		condition.LastHeartbeatTime = metav1.NewTime(heartbeat)
		if condition.Type == corev1.NodeReady && n%397 == 7 && c.shape != Loose {
			condition.Status, condition.Reason, condition.LastTransitionTime = corev1.ConditionUnknown, "NodeStatusUnknown", metav1.NewTime(c.began.Add(-5*time.Minute))
		}
	}
	return node
}
