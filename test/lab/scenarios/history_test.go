package scenarios

import (
	"time"

	f "github.com/karpentermcp/karpenter-mcp/internal/finding"
	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

func historyOf(args Args) question { return call("show_history", args) }

// churn has nodes that came and went before the server started, so that only events tell of them.
var churn = scenario{
	name: "churn",
	// A shorter batch is a shorter nomination, during which a node cannot be disrupted.
	options: Options{Env: map[string]string{"BATCH_MAX_DURATION": "5s"}},
	play: func(c *stage) {
		c.faults(map[string]world.Fault{"scarce": {FleetError: "InsufficientInstanceCapacity", Message: "There is no {type} capacity in {zone}."}})
		c.Apply(Class("default"), Pool("contested"), Pool("calm"), Pool("cron", Disruption(`{consolidationPolicy: WhenEmpty, consolidateAfter: 1s}`)))
		c.demand("scarce")
		c.occupy("calm")
		c.ReportOutOfMemory("calm", 1)
		defer c.keepLooking()()
		for round, instanceType := range []string{"r6a.large", "r6a.xlarge", "r6a.2xlarge"} {
			c.Apply(Pool("scarce", In(InstanceType, instanceType)))
			c.occupy("contested", "cron")
			replaced, emptied := c.first("contested").Name, c.first("cron").Name
			c.event("InsufficientCapacityError", "scarce-", instanceType)
			// Rounds must be far enough apart not to look like one batch.
			next := time.Now().Add(10 * time.Second)
			c.Apply(Pool("contested", Template([]string{`expireAfter: 24h`, `expireAfter: 720h`}[round%2])))
			c.Delete(App("cron"))
			c.gone(replaced)
			c.gone(emptied)
			c.sleepUntil(next)
		}
	},
	cases: []question{
		historyOf(Args{"nodepool": "contested"}).finds(f.HistoryDriftLoop).because("two writers keep undoing each other's edit"),
		historyOf(Args{"nodepool": "cron"}).finds(f.HistoryConsolidationLoop).never("history.drift_loop").because("each run of a job gets a node that is removed at once"),
		historyOf(Args{"nodepool": "scarce"}).finds(f.HistoryLaunchLoop).because("three instance types were tried in turn"),
		historyOf(Args{"name": "<disrupted cron>"}).finds(f.HistoryNodeRemoved).says("empty").because("the claim and its node are gone"),
		historyOf(Args{"namespace": Namespace, "workload": "contested"}).finds(f.HistoryPodsEvicted).says("drift").because("each replacement evicted its pod"),
		historyOf(Args{"namespace": Namespace, "workload": "calm"}).finds(f.HistoryOtherRestart).says("OOMKilled").never("history.pods_evicted").because("it ran out of memory on a node that stayed"),
		historyOf(Args{"nodepool": "calm"}).never("history.").because("its one node stayed while others went"),
	},
}
