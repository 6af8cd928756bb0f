package preview_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
)

func affinity(when, terms string) AppOption {
	return PodSpec("affinity: {nodeAffinity: {" + when + "DuringSchedulingIgnoredDuringExecution: " + terms + "}}")
}

func needs(expressions ...string) AppOption {
	return affinity("required", "{nodeSelectorTerms: [{matchExpressions: ["+strings.Join(expressions, "]}, {matchExpressions: [")+"]}]}")
}

func prefers(expression string) AppOption {
	return affinity("preferred", "[{weight: 1, preference: {matchExpressions: ["+expression+"]}}]")
}

func tolerates(key string) AppOption {
	return PodSpec("tolerations: [{key: " + key + ", operator: Exists}]")
}

func cpu(amount string) AppOption    { return Request("cpu", amount) }
func memory(amount string) AppOption { return Request("memory", amount) }

// workloads has the pool that each is meant to exercise, which is checked against Karpenter too.
var workloads = []struct {
	pool    string
	options []AppOption
}{
	{"small", nil},
	{"small", []AppOption{cpu("1780m")}},
	{"small", []AppOption{cpu("1790m")}},
	{"small", []AppOption{memory("20Gi")}},
	{"general", []AppOption{cpu("6")}},
	{"general", []AppOption{memory("100Gi")}},
	{"general", []AppOption{cpu("40"), memory("300Gi")}},
	{"general", []AppOption{On("general")}},
	{"general", []AppOption{Select(InstanceType, "r6i.4xlarge")}},
	{"small", []AppOption{Select(Zone, "us-east-1c"), Select(Family, "m6i")}},
	{"general", []AppOption{needs("{key: " + CPUs + ", operator: Gt, values: ['16']}")}},
	{"general", []AppOption{needs("{key: team, operator: NotIn, values: [small]}")}},
	{"general", []AppOption{PodSpec("initContainers: [{name: setup, image: setup, resources: {requests: {cpu: 12}}}]")}},
	{"general", []AppOption{cpu("2"), PodSpec("initContainers: [{name: proxy, image: proxy, restartPolicy: Always, resources: {requests: {cpu: 2}}}]")}},
	{"arm", []AppOption{Select(Arch, "arm64")}},
	{"arm", []AppOption{Select("beta.kubernetes.io/arch", "arm64"), memory("40Gi")}},
	{"arm", []AppOption{needs("{key: team, operator: In, values: [none]}", "{key: team, operator: In, values: [arm]}")}},
	{"arm", []AppOption{prefers("{key: " + Arch + ", operator: In, values: [arm64]}")}},
	{"small", []AppOption{prefers("{key: team, operator: In, values: [none]}")}},
	{"spot", []AppOption{Select(CapacityType, "spot")}},
	{"spot", []AppOption{Select(CapacityType, "spot"), cpu("10"), Select(Zone, "us-east-1b")}},
	{"batch", []AppOption{tolerates("batch")}},
	{"small", []AppOption{tolerates("batch"), Select(Category, "m")}},
	{"gpu", []AppOption{tolerates("gpu"), Request(GPU, "1")}},
}

type offering struct {
	InstanceType string `json:"instance_type"`
}

type placement struct {
	NodePool string
	Cheapest []offering
}

func TestAWorkloadGoesToThePoolAndTypeThatWereNamed(t *testing.T) {
	t.Parallel()
	c := Start(t, Options{Env: map[string]string{"BATCH_IDLE_DURATION": "100ms"}})
	pools := []*karpv1.NodePool{
		Pool("batch", Spec("weight: 90"), In(Category, "c"), Template("taints: [{key: batch, effect: NoSchedule}]")),
		Pool("small", Spec("weight: 50"), Need(CPUs, "Lt", "5")),
		Pool("general", Spec("weight: 10")),
		Pool("arm", In(Arch, "arm64")),
		Pool("spot", In(CapacityType, "spot")),
		Pool("gpu", In(Category, "g"), Template("taints: [{key: gpu, effect: NoSchedule}]")),
	}
	c.Apply(Class("default"))
	for _, pool := range pools {
		c.Apply(pool)
		c.Await("Ready", "True", pool)
	}

	server := c.Serve("--metrics", c.MetricsURL)
	said, pods := make([]placement, len(workloads)), make([]*corev1.Pod, len(workloads))
	for i, w := range workloads {
		pods[i] = Pod(fmt.Sprintf("work-%d", i), w.options...)
		// One port for all keeps each pod on a machine of its own.
		pods[i].Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 8080}}
		var answer Answer
		c.Wait("the metrics to be read", func() bool {
			answer = lo.Must(server.Ask(t.Context(), "preview_change", Args{"manifests": string(lo.Must(json.Marshal(pods[i])))}))
			return len(answer.Findings) == 0 || answer.Findings[0].Confidence == "confirmed" || i > 0
		})
		var structured struct{ Placements []placement }
		require.NoError(t, json.Unmarshal(answer.Structured, &structured))
		require.Len(t, structured.Placements, 1, answer.Text)
		assert.NotContains(t, answer.Text, Canary)
		said[i] = structured.Placements[0]
	}

	first := 0
	for i, claim := range claimsFor(c, pods) {
		types := lo.Map(said[i].Cheapest, func(o offering, _ int) string { return o.InstanceType })
		assert.Equal(t, workloads[i].pool, claim.Labels[karpv1.NodePoolLabelKey], "%s does not do what it is here for", pods[i].Name)
		assert.Equal(t, claim.Labels[karpv1.NodePoolLabelKey], said[i].NodePool, pods[i].Name)
		assert.Contains(t, types, claim.Labels[InstanceType], pods[i].Name)
		if slices.Index(types, claim.Labels[InstanceType]) == 0 {
			first++
		}
	}
	t.Logf("%d workloads; Karpenter launched our first type for %d", len(pods), first)
}

// claimsFor returns the machine that Karpenter launches for each pod. The pods come one at a time, so
// that none can take another's: the earlier machine has the port taken.
func claimsFor(c *Cluster, pods []*corev1.Pod) []karpv1.NodeClaim {
	claims := make([]karpv1.NodeClaim, len(pods))
	for i, pod := range pods {
		c.Apply(pod)
		c.Settle(pod.Name)
		node := c.Pods(pod.Name)[0].Spec.NodeName
		c.Wait("the claim of "+node, func() (found bool) {
			claims[i], found = lo.Find(c.Claims(""), func(claim karpv1.NodeClaim) bool { return claim.Status.NodeName == node })
			return found
		})
	}
	return claims
}
