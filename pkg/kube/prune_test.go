package kube

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	"github.com/karpentermcp/karpenter-mcp/internal/installation"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Every field is filled, so this fails once the state reads one that is pruned.
func TestPruningLeavesTheStateAsItWas(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0.1).NumElements(1, 2).Funcs(
		func(q *quantity.Quantity, c randfill.Continue) {
			*q = *quantity.NewQuantity(c.Int63n(64), quantity.DecimalSI)
		})
	pods, _ := builtinFor(karpenter.KindPod)
	nodes, _ := builtinFor(karpenter.KindNode)
	for range 200 {
		var pod corev1.Pod
		var node corev1.Node
		filler.Fill(&pod)
		filler.Fill(&node)
		pod.Namespace, pod.Name, node.Name = "apps", "web", "node"
		podMessage, err := pod.Marshal()
		require.NoError(t, err)
		nodeMessage, err := node.Marshal()
		require.NoError(t, err)

		stateFrom := func(prune map[karpenter.Kind]*pruning) []any {
			store := state.NewStore(nil)
			decodedPod, err := pods.unmarshal(podMessage, prune[karpenter.KindPod])
			require.NoError(t, err)
			decodedNode, err := nodes.unmarshal(nodeMessage, prune[karpenter.KindNode])
			require.NoError(t, err)
			store.Put(decodedPod)
			store.Put(decodedNode)
			kept := *store.Current().Pod("apps", "web")
			return []any{kept, store.Current().Node("node")}
		}
		require.Equal(t, stateFrom(nil), stateFrom(unused))
	}
}

func TestOnlyTheControllersPodKeepsItsSettings(t *testing.T) {
	pods, _ := builtinFor(karpenter.KindPod)
	argumentsOf := func(labels map[string]string, variable string) []string {
		message, err := (&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Args: []string{"--log-level=debug"}, Env: []corev1.EnvVar{{Name: variable}}}},
		}}).Marshal()
		require.NoError(t, err)
		decoded, err := pods.decodeProtobuf(message)
		require.NoError(t, err)
		return decoded.(*corev1.Pod).Spec.Containers[0].Args
	}
	assert.Empty(t, argumentsOf(nil, "PORT"))
	assert.Len(t, argumentsOf(nil, installation.ServiceVariable), 1)
	assert.Len(t, argumentsOf(map[string]string{"app.kubernetes.io/name": "karpenter"}, "PORT"), 1)
}

func TestAClaimsManagedFieldsAreCutAndNothingElse(t *testing.T) {
	for given, wanted := range map[string]string{
		`{"metadata":{"managedFields":[{"manager":"a]"}],"name":"x"}}`: `{"metadata":{"managedFields":null,"name":"x"}}`,
		`{"spec":{"metadata":{"managedFields":[1]}},"metadata":{}}`:    `{"spec":{"metadata":{"managedFields":[1]}},"metadata":{}}`,
	} {
		assert.JSONEq(t, wanted, string(withoutManagedFields([]byte(given))))
	}
}
