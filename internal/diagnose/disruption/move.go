package disruption

import (
	"fmt"
	"strings"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// Move is what disrupting a node would do, with Karpenter's own word on that.
type Move struct {
	*simulate.Move
	// verdict is Karpenter's, if it is recent.
	verdict *state.Event
}

// Pays reports whether the simulation found a move that Karpenter would make.
func (m *Move) Pays() bool { return m != nil && m.Goes() && m.verdict == nil }

// String says what a move that pays would do.
func (m *Move) String() string {
	if !m.Pays() {
		return ""
	}
	together := ""
	if others := len(m.Nodes) - 1; others > 0 {
		together = "together with " + text.Count(others, "other node") + ", "
	}
	if m.Outcome == simulate.Delete {
		return together + "its pods fit on other nodes"
	}
	machine := m.BestType
	if pool := m.Replacements[0].Pool; pool.Name != m.Nodes[0].Claim.Pool.Label {
		machine += " of NodePool " + pool.Name
	}
	if m.Best.Hourly >= m.Price.Hourly {
		return together + "one spot " + machine + " would do"
	}
	return fmt.Sprintf("%sone %s would do (%s against %s)", together, machine, perHour(m.Best), perHour(m.Price))
}

func perHour(price catalog.Price) string {
	return "$" + strings.TrimRight(strings.TrimRight(fmt.Sprintf("%.4f", price.Hourly), "0"), ".") + "/h"
}

// leftover spells the pods that need a new machine: "apps/web-1 and 2 more (cpu 1.5, memory 2Gi)".
func (m *Move) leftover() string {
	left := m.Left()
	if len(left) == 0 {
		return ""
	}
	load, words := state.NewLoad(left), left[0].Key()
	if len(left) > 1 {
		words += fmt.Sprintf(" and %d more", len(left)-1)
	}
	return fmt.Sprintf("%s (cpu %s, memory %s)", words, text.Cores(load.CPU), text.Bytes(load.Memory))
}
