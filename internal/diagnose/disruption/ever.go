package disruption

import (
	"time"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// EverLimits reports whether, at some time in the year from a moment, budgets give a pool of a size a limit that is wanted.
func EverLimits(budgets []karpenter.Budget, reason Reason, size int, from time.Time, wanted func(nodes int) bool) bool {
	allowance := Allowance{entries: entriesOf(budgets, reason, size)}
	return !allowance.firstStep(from, func(step Step) bool { return wanted(step.Nodes) }).From.IsZero()
}
