package simulate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
)

// zoneCounts are those that the spread of web-9 goes by.
func zoneCounts(cluster *state.Cluster) map[string]int {
	c := NewCluster(view.New(cluster, now), SettleWork)
	counts, r := map[string]int{}, c.podInfo(cluster.Pod("apps", "web-9")).rules[0]
	for d := range r.allDomains {
		if c.known(r.counter, d, true) {
			counts[d.name] = d.count
		}
	}
	return counts
}

func TestCountsFollowTheNodesThatTheyRead(t *testing.T) {
	ours := func(name, zone string, edits ...string) objects {
		return foreignNode(name, append([]string{inZone(zone), labelled("team: web")}, edits...)...)
	}
	// Nodes of other teams make the pod's own selector the shorter way to its nodes.
	others := given(foreignNode("other-1", inZone(zoneB)), foreignNode("other-2", inZone(zoneB)), foreignNode("other-3", inZone(zoneC)), foreignNode("other-4", inZone(zoneC)))
	for name, test := range map[string]struct {
		policy []string
		change objects
		want   map[string]int
	}{
		"a node changes its zone":       {nil, ours("own", zoneB), map[string]int{zoneB: 1}},
		"it leaves the pod's team":      {nil, ours("own", zoneA, labelled("team: db")), map[string]int{}},
		"it gets a taint that counts":   {[]string{"nodeTaintsPolicy: Honor"}, ours("own", zoneA, spec(hardTaint)), map[string]int{}},
		"it gets another label":         {nil, ours("own", zoneA, labelled("rack: r1")), map[string]int{zoneA: 1}},
		"the team gets an empty node":   {nil, ours("added", zoneC), map[string]int{zoneA: 1, zoneC: 0}},
		"another team gets such a node": {nil, foreignNode("added", inZone(zoneC)), map[string]int{zoneA: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			store := given(others, ours("own", zoneA), pod("web-0", "1", on("own")), pod("web-9", "1", selecting("team: web"), spreading(among("web", zoneKey, test.policy...)))).store()
			assert.Equal(t, map[string]int{zoneA: 1}, zoneCounts(store.Current()))
			for _, changed := range test.change {
				store.Put(changed)
			}
			assert.Equal(t, test.want, zoneCounts(store.Current()))
		})
	}
}
