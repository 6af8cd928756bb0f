package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          env: [{name: TOKEN, value: canary-token}]
          resources: {requests: {cpu: 500m}, limits: {cpu: 1}}
`

func TestPodsAreFoundInAnyKind(t *testing.T) {
	const spec = "spec: {containers: [{name: a, image: a}]}"
	for text, want := range map[string][]int{
		deployment: {3},
		"{apiVersion: v1, kind: Pod, " + spec + "}": {1},
		"{apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {parallelism: 8, completions: 5, template: {" + spec + "}}}}}":                              {5},
		"{apiVersion: argoproj.io/v1alpha1, kind: Rollout, spec: {replicas: 0, template: {" + spec + "}}}":                                                            {0},
		"{apiVersion: ray.io/v1, kind: RayCluster, spec: {headGroupSpec: {template: {" + spec + "}}, workerGroupSpecs: [{replicas: 4, template: {" + spec + "}}]}}":   {1, 4},
		"{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, spec: {replicatedJobs: [{replicas: 2, template: {spec: {parallelism: 3, template: {" + spec + "}}}}]}}": {6},
	} {
		workload := WorkloadOf(mustRead(t, text)[0])
		require.NotNil(t, workload, text)
		assert.Empty(t, workload.Problems)
		var replicas []int
		for _, set := range workload.Sets {
			replicas = append(replicas, set.Replicas)
		}
		assert.Equal(t, want, replicas, text)
	}
	assert.Nil(t, WorkloadOf(mustRead(t, "{apiVersion: v1, kind: Service, spec: {ports: []}}")[0]))
}

func TestAWorkloadsFaultNamesItsField(t *testing.T) {
	const pod = "spec.template.spec."
	const affinity = "      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: in, values: [b]}]}]}}}\n"
	for _, c := range []struct{ from, to, field string }{
		{"apps/v1", "extensions/v1beta1", "apiVersion"},
		{"replicas: 3", "replicas: three", "spec.replicas"},
		{"matchLabels: {app: web}", "matchLabels: {app: api}", "spec.selector"},
		{"containers:", "container:", pod + "container"},
		{"      containers:", "      nodeSelectors: {a: b}\n      containers:", pod + "nodeSelectors"},
		{"      containers:", affinity + "      containers:", pod + "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0].operator"},
		{"500m", "2GB", pod + "containers[0].resources.requests.cpu"},
		{"500m", "'1e999999999'", pod + "containers[0].resources.requests.cpu"},
		{"500m", "2", pod + "containers[0].resources.requests.cpu"},
		{"canary-token", "[canary-token]", pod + "containers.env.value"},
	} {
		problems := WorkloadOf(mustRead(t, strings.Replace(deployment, c.from, c.to, 1))[0]).Problems
		require.Len(t, problems, 1, c.to)
		assert.Equal(t, c.field, problems[0].Field)
		assert.NotContains(t, fmt.Sprint(problems), "canary")
	}
}

func TestAWorkloadsPlaceholdersAreNamedWhereTheyMatter(t *testing.T) {
	text := strings.NewReplacer("replicas: 3", "replicas: ${REPLICAS}", "image: web", "image: ${IMAGE}", "app: web", "app: <<APP>>").Replace(deployment)
	workload := WorkloadOf(mustRead(t, text)[0])
	assert.Empty(t, workload.Problems)
	assert.Equal(t, []string{"spec.replicas"}, workload.Unfilled)
}
