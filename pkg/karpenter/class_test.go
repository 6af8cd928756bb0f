package karpenter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func TestClassesOfEachProvider(t *testing.T) {
	template := karpenter.NewClass(parse(`{apiVersion: karpenter.k8s.aws/v1alpha1, kind: AWSNodeTemplate, metadata: {name: default}, spec: {subnetSelector: {tier: private}, amiSelector: {"aws::ids": ami-1}}}`))
	assert.Equal(t, map[string]string{"tier": "private"}, template.SubnetSelectors[0].Tags)
	assert.Equal(t, "ami-1", template.ImageSelectors[0].ID)

	azure := karpenter.NewClass(parse(`{apiVersion: karpenter.azure.com/v1beta1, kind: AKSNodeClass, metadata: {name: default}, spec: {imageFamily: Ubuntu, maxPods: 30}, status: {images: [{id: /gallery/1}]}}`))
	assert.Equal(t, "/gallery/1", azure.Images[0].ID)
	assert.EqualValues(t, 30, *azure.Kubelet.MaxPods)

	stranger := karpenter.NewClass(parse(`{apiVersion: example.com/v1, kind: Shape, spec: {imageFamily: {id: 3}}, status: {subnets: two, conditions: [{type: Ready, status: "True"}]}}`))
	assert.Empty(t, stranger.Problems)
	assert.Equal(t, karpenter.Ready, stranger.Readiness())

	byName := karpenter.NewPool(parse(`{apiVersion: karpenter.sh/v1beta1, kind: NodePool, spec: {template: {spec: {nodeClassRef: {name: default}}}}}`))
	provisioner := karpenter.NewPool(parse(`{apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, spec: {providerRef: {name: default}}}`))
	assert.True(t, byName.Uses(azure))
	assert.False(t, byName.Uses(template))
	assert.True(t, provisioner.Uses(template))
	assert.False(t, provisioner.Uses(azure))
}
