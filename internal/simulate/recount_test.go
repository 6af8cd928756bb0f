package simulate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARelaxedPodsSpreadIsCountedAnew(t *testing.T) {
	// The first term has room for one pod, and the second only zone A.
	cluster := given(pool("general", only(large), limited("cpu: 2"), allows(in(zoneKey, zoneA))), pool("spare", only(large), allows(in(zoneKey, zoneA))),
		pool("gpu", allows(in(zoneKey, zoneB)), template(hardTaint)),
		pods("web", 2, "1", requiring(in("team", "general"), in("team", "spare")), spreading(among("web", zoneKey))))

	plan := cluster.cluster().solvePending()
	assert.True(t, plan.Recounted)
	assert.Len(t, plan.NewClaims, 2, "Karpenter plans a node for each")

	c := cluster.cluster()
	assert.Equal(t, "web-2", namesOf(provisionPending(c)), "and kube-scheduler keeps the spread")
	assert.Len(t, c.Launched(), 2)

	settled := cluster.cluster().Settle()
	assert.Equal(t, Fleet{Nodes: 1, Hourly: settled.Hourly, Pending: 1}, settled.Fleet)
	assert.Less(t, settled.Commands, 3, "the unused node goes, and is not launched again and again")
}

// crowded has two pods of a spread by host on one node, and limits that leave one smaller node. The
// tainted pool makes Karpenter relax them once more, and the count that it then starts lacks the first.
var crowded = given(pool("general", limited("cpu: 8")), pool("spare", limited("cpu: 0"), template(softTaint)),
	node("general-1", xlarge2), pods("web", 2, "1", on("general-1"), spreading(among("web", hostKey))))

func TestKarpenterDisruptsOnALostCount(t *testing.T) {
	c := crowded.cluster()
	for name, m := range map[string]*Move{"consolidation": c.Consolidate(c.Node("general-1")), "drift": c.Drift(c.Node("general-1"))} {
		assert.Equal(t, "replace by new general xlarge", spellMove(m), name)
		assert.Len(t, m.Stranded, 1, name)
	}
}

func TestSettlingFollowsALostCountOnce(t *testing.T) {
	// kube-scheduler measures the skew from a node that has none of the pods.
	settled := given(crowded, foreignNode("own"), pod("db-1", "3500m", on("own"))).cluster().Settle()
	assert.False(t, settled.Incomplete)
	assert.Equal(t, "general-1", settled.Removed[0].Node.Name())
	assert.Equal(t, Fleet{Nodes: 2, Hourly: settled.Hourly}, settled.Fleet, "the second pod gets a node of its own")
	assert.Less(t, settled.Commands, 4, "and the two are not merged again and again")
}
