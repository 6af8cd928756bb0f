package simulate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

func TestAPodIsFollowedHoweverOftenItIsDescribed(t *testing.T) {
	c := given(pool("general"), node("general-1", "m5.xlarge"), node("general-2", "m5.xlarge"), node("general-3", "m5.xlarge"),
		pods("web", 2, "1", on("general-1")), pod("db-1", "1", on("general-2")), pod("job-1", "1")).cluster()
	web, job := c.view.Pod("apps", "web-2"), c.view.Pod("apps", "job-1")
	first, second, third := c.Node("general-1"), c.Node("general-2"), c.Node("general-3")

	mover := c.moversOn(first)[1]
	c.remove(first)
	assert.Nil(t, c.NodeOf(web))
	assert.Same(t, second, c.NodeOf(c.view.Pod("apps", "db-1")))

	c.bind(c.podInfo(web), second)
	c.bind(c.podInfo(job), second)
	assert.Same(t, second, c.NodeOfDescribed(mover), "an earlier description must not keep its own answer")

	movers := c.moversOn(second)
	c.remove(second)
	require.Equal(t, "db-1 job-1 web-2", namesOf(PodsOf(movers)))
	assert.Equal(t, []int32{1, 2, 1}, []int32{movers[0].evictions, movers[1].evictions, movers[2].evictions})

	c.bind(movers[2], third)
	assert.Same(t, third, c.NodeOf(job))
	c.Remove([]*state.Pod{job})
	assert.Nil(t, c.NodeOfDescribed(movers[2]))
	assert.Equal(t, 4, c.Evicted())
}
