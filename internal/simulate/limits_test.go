package simulate

import (
	"fmt"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func TestLimitsInOnePass(t *testing.T) {
	full := given(node("general-1", xlarge), pod("db-1", "3900m", on("general-1")))
	web := pod("web-1", "1")
	cases{
		"exactly the limit":                     {given(pool("general", limited("cpu: 6")), full, web), newForWeb},
		"capacity counts, not requests":         {given(pool("general", limited("cpu: 5")), full, web), pendingWeb},
		"memory":                                {given(pool("general", limited("memory: 4Gi")), web), pendingWeb},
		"nodes":                                 {given(pool("general", limited("nodes: 1")), full, web), pendingWeb},
		"a resource that no type has":           {given(pool("general", limited("nvidia.com/gpu: 0")), web), newForWeb},
		"GPUs":                                  {given(openPool("general", only("g5.xlarge"), limited("nvidia.com/gpu: 1")), pods("web", 2, "3")), "new general g5.xlarge: web-1; pending: web-2"},
		"a node that is leaving is not counted": {given(pool("general", limited("cpu: 4")), node("general-1", xlarge, deleted), web), newForWeb},
		"room on a node needs none":             {given(pool("general", limited("cpu: 0")), node("general-1", large), web), webOnFirst},
		"a claim grows only within it":          {given(pool("general", limited("cpu: 4")), pods("web", 4, "1")), "new general xlarge: web-1 web-2 web-3; pending: web-4"},
		"the largest pod gets the last of it":   {given(pool("general", limited("cpu: 4")), pod("api-1", "2"), pod("web-1", "3")), "new general xlarge: web-1; pending: api-1"},
		"then the oldest": {given(pool("general", limited("cpu: 2")), pod("api-1", "1", "metadata: {creationTimestamp: "+ago(time.Minute)+"}"),
			pod("web-1", "1", "metadata: {creationTimestamp: "+ago(time.Hour)+"}")), newForWeb + "; pending: api-1"},
		"the rest go to the next pool": {given(pool("general", limited("cpu: 2"), weighing(10)), pool("spare", only(large)), pods("web", 2, "1")), newForWeb + "; new spare large: web-2"},
		"pools that leave too little are passed": {given(pool("first", limited("cpu: 0"), weighing(40)), pool("second", only(xlarge), limited("cpu: 3"), weighing(30)),
			pool("third", only(large), limited("cpu: 2"), weighing(20)), pool("fourth", limited("memory: 1Gi"), weighing(10)), pool("last", only(xlarge)), pods("web", 2, "1")),
			"new third large: web-1; new last xlarge: web-2"},
		"a claim counts as its largest type": {given(pool("general", limited("cpu: 16")), pods("web", 2, "1", avoiding(among("web", hostKey)))), newForWeb + "; pending: web-2"},
	}.run(t, solved)
}

func TestLimitsOverSeveralPasses(t *testing.T) {
	cases{
		"a claim counts as what it launched": {given(pool("general", limited("cpu: 5")), pods("web", 3, "1", avoiding(among("web", hostKey)))), newForWeb + "; new general large: web-2; pending: web-3"},
		"six of seven replicas": {given(pool("general", only(xlarge), limited("cpu: 8")), pods("web", 7, "1")),
			"new general xlarge: web-1 web-2 web-3; new general xlarge: web-4 web-5 web-6; pending: web-7"},
		"the pods of a node that is leaving come first": {given(pool("general", only(large), limited("cpu: 2")), node("general-1", large, deleted), pod("db-1", "1", on("general-1")), pod("web-1", "1")),
			"general-1: db-1; " + pendingWeb},
		"workloads compete": {given(pool("general", only(large), limited("cpu: 4")), pods("api", 2, "1"), pods("web", 1, "1")),
			"new general large: api-1; new general large: api-2; " + pendingWeb},
	}.run(t, provisioned)
}

func TestMachinesThatAreNotDescribedCountAsTheirPods(t *testing.T) {
	unknown := func(limits string) objects { return openPool("general", only("p7.48xlarge"), limited(limits)) }
	gpus := func(name string) objects { return podWith(name, "resources: {limits: {nvidia.com/gpu: 8}}") }
	for name, c := range map[string]struct {
		cluster objects
		pending string
	}{
		"within the limit":      {given(unknown("cpu: 30"), pods("web", 3, "10")), ""},
		"on one claim":          {given(unknown("cpu: 29"), pods("web", 3, "10")), "web-3"},
		"on a claim each":       {given(unknown("cpu: 29"), pods("web", 3, "10", avoiding(among("web", hostKey)))), "web-3"},
		"one that is too large": {given(unknown("cpu: 9"), pod("web-1", "10")), "web-1"},
		"GPUs":                  {given(unknown("nvidia.com/gpu: 12"), gpus("web-1"), gpus("web-2")), "web-2"},
		"beside known types":    {given(openPool("general", only(large, "p7.48xlarge"), limited("cpu: 3")), pods("web", 4, "1")), "web-4"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.pending, namesOf(lo.Map(c.cluster.cluster().solvePending().Errors, func(e PodError, _ int) *state.Pod { return e.Pod })), "in one pass")
			assert.Equal(t, c.pending, namesOf(provisionPending(c.cluster.cluster())), "over several")
		})
	}
}

