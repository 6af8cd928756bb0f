package simulate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
)

// Questions share a count of replicas, which must show each of them its own moves, and nobody else's.
func TestACountThatIsMadeLateHasTheMovesBeforeIt(t *testing.T) {
	cluster := given(foreignNode("a", inZone(zoneA)), foreignNode("b", inZone(zoneB)),
		pods("web", 2, "1", on("a")), pod("web-3", "1"), pod("probe-1", "1", spreading(among("web", zoneKey)))).store().Current()
	countsAfter := func(move func(*Cluster)) []int {
		c := NewCluster(view.New(cluster, now), SettleWork)
		move(c)
		r := c.podInfo(cluster.Pod("apps", "probe-1")).rules[0]
		return []int{r.countIn(zoneA), r.countIn(zoneB)}
	}
	assert.Equal(t, []int{2, 1}, countsAfter(func(c *Cluster) { c.bind(c.podInfo(cluster.Pod("apps", "web-3")), c.Node("b")) }))
	assert.Equal(t, []int{1, 0}, countsAfter(func(c *Cluster) { c.Remove([]*state.Pod{cluster.Pod("apps", "web-1")}) }))
	assert.Equal(t, []int{0, 0}, countsAfter(func(c *Cluster) { c.Delete(c.Node("a")) }))
	assert.Equal(t, []int{2, 0}, countsAfter(func(*Cluster) {}))
}
