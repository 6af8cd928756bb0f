package tools

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// randomSketch has two pools that are near their limits, and pods that cannot all run everywhere. It returns the nodes.
func randomSketch(s *sketch, random *rand.Rand) (nodes []string) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	term := func(app, key string) string {
		return fmt.Sprintf("topologyKey: %s, labelSelector: {matchLabels: {app: %s}}", key, app)
	}
	for _, pool := range []string{"web", "batch"} {
		used := 0
		for i := range 2 + random.IntN(2) {
			name, size := fmt.Sprint(pool, "-", i), random.IntN(3)
			cores := 2 << size
			nodes, used = append(nodes, name), used+cores
			s.host(name, pick(sketchDrifted("AMIDrift"), "{}", "{}"))
			s.machine(name, []string{"m6i.large", "m6i.xlarge", "m6i.2xlarge"}[size], "on-demand", cores)
			zone := pick("us-east-1a", "us-east-1b")
			own := fmt.Sprintf(`{metadata: {labels: {topology.kubernetes.io/zone: %s, rack: %s}}, status: {capacity: {cpu: "%d"}}}`, zone, name, cores)
			s.edit("NodeClaim/"+name, own)
			s.edit("Node/"+name, own)
			for j := range 1 + random.IntN(cores-1) {
				app := fmt.Sprint(pool, i, "x", j)
				s.pod(app+"-1", name, pick("200m", "900m", "1"), pick("{}", "{}", "{}",
					"spec: {nodeSelector: {karpenter.sh/nodepool: "+pool+"}}",
					"spec: {nodeSelector: {topology.kubernetes.io/zone: "+zone+"}}",
					pick("{}", "spec: {nodeSelector: {rack: "+name+"}}")))
			}
			s.pod("quorum-"+name, name, "100m", "spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{"+term("quorum", "kubernetes.io/hostname")+"}]}}}")
			if random.IntN(2) == 0 {
				delete(s.objects, "Pod/apps/quorum-"+name)
			}
		}
		s.pool(pool, fmt.Sprintf(`{spec: {limits: {cpu: "%d"}, disruption: {budgets: [{nodes: 100%%}]}}, status: {resources: {cpu: "%d"}}}`, max(used+2*random.IntN(6)-6, 0), used))
	}
	return nodes
}

func TestANodeThatIsFreeToGoStrandsNoPod(t *testing.T) {
	const seeds = 25
	free, stranding := 0, 0
	for seed := range uint64(seeds) {
		s := newSketch(t)
		nodes := randomSketch(s, rand.New(rand.NewPCG(seed, 0)))
		box := s.open()
		for _, node := range nodes {
			var (
				explained disruptionAnswer
				previewed previewAnswer
			)
			explanation, preview := mustCall(t, box, "explain_disruption", "node", node), mustCall(t, box, "preview_change", "delete", []any{"Node/" + node})
			require.NoError(t, json.Unmarshal(explanation.JSON, &explained))
			require.NoError(t, json.Unmarshal(preview.JSON, &previewed))
			ways, strands := explained.Nodes[0], len(previewed.Stranded)+len(previewed.Pending) > 0
			if strands {
				stranding++
			}
			if strings.Contains(ways.Emptiness+ways.Underutilization+ways.Drift, "free to go") {
				free++
				assert.False(t, strands, "seed %d:\n%s\n\n%s", seed, explanation.Text, preview.Text)
			}
		}
	}
	assert.Greater(t, free, seeds, "too few nodes are free to go to show anything")
	assert.Greater(t, stranding, seeds/2, "too few nodes strand a pod to show anything")
}

// With a PreferNoSchedule taint on any pool, Karpenter plans two pods of a spread by host onto one node.
func TestANodeThatGoesOnALostCountNamesThePodThatItStrands(t *testing.T) {
	s := newSketch(t)
	s.pool("web", `{spec: {limits: {cpu: "8"}}, status: {resources: {cpu: "8"}}}`)
	s.pool("spare", `{spec: {limits: {cpu: "0"}, template: {spec: {taints: [{key: spare, effect: PreferNoSchedule}]}}}}`)
	s.host("web-0", sketchDrifted("AMIDrift"))
	s.machine("web-0", "m6i.2xlarge", "on-demand", 8)
	for _, name := range []string{"shop-1", "shop-2"} {
		s.pod(name, "web-0", "3", `spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: shop}}}]}`)
	}
	box := s.open()
	for _, tool := range []string{"explain_disruption", "show_drift"} {
		assert.Contains(t, mustCall(t, box, tool).Text, "Pod apps/shop-2 may stay pending once node web-0 goes", tool)
	}

	s.controller("1.2.3", "")
	before := mustCall(t, s.open(), "show_drift").Text
	assert.Contains(t, before, "disruption.pods_cannot_move", "before 1.3 it keeps count")
	assert.NotContains(t, before, "may stay pending")
}
