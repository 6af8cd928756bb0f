package termination

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// tooManyToRepair says that more than a fifth of a claim's pool, or of the cluster for a claim without
// one, is unhealthy. Karpenter counts only when a repair is due, and by then a node that is booting is up.
func tooManyToRepair(v *diagnose.View, claim *karpenter.Claim, due time.Time) string {
	cloud := v.Provider(claim.Class)
	if len(cloud.RepairPolicies) == 0 {
		return ""
	}
	t := tallyOf(v, cloud, claim)
	unhealthy, tolerated := len(t.unhealthy), (t.total+4)/5
	if due.After(v.Now) {
		unhealthy -= lo.CountBy(t.unhealthy, func(node *state.Node) bool {
			return !node.Initialized && v.Now.Sub(node.Created) < patience
		})
	}
	if unhealthy <= tolerated {
		return ""
	}
	scope := "the cluster"
	if claim.Pool.Label != "" {
		scope = "pool " + text.Value(claim.Pool.Label)
	}
	return fmt.Sprintf("%d of %s in %s are unhealthy: it stops above %d (20%%, rounded up)", unhealthy, text.Count(t.total, "node"), scope, tolerated)
}

type tally struct {
	unhealthy []*state.Node
	total     int
}

func tallyOf(v *diagnose.View, cloud *provider.Provider, claim *karpenter.Claim) tally {
	if claim.Pool.Label == "" {
		return count(cloud, v.Nodes())
	}
	type key struct {
		state.PoolLabel
		cloud string
	}
	group := v.Group(state.Host{Claim: claim}.PoolLabel())
	return state.Remember(v.Cluster, key{group.Label, cloud.Group}, group, func() tally {
		return count(cloud, lo.FilterMap(v.HostsIn(group), func(host state.Host, _ int) (*state.Node, bool) { return host.Node, host.Node != nil }))
	})
}

func count(cloud *provider.Provider, nodes []*state.Node) tally {
	return tally{total: len(nodes), unhealthy: lo.Filter(nodes, func(node *state.Node, _ int) bool {
		if !troubled(node) {
			return false
		}
		_, sick := faultBy(cloud.RepairPolicies, node)
		return sick
	})}
}
