package kube_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
)

func TestDemoLoadsWithMetricsAndNoSecrets(t *testing.T) {
	source, sink := open(t, kube.Options{Demo: true})
	require.NoError(t, source.Wait(t.Context()))

	assert.Equal(t, kube.OriginDemo, source.Status().Origin)
	assert.NotEmpty(t, sink.names("NodePool"))
	assert.Equal(t, []string{"kube-system/karpenter"}, sink.names("Deployment"))
	assert.Equal(t, []string{"kube-system/karpenter-leader-election"}, sink.names("Lease"))
	assert.NotContains(t, sink.json(t), "canary-")

	metrics, err := source.Metrics(t.Context())
	require.NoError(t, err)
	text, err := io.ReadAll(metrics)
	require.NoError(t, err)
	assert.Contains(t, string(text), "karpenter_cloudprovider_instance_type_cpu_cores")
}
