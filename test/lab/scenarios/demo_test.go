package scenarios

import (
	"time"

	f "github.com/karpentermcp/karpenter-mcp/internal/finding"
	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

// demo is what --demo serves: a shop's small cluster, with a different thing wrong in most pools.
var demo = scenario{
	name: "demo",
	play: func(c *stage) {
		c.faults(map[string]world.Fault{
			"ingest": {Kubelet: world.NeverJoins},
			"gpu":    {FleetError: "VcpuLimitExceeded", Message: "You have requested more vCPU capacity than your current vCPU limit of 0 allows for the instance bucket that the specified instance type belongs to."},
		})
		limited, settled := Spec(`limits: {cpu: 200}`), Disruption(`consolidateAfter: 1h`)
		payments := []PoolOption{limited, settled, Template(`taints: [{key: compliance, value: pci, effect: NoSchedule}]`)}
		c.Apply(Class("default"), Class("web", `amiSelectorTerms: [{alias: al2023@latest}]`),
			Pool("web", OnClass("web"), limited, settled, freezeNow("Drifted")), Pool("payments", payments...), Pool("ingest", limited, settled),
			Pool("gpu", In(Category, "g"), limited, settled), Pool("batch", In(Arch, "arm64"), In(CapacityType, "spot"), limited, settled),
			App("storefront", On("web"), Replicas(3), Request("cpu", "1"), Request("memory", "2Gi"), Apart), PDB("storefront", "storefront", `maxUnavailable: 1`),
			App("checkout", On("payments"), Replicas(2), Apart, PodSpec(`tolerations: [{key: compliance, value: pci}]`)), PDB("checkout", "checkout", `minAvailable: 2`),
			App("thumbnails", On("batch"), Replicas(6), Request("cpu", "1500m"), Request("memory", "2Gi")),
			App("clickstream", On("ingest"), Request("cpu", "3")))
		c.Claim("ingest", "Launched", "True")
		stuck := time.Now().Add(stuckAfter)
		c.Settle("storefront", "checkout", "thumbnails")

		c.Change(func(w *world.World) { w.Release = "v20261210" })
		c.Apply(Pool("payments", append(payments, Spec(`template: {metadata: {labels: {cost-center: "4410"}}}`))...),
			App("recommender", On("gpu"), Request(GPU, "1"), Request("memory", "8Gi")), App("refunds", On("payments"), Replicas(2)))
		c.drifted("web", "AMIDrift")
		c.drifted("payments", "NodePoolDrifted")
		c.deletedClaim("gpu")

		// A broken pool stops the offering metrics, so they are brought up to date first.
		c.Metrics()
		c.Apply(Class("private", `subnetSelectorTerms: [{tags: {tier: privat}}]`), Pool("ledger", OnClass("private"), limited, settled))
		c.demand("ledger")
		c.Await("SubnetsReady", "False", Class("private"))
		c.sleepUntil(stuck)
		c.Wait("no launch to be under way", func() bool { return len(c.Claims("gpu")) == 0 })
	},
	cases: []question{
		overview().finds(f.NodeClassNoSubnets).never("controller.").because("much is wrong, and Karpenter works"),
		pods("ledger").finds(f.NodeClassNoSubnets).says("privat").because("the subnet selector has a typo"),
		pods("recommender").finds(f.LaunchQuotaExceeded).says("vCPU").because("the account has no quota for GPU machines"),
		pods("clickstream").finds(f.RegistrationNodeMissing).because("its machine never joined"),
		pods("refunds").finds(f.PodTaintNotTolerated).says("compliance").because("it lacks the toleration"),
		driftOf("web").finds(f.DriftImage).says("v20261210").because("the class follows the latest image"),
		holdOn("web").finds(f.DisruptionBudget).says("Drifted").because("a window holds the rollout"),
		driftOf("payments").finds(f.DriftNodePool).says("cost-center").because("a label was added"),
		holdOn("payments").finds(f.DisruptionPDB).says("checkout").because("minAvailable equals the replicas"),
		pool("batch").never(trouble...).because("this pool is sound"),
		previewPatch("NodePool", "batch", `spec: {weight: 500}`).finds(f.PreviewInvalid).says("weight").because("the CRD allows at most 100"),
	},
}
