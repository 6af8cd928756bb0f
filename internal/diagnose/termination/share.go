package termination

import (
	"fmt"
	"slices"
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
	t := talliesOf(v, cloud)[claim.Pool.Label]
	if t == nil || len(cloud.RepairPolicies) == 0 {
		return ""
	}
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

// talliesOf counts nodes by pool, and all of them under no name.
func talliesOf(v *diagnose.View, cloud *provider.Provider) map[string]*tally {
	type byPool struct{ group string }
	return state.Remember(v.Cluster, byPool{cloud.Group}, v.Revision(karpenter.KindNode), func() map[string]*tally {
		tallies := map[string]*tally{"": {}}
		for _, node := range v.Nodes() {
			if tallies[node.Pool] == nil {
				tallies[node.Pool] = &tally{}
			}
			sick := troubled(node)
			if sick {
				_, sick = faultBy(cloud.RepairPolicies, node)
			}
			for _, t := range slices.Compact([]*tally{tallies[""], tallies[node.Pool]}) {
				if t.total++; sick {
					t.unhealthy = append(t.unhealthy, node)
				}
			}
		}
		return tallies
	})
}
