package tools

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
)

func TestPendingPodsAreFoundByAnyName(t *testing.T) {
	box := recordedCluster(t, "pending", `{apiVersion: v1, kind: Pod,
  metadata: {namespace: jobs, name: backup-29000000-abcde, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: backup-29000000}]},
  spec: {containers: [{name: main}], schedulingGates: [{name: hold}]}}`)

	for _, name := range []string{"payments", "apps/payments", "deployment/payments", "Deployment/apps/payments"} {
		assert.Equal(t, []finding.Code{finding.PodTaintNotTolerated}, mustCall(t, box, "explain_pending_pods", "name", name).codes(), name)
	}
	for _, name := range []string{"backup", "backup-29000000", "backup-29000000-abcde"} {
		assert.Equal(t, []finding.Code{finding.PodNotProvisionable}, mustCall(t, box, "explain_pending_pods", "name", name).codes(), name)
	}
	assert.Contains(t, mustCall(t, box, "explain_pending_pods", "name", "payments").Text, "lacks team=secure.")
}

func TestPodsThatAreNotPendingAreSaidToBeSo(t *testing.T) {
	box := recordedCluster(t, "pending", `{apiVersion: v1, kind: Pod, metadata: {namespace: jobs, name: pulling}, spec: {nodeName: a, containers: [{name: main}]},
  status: {phase: Pending, containerStatuses: [{name: main, state: {waiting: {reason: ImagePullBackOff}}}]}}`)

	assert.Contains(t, mustCall(t, box, "explain_pending_pods", "name", "pulling").Summary, "has not started (ImagePullBackOff)")
	assert.Equal(t, "No pod in jobs is waiting for a node.", mustCall(t, box, "explain_pending_pods", "namespace", "jobs").Summary)
	_, err := box.Call(t.Context(), "explain_pending_pods", map[string]any{"name": "paymnts"})
	require.ErrorContains(t, err, "Nearest: apps/payments")
	_, err = box.Call(t.Context(), "explain_pending_pods", map[string]any{"namespace": "aps"})
	require.ErrorContains(t, err, "Nearest: apps")
}

func TestMetricsThatTheUserNamedAreAGapWhenUnreadable(t *testing.T) {
	folder := filepath.Join(recordings, "pending")
	page := filepath.Join(t.TempDir(), "login.html")
	require.NoError(t, os.WriteFile(page, []byte("<html>Sign in</html>"), 0o600))
	ask := func(metrics string) reply {
		box := toolboxOn(t, kube.Options{Snapshots: []string{filepath.Join(folder, "cluster.yaml.gz")}, Metrics: metrics})
		return mustCall(t, box, "explain_pending_pods", "name", "warehouse")
	}

	for metrics, origin := range map[string]string{filepath.Join(folder, "metrics.txt.gz"): "the controller's metrics", "": "built-in table"} {
		r := ask(metrics)
		assert.Empty(t, r.Gaps)
		assert.Contains(t, r.Text, origin)
	}
	for _, metrics := range []string{page, filepath.Join(folder, "no-such-file")} {
		r := ask(metrics)
		assert.Equal(t, []karpenter.Kind{"Metrics"}, r.Gaps)
		assert.Equal(t, []finding.Code{finding.PodTooLarge}, r.codes())
	}
}