func TestTheMachineForALeavingNodesPodsCountsAgainstTheLimit(t *testing.T) {
	leaving := given(node("general-1", xlarge4, deleted), pod("db-1", "10", on("general-1")), pod("web-1", "10"))
	for name, c := range map[string]struct{ instanceType, limit, pending string }{
		"a known type":                {xlarge4, "cpu: 31", "web-1"},
		"a known type, and room":      {xlarge4, "cpu: 32", ""},
		"an unknown type":             {"p7.48xlarge", "cpu: 19", "web-1"},
		"an unknown type, and room":   {"p7.48xlarge", "cpu: 20", ""},
		"an unknown type, as a count": {"p7.48xlarge", "nodes: 1", "web-1"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.pending, namesOf(provisionPending(given(openPool("general", only(c.instanceType), limited(c.limit)), leaving).cluster())))
		})
	}
}

func TestALaunchCountsAgainstALimitThatItsPodsDoNotAskOf(t *testing.T) {
	c := given(pool("general", only(large), limited("vpc.amazonaws.com/pod-eni: 17")), pods("web", 2, "1500m")).cluster()

	assert.Equal(t, "web-2", namesOf(provisionPending(c)), "each machine has 9")
}

func TestPoolsAtTheirLimitsCostAPendingPodLittle(t *testing.T) {
	workOfAPass := func(pools int) int {
		all := given(lo.Times(pools, func(i int) objects { return pool(fmt.Sprint("team-", i), only(xlarge), limited("cpu: 3")) })...)
		c := given(all, given(lo.Times(20, func(i int) objects { return pod(fmt.Sprint("web-", i), fmt.Sprint(1000+i, "m")) })...)).cluster()
		pending := c.Provision(c.pendingPods())
		before := c.Work()
		assert.Len(t, c.Provision(pending), 20)
		return c.Work() - before
	}
	assert.Less(t, workOfAPass(100), 2*workOfAPass(10))
}

func TestAPoolAtItsLimitStillFits(t *testing.T) {
	c := given(pool("general", limited("cpu: 0")), pods("web", 3, "1")).cluster()
	full, choice := c.view.Pool("general"), c.chooseFor("web-1")

	assert.False(t, choice.Launches())
	assert.Equal(t, AtLimit, choice.Stops[0].Reason)
	assert.NotEqual(t, No, FitsPool(c.view, c.view.Pod("apps", "web-1"), full))
	assert.Equal(t, []Limit{{Name: "cpu", Max: 0, Used: 4000}}, c.ProvisionPastLimits(c.Describe(c.view.Pending("")), []*karpenter.Pool{full})[full].All)
}
