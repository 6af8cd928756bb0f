package tools

import (
	"encoding/json"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
)

func capacityOf(t *testing.T, box *Toolbox, arguments ...any) (a capacityAnswer) {
	t.Helper()
	require.NoError(t, json.Unmarshal(mustCall(t, box, "show_capacity", arguments...).JSON, &a))
	return a
}

func TestCapacityNeverCountsAnUnknownPriceAsZero(t *testing.T) {
	a := capacityOf(t, recordedCluster(t, "healthy"), "group_by", "capacity_type")
	require.Len(t, a.Groups, 2)
	assert.InDelta(t, 3*0.0765, *a.Groups[0].Hourly, 0.001, "three c6a.large")
	assert.Equal(t, "spot", a.Groups[1].Name)
	assert.Nil(t, a.Groups[1].Hourly)
	assert.Equal(t, 1, a.Total.Unpriced)
	assert.Contains(t, a.Summary, "at least $")
}

func TestCapacityOfNamespacesAndIdleAddUpToTheWhole(t *testing.T) {
	box := toolboxOn(t, kube.Options{Demo: true})
	a := capacityOf(t, box, "group_by", "namespace")
	assert.InDelta(t, *a.Total.Monthly, *a.Total.IdleMonthly+lo.SumBy(a.Groups, func(g capacityGroup) float64 { return *g.Monthly }), float64(len(a.Groups)))
	assert.Equal(t, a.Groups[0].Monthly, capacityOf(t, box, "namespace", a.Groups[0].Name).Total.Monthly)
	_, err := box.Call(t.Context(), "show_capacity", map[string]any{"namespace": "kube-systen"})
	assert.ErrorContains(t, err, "Nearest: kube-system")
}

func TestCapacitySaysWhatKeepsTheEmptiestNodes(t *testing.T) {
	a := capacityOf(t, recordedCluster(t, "disruption"), "nodepool", "api")
	require.Len(t, a.Emptiest, 2)
	assert.Equal(t, []string{"disruption.policy", "disruption.pdb"}, a.Emptiest[0].KeptBy)
}

func TestCapacityWithoutPodsCallsNoNodeEmpty(t *testing.T) {
	a := capacityOf(t, writtenCluster(t, `
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: web-1}
status: {providerID: "aws:///a/i-1", allocatable: {cpu: "2"}}`))
	assert.Equal(t, capacityLoad{Allocatable: 2}, a.Total.CPU)
	assert.Zero(t, a.Sparse)
}

func TestANodeWhoseAcceleratorsAreTakenInPartsIsNotIdle(t *testing.T) {
	for requested, offered := range map[string]string{
		"{nvidia.com/mig-3g.20gb: 2}":    "{nvidia.com/mig-3g.20gb: 2}",
		"{aws.amazon.com/neuroncore: 2}": "{aws.amazon.com/neuron: 1, aws.amazon.com/neuroncore: 2}",
	} {
		s := newSketch(t)
		twoIdleNodes(s)
		s.edit("Node/web-1", "status: {allocatable: "+offered+"}")
		s.edit("Pod/apps/shop-1", "spec: {containers: [{name: main, resources: {requests: "+requested+"}}]}")
		assert.Len(t, capacityOf(t, s.open()).Emptiest, 1, requested)
	}
}
