package scenarios

import (
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	f "github.com/karpentermcp/karpenter-mcp/internal/finding"
	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

// drifts has one frozen pool for each cause of drift, some with no edit in the cluster at all.
var drifts = scenario{
	name: "drifts",
	play: func(c *stage) {
		c.Change(func(w *world.World) {
			w.SecurityGroups = append(w.SecurityGroups, world.SecurityGroup{ID: "sg-02222222222222222", Name: "pci", Tags: world.Tags{"scope": "pci"}})
			w.PlacementGroups = []world.PlacementGroup{{ID: "pg-01111111111111111", Name: "rack-1"}}
			w.Reservations = []world.Reservation{
				{ID: "cr-01d01d01d01d01d01", InstanceType: "m6i.large", Zone: "us-east-1a", Count: 1},
				{ID: "cr-0e0e0e0e0e0e0e0e0", InstanceType: "m6i.large", Zone: "us-east-1a", Count: 1},
			}
		})
		own := func(name string, options ...PoolOption) *karpv1.NodePool {
			return Pool(name, append(options, OnClass(name), Frozen)...)
		}
		c.Apply(Class("default"), Pool("leases", Frozen), Pool("zonal", Frozen, In(Zone, "us-east-1c")), Pool("untouched", Frozen, In(Family, "m6i")),
			Class("nightly", `amiSelectorTerms: [{alias: al2023@latest}]`), own("nightly"),
			Class("disks", `userData: "echo `+Canary+`userdata-55e1"`), own("disks"),
			Class("moved"), own("moved", In(Zone, "us-east-1a")),
			Class("cards", `securityGroupSelectorTerms: [{tags: {scope: pci}}]`), own("cards"),
			Class("prepaid", `capacityReservationSelectorTerms: [{id: cr-01d01d01d01d01d01}]`), own("prepaid", In(CapacityType, "reserved")),
			Class("racked", `placementGroupSelector: {name: rack-1}`), own("racked"),
			Class("reworded"), own("reworded"))
		c.occupy("leases", "zonal", "untouched", "nightly", "disks", "moved", "cards", "prepaid", "racked", "reworded")

		c.Change(func(w *world.World) {
			w.Release = "v20261217"
			w.PlacementGroups[0].ID = "pg-02222222222222222"
			w.SecurityGroups = append(w.SecurityGroups, world.SecurityGroup{ID: "sg-03333333333333333", Name: "pci-audit", Tags: world.Tags{"scope": "pci"}})
		})
		c.Apply(Pool("untouched", Frozen, In(Family, "m6i", "m6a"), Spec(`{weight: 20, limits: {cpu: 500}}`)),
			Class("reworded", `securityGroupSelectorTerms: [{id: sg-01111111111111111}]`),
			Pool("leases", Frozen, Template(`expireAfter: 168h`)), Pool("zonal", Frozen, In(Zone, "us-east-1a", "us-east-1b")),
			Class("moved", `subnetSelectorTerms: [{id: subnet-0bbbbbbbbbbbbbbbb}]`),
			Class("prepaid", `capacityReservationSelectorTerms: [{id: cr-0e0e0e0e0e0e0e0e0}]`))
		c.Patch(Class("disks"), `spec: {blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100Gi, volumeType: gp3}}]}`)
		for pool, reason := range map[string]string{
			"leases": "NodePoolDrifted", "zonal": "RequirementsDrifted", "nightly": "AMIDrift", "disks": "NodeClassDrift",
			"moved": "SubnetDrift", "cards": "SecurityGroupDrift", "prepaid": "CapacityReservationDrift", "racked": "PlacementGroupDrift",
		} {
			c.drifted(pool, reason)
		}
	},
	cases: []question{
		driftOf("leases").finds(f.DriftNodePool).says("expireAfter", "720h", "168h").because("expiry is part of the template"),
		driftOf("zonal").finds(f.DriftRequirements).says("us-east-1c", "us-east-1b").because("the node's zone was taken out"),
		driftOf("nightly").finds(f.DriftImage).says("<image nightly>", "v20261217").because("AWS released an image, and the class follows the latest"),
		driftOf("disks").finds(f.DriftNodeClass).says("blockDeviceMappings", "kubectl-patch").because("someone grew the disk by hand"),
		driftOf("moved").finds(f.DriftSubnet).says("subnet-0bbbbbbbbbbbbbbbb").because("the class selects another subnet"),
		driftOf("cards").finds(f.DriftSecurityGroup).says("sg-03333333333333333").because("a new group got the tag that the class selects"),
		driftOf("prepaid").finds(f.DriftReservation).says("cr-01d01d01d01d01d01").because("the class selects another reservation"),
		driftOf("racked").finds(f.DriftOther).says("PlacementGroupDrift").because("the placement group was made again under its old name"),
		driftOf("untouched").never("drift.").because("wider requirements, a weight and limits are no drift"),
		driftOf("reworded").never("drift.").because("the new selector finds the same group"),
		holdOn("nightly").finds(f.DisruptionBudget).because("a budget of none keeps the drifted node"),
		call("list_nodeclaims", Args{"drifted": true}).says("<claim leases>", "<claim racked>").because("every cause counts as drifted"),
		call("show_drift", nil).because("eight causes fit one answer"),
	},
}
