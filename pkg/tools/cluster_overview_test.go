package tools

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
)

func TestTheControllersHealth(t *testing.T) {
	const (
		deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: karpenter, namespace: kube-system}, status: {readyReplicas: %d},
  spec: {replicas: %d, template: {spec: {containers: [{name: controller, image: example.com/karpenter:1.14.1}]}}}}`
		lease = `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: karpenter-leader-election, namespace: kube-system},
  spec: {holderIdentity: a, leaseDurationSeconds: 15, renewTime: "2026-12-25T05:%s.000000Z"}}`
		pod = `{apiVersion: v1, kind: Pod, metadata: {name: karpenter-abc-1, namespace: kube-system, creationTimestamp: "2026-12-01T00:00:00Z", labels: {pod-template-hash: abc},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: karpenter-abc}]}, spec: {nodeName: a, containers: [{name: controller, image: example.com/karpenter:1.14.1}]},
  status: {containerStatuses: [{name: controller, restartCount: 3, lastState: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: %s}}}]}}`
	)
	for _, test := range []struct {
		manifest, mention string
		want              []finding.Code
	}{
		{fmt.Sprintf(deployment, 0, 0), "kubectl scale deployment karpenter -n kube-system", []finding.Code{finding.ControllerDown}},
		{fmt.Sprintf(deployment, 1, 2), "1 of 2 ready", nil},
		{fmt.Sprintf(lease, "09:00"), "holds the leader lease", []finding.Code{finding.ControllerDown}},
		{fmt.Sprintf(lease, "11:50"), "Karpenter is working", nil},
		{fmt.Sprintf(pod, tenMinutesAgo), "out of memory", []finding.Code{finding.ControllerUnstable}},
		{fmt.Sprintf(pod, `"2026-12-20T00:00:00Z"`), "Karpenter is working", nil},
	} {
		r := mustCall(t, recordedCluster(t, "healthy", test.manifest), "cluster_overview")
		ofController := slices.DeleteFunc(r.codes(), func(code finding.Code) bool { return code.Family() != "controller" })
		assert.ElementsMatch(t, test.want, ofController, r.Text)
		assert.Contains(t, r.Text, test.mention)
	}
}

func TestAManagedControllerIsNeverDown(t *testing.T) {
	r := mustCall(t, writtenCluster(t, `
{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general-purpose}, spec: {template: {spec: {nodeClassRef: {group: eks.amazonaws.com, kind: NodeClass, name: default}}}}}
---
{apiVersion: eks.amazonaws.com/v1, kind: NodeClass, metadata: {name: default}, status: {conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop, namespace: apps}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: other, namespace: apps}}`), "cluster_overview")
	assert.NotContains(t, r.codes(), finding.ControllerDown)
	assert.Contains(t, r.Text, "provider EKS Auto Mode")
}

func TestTheOverviewLeadsWithAStallAndShowsEveryCriticalCause(t *testing.T) {
	r := mustCall(t, recordedCluster(t, "launch"), "cluster_overview")
	assert.Equal(t, finding.ControllerStalled, r.codes()[0])
	for _, f := range r.Result.Findings {
		if f.Severity == string(finding.Critical) {
			assert.Contains(t, r.Text, "critical "+f.Code)
		}
	}
}

func TestTheOverviewGivesAFailedLaunchWithoutItsSymptoms(t *testing.T) {
	folder := filepath.Join(recordings, "shortages")
	box := toolboxOn(t, kube.Options{Snapshots: []string{filepath.Join(folder, "cluster.yaml.gz")}, Metrics: filepath.Join(folder, "metrics.txt.gz")})
	codes := mustCall(t, box, "cluster_overview", "limit", 50).codes()
	assert.Contains(t, codes, finding.LaunchQuotaExceeded)
	assert.NotContains(t, codes, finding.PodNoOffering)
	assert.NotContains(t, codes, finding.NodePoolNoInstanceTypes)
	assert.Equal(t, []finding.Code{finding.LaunchQuotaExceeded, finding.PodNoOffering}, mustCall(t, box, "explain_pending_pods", "name", "etl").codes())
}

func TestWithoutPoolsKarpenterIsNotCalledWorking(t *testing.T) {
	assert.Equal(t, "Karpenter is idle.", verdict(nil, false, true))
}
