package karpenter_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func parse(manifest string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), &object.Object); err != nil {
		panic(err)
	}
	return object
}

// A Provisioner and its Machine read like a NodePool and its NodeClaim.
func Example() {
	pool := karpenter.NewPool(parse(`
apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata: {name: web}
spec:
  providerRef: {name: default}
  ttlSecondsUntilExpired: 86400
  limits: {resources: {cpu: 1k}}`))

	claim := karpenter.NewClaim(parse(`
apiVersion: karpenter.sh/v1alpha5
kind: Machine
metadata:
  name: web-x7k2p
  labels: {karpenter.sh/provisioner-name: web}
status:
  conditions:
  - {type: MachineLaunched, status: "True"}
  - {type: MachineRegistered, status: "False", reason: NodeNotFound}`))

	fmt.Println(pool.Template.ExpireAfter, pool.Limits.Cpu().Value(), pool.Readiness())
	fmt.Println(claim.BelongsTo(pool), claim.Pool.Source)
	fmt.Println(claim.Progress.Stage, claim.Progress.Failed)
	// Output:
	// 24h0m0s 1000 unknown
	// true label
	// registration false
}
