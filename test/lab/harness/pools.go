package harness

import (
	"encoding/json"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

// Short names for the labels and resources that tests use most.
const (
	Arch         = corev1.LabelArchStable
	Zone         = corev1.LabelTopologyZone
	InstanceType = corev1.LabelInstanceTypeStable
	CapacityType = karpv1.CapacityTypeLabelKey
	Category     = "karpenter.k8s.aws/instance-category"
	Family       = "karpenter.k8s.aws/instance-family"
	CPUs         = "karpenter.k8s.aws/instance-cpu"
	GPU          = "nvidia.com/gpu"
	// Team is the label by which an App selects a Pool.
	Team = "team"
)

// Merge applies a merge patch, written in YAML, to any value. It panics on an unknown field.
func Merge[T any](into *T, patch string) {
	merged := lo.Must(jsonpatch.MergePatch(lo.Must(json.Marshal(into)), lo.Must(yaml.YAMLToJSON([]byte(patch)))))
	var result T
	lo.Must0(yaml.UnmarshalStrict(merged, &result))
	*into = result
}

// Class is an EC2NodeClass that resolves in a new world, with each YAML patch merged into its spec.
func Class(name string, patches ...string) *awsv1.EC2NodeClass {
	class := &awsv1.EC2NodeClass{
		TypeMeta:   metav1.TypeMeta{APIVersion: "karpenter.k8s.aws/v1", Kind: "EC2NodeClass"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: awsv1.EC2NodeClassSpec{
			Role:                       "karpenter-node",
			AMISelectorTerms:           []awsv1.AMISelectorTerm{{Alias: "al2023@" + world.New().Release}},
			SubnetSelectorTerms:        []awsv1.SubnetSelectorTerm{{Tags: world.Discovery()}},
			SecurityGroupSelectorTerms: []awsv1.SecurityGroupSelectorTerm{{Tags: world.Discovery()}},
		},
	}
	for _, patch := range patches {
		Merge(&class.Spec, patch)
	}
	return class
}

// PoolOption changes a Pool.
type PoolOption = func(*karpv1.NodePool)

// Pool is a NodePool on the class "default" that launches on-demand amd64
// machines of the c, m and r categories, labels them team=name and never consolidates.
func Pool(name string, options ...PoolOption) *karpv1.NodePool {
	pool := &karpv1.NodePool{TypeMeta: metav1.TypeMeta{APIVersion: "karpenter.sh/v1", Kind: "NodePool"}, ObjectMeta: metav1.ObjectMeta{Name: name}}
	pool.Spec.Template.Labels = map[string]string{Team: name}
	pool.Spec.Template.Spec.ExpireAfter = karpv1.MustParseNillableDuration("720h")
	pool.Spec.Disruption.ConsolidationPolicy = karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized
	defaults := []PoolOption{OnClass("default"), In(CapacityType, "on-demand"), In(Arch, "amd64"), In(Category, "c", "m", "r")}
	for _, option := range slices.Concat(defaults, options) {
		option(pool)
	}
	return pool
}

// OnClass names the pool's EC2NodeClass.
func OnClass(name string) PoolOption {
	return func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.NodeClassRef = &karpv1.NodeClassReference{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass", Name: name}
	}
}

// Require adds a requirement, in place of any other on its key.
func Require(requirement karpv1.NodeSelectorRequirementWithMinValues) PoolOption {
	return func(pool *karpv1.NodePool) {
		spec := &pool.Spec.Template.Spec
		spec.Requirements = append(slices.DeleteFunc(spec.Requirements, func(r karpv1.NodeSelectorRequirementWithMinValues) bool {
			return r.Key == requirement.Key
		}), requirement)
	}
}

// Need is Require without minValues.
func Need(key string, operator corev1.NodeSelectorOperator, values ...string) PoolOption {
	return Require(karpv1.NodeSelectorRequirementWithMinValues{Key: key, Operator: operator, Values: values})
}

// In is Need with the commonest operator.
func In(key string, values ...string) PoolOption {
	return Need(key, corev1.NodeSelectorOpIn, values...)
}

// Spec merges YAML into the pool's spec.
func Spec(patch string) PoolOption {
	return func(pool *karpv1.NodePool) { Merge(&pool.Spec, patch) }
}

// Template merges YAML into the pool's spec.template.spec.
func Template(patch string) PoolOption {
	return func(pool *karpv1.NodePool) { Merge(&pool.Spec.Template.Spec, patch) }
}

// Disruption merges YAML into the pool's spec.disruption.
func Disruption(patch string) PoolOption {
	return func(pool *karpv1.NodePool) { Merge(&pool.Spec.Disruption, patch) }
}

// Frozen gives a pool a budget of no nodes, so that drifted ones stay to be looked at.
var Frozen = Disruption(`budgets: [{nodes: "0"}]`)
