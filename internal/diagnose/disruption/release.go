// Package disruption applies Karpenter's rules for taking a node voluntarily, because it is empty,
// underutilized or drifted, and names everything that stands in the way.
package disruption

import (
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// release holds the rules that changed between Karpenter's releases. An unknown release is taken for the newest.
type release struct {
	// beforeV1 has another taint, honours do-not-evict and do-not-consolidate, and drains pods that opt out.
	beforeV1     bool
	budgets      bool
	seesTwoPDBs  bool
	timedOptOuts bool
	// weighsPods takes a node for empty when its pods cost nothing to evict, and moves no pod to a
	// node that is within its consolidateAfter.
	weighsPods bool
}

func releaseOf(v *diagnose.View) release {
	type only struct{}
	return state.Memo(v.Cluster, only{}, func() release {
		return release{
			beforeV1: v.Before(1, 0), budgets: !v.Before(0, 34), seesTwoPDBs: !v.Before(1, 7),
			timedOptOuts: !v.Before(1, 12), weighsPods: !v.Before(1, 14),
		}
	})
}
