package karpenter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

var poolsOfEachGeneration = map[string]string{
	"v1": `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: web}
spec:
  weight: 10
  limits: {cpu: 1000}
  disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 30s}
  template:
    metadata: {labels: {team: web}}
    spec:
      expireAfter: 1440m
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      taints: [{key: web, effect: NoSchedule}]
      requirements: [{key: cpu, operator: Gt, values: [4]}]`,
	"v1beta1": `
apiVersion: karpenter.sh/v1beta1
kind: NodePool
metadata: {name: web}
spec:
  weight: 10
  limits: {cpu: 1k}
  disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 30s, expireAfter: 24h}
  template:
    metadata: {labels: {team: web}}
    spec:
      nodeClassRef: {apiVersion: karpenter.k8s.aws/v1beta1, name: default}
      taints: [{key: web, effect: NoSchedule}]
      requirements: [{key: cpu, operator: Gt, values: ["4"]}]`,
	"v1alpha5": `
apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata: {name: web}
spec:
  weight: 10
  limits: {resources: {cpu: "1000"}}
  ttlSecondsAfterEmpty: 30
  ttlSecondsUntilExpired: 86400
  labels: {team: web}
  providerRef: {apiVersion: karpenter.k8s.aws/v1alpha1, name: default}
  taints: [{key: web, effect: NoSchedule}]
  requirements: [{key: cpu, operator: Gt, values: ["4"]}]`,
}

func TestEveryGenerationGivesOnePool(t *testing.T) {
	for generation, manifest := range poolsOfEachGeneration {
		t.Run(generation, func(t *testing.T) {
			pool := karpenter.NewPool(parse(manifest))
			assert.Empty(t, pool.Problems)
			assert.Equal(t, generation != "v1", pool.BeforeV1())
			assert.EqualValues(t, 10, pool.Weight)
			assert.EqualValues(t, 1000, pool.Limits.Cpu().Value())
			assert.Equal(t, karpenter.WhenEmpty, pool.Disruption.Policy)
			assert.Equal(t, new(30*time.Second), pool.Disruption.ConsolidateAfter)
			assert.Equal(t, new(24*time.Hour), pool.Template.ExpireAfter)
			assert.Equal(t, map[string]string{"team": "web"}, pool.Template.Labels)
			assert.Equal(t, "karpenter.k8s.aws", pool.Template.Class.Group)
			assert.Equal(t, []corev1.Taint{{Key: "web", Effect: "NoSchedule"}}, pool.Template.Taints)
			assert.Equal(t, []karpenter.Requirement{{Key: "cpu", Operator: "Gt", Values: []string{"4"}}}, pool.Template.Requirements)
		})
	}
}

func TestPoolDefaults(t *testing.T) {
	bare := karpenter.NewPool(parse(`{apiVersion: karpenter.sh/v1, kind: NodePool}`))
	assert.Equal(t, karpenter.Disruption{Policy: karpenter.WhenEmptyOrUnderutilized, ConsolidateAfter: new(time.Duration), Budgets: []karpenter.Budget{{Nodes: "10%"}}}, bare.Disruption)
	assert.Equal(t, new(720*time.Hour), bare.Template.ExpireAfter)

	never := karpenter.NewPool(parse(`{apiVersion: karpenter.sh/v1, kind: NodePool, spec: {disruption: {consolidateAfter: Never, budgets: []}, template: {spec: {expireAfter: Never}}}}`))
	assert.Nil(t, never.Disruption.ConsolidateAfter)
	assert.Nil(t, never.Template.ExpireAfter)
	assert.Empty(t, never.Disruption.Budgets)

	provisioner := karpenter.NewPool(parse(`{apiVersion: karpenter.sh/v1alpha5, kind: Provisioner}`))
	assert.Equal(t, karpenter.Disruption{Policy: karpenter.WhenEmpty}, provisioner.Disruption)
	assert.Nil(t, provisioner.Template.ExpireAfter)
}

func TestAMalformedFieldSpoilsOnlyItself(t *testing.T) {
	pool := karpenter.NewPool(parse(`
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: web}
spec:
  weight: heavy
  limits: {cpu: lots, memory: 8Gi, gpu: "1e999999999"}
  disruption: {budgets: [{nodes: 3, duration: soon}]}
  template: {spec: {taints: none}}`))
	assert.Equal(t, []string{
		"spec.disruption.budgets[0].duration is not a duration", "spec.limits.cpu is not a quantity", "spec.limits.gpu is not a quantity",
		"spec.template.spec.taints is not a list", "spec.weight is not a whole number",
	}, pool.Problems)
	assert.Equal(t, "8Gi", pool.Limits.Memory().String())
	assert.Equal(t, []karpenter.Budget{{Nodes: "3"}}, pool.Disruption.Budgets)
}

func TestReadiness(t *testing.T) {
	for conditions, want := range map[string]karpenter.Readiness{
		`[]`:                               karpenter.ReadinessUnknown,
		`[{type: Ready, status: "True"}]`:  karpenter.Ready,
		`[{type: Ready, status: True}]`:    karpenter.Ready,
		`[{type: Ready, status: "False"}]`: karpenter.NotReady,
		`[{type: Ready, status: Unknown}]`: karpenter.ReadinessUnknown,
		`[{type: Ready, status: "True", observedGeneration: 3}]`:  karpenter.Ready,
		`[{type: Ready, status: "True", observedGeneration: 2}]`:  karpenter.ReadinessUnknown,
		`[{type: Ready, status: "False", observedGeneration: 2}]`: karpenter.ReadinessUnknown,
	} {
		pool := karpenter.NewPool(parse(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {generation: 3}, status: {conditions: ` + conditions + `}}`))
		assert.Equal(t, want, pool.Readiness(), conditions)
	}
}

func FuzzNormalize(f *testing.F) {
	for _, manifest := range poolsOfEachGeneration {
		f.Add(manifest)
	}
	f.Add(`{kind: Machine, metadata: {name: 7, labels: [], ownerReferences: [1, {kind: NodePool}]}, spec: 3, status: {conditions: [null, x, {type: {}}], amis: {}}}`)
	f.Add(`{kind: EC2NodeClass, spec: {blockDeviceMappings: [[], {ebs: 1}], amiSelector: {aws-ids: 1}, kubelet: {maxPods: 1.5}}}`)
	f.Fuzz(func(t *testing.T, manifest string) {
		object := &unstructured.Unstructured{}
		if yaml.Unmarshal([]byte(manifest), &object.Object) != nil {
			return
		}
		before, _ := yaml.Marshal(object.Object)
		read := func() []any {
			return []any{karpenter.NewPool(object), karpenter.NewClaim(object), karpenter.NewClass(object), karpenter.NewOverlay(object)}
		}
		first := read()
		require.Equal(t, first, read(), "map order shows")
		after, _ := yaml.Marshal(object.Object)
		require.Equal(t, before, after, "the input was changed")
	})
}
