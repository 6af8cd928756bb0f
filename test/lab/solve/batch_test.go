package solve

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
)

// plan is the result of one pass of a scheduler.
type plan struct {
	pending, claims int
	hourly          float64
	// recounted is set when Karpenter lost count of a spread.
	recounted bool
}

func (p plan) String() string {
	return fmt.Sprintf("%d pending, %d claims at $%.3f%s", p.pending, p.claims, p.hourly, lo.Ternary(p.recounted, " after a recount", ""))
}

func plansAgree(ours, theirs plan) bool {
	return ours.pending == theirs.pending && math.Abs(ours.hourly-theirs.hourly) <= 0.05*theirs.hourly
}

func (k *karpenter) plan(t *testing.T) plan {
	results, err := k.provisioner.Schedule(k.ctx)
	require.NoError(t, err)
	p := plan{pending: len(results.PodErrors), claims: len(results.NewNodeClaims)}
	for _, claim := range results.NewNodeClaims {
		p.hourly += launchPrice(claim.InstanceTypeOptions, claim.Requirements)
		p.recounted = p.recounted || slices.ContainsFunc(claim.Pods, recounted)
	}
	for _, node := range results.ExistingNodes {
		p.recounted = p.recounted || slices.ContainsFunc(node.Pods, recounted)
	}
	return p
}

// recounted reports a pod with a spread that Karpenter placed after it had added a toleration, or dropped
// the first of two required terms. It then counts anew, without the pods of this pass, and may break the spread.
func recounted(pod *corev1.Pod) bool {
	required := lo.FromPtr(lo.FromPtr(pod.Spec.Affinity).NodeAffinity).RequiredDuringSchedulingIgnoredDuringExecution
	return len(pod.Spec.TopologySpreadConstraints) > 0 && (len(lo.FromPtr(required).NodeSelectorTerms) == 1 ||
		slices.Contains(pod.Spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectPreferNoSchedule}))
}

func (g *generated) plan() plan {
	v := g.reading()
	results := simulate.NewCluster(v, simulate.ProvisionWork).Solve(v.Pending(""))
	return plan{pending: len(results.Errors), claims: len(results.NewClaims), hourly: lo.SumBy(results.NewClaims, func(claim *simulate.NodeClaim) float64 {
		return claim.Options()[0].Price.Hourly
	})}
}

func batch(number int) *generated {
	g := generate(number, 2+number%11, 60)
	g.addPending(20 + g.IntN(181))
	return g
}

func TestBatches(t *testing.T) {
	t.Parallel()
	var count tally
	leavePending, launch, recounts := 0, 0, 0
	for number := range *clusters {
		g := batch(number)
		ours, k := g.plan(), g.karpenter(t)
		theirs, agreed := compare(&count, ours, func() plan { return k.plan(t) }, plansAgree)
		if !agreed {
			t.Logf("batch %d: ours has %v, and Karpenter's %v", number, ours, lo.CountValuesBy(theirs, plan.String))
		}
		leavePending, launch = leavePending+min(theirs[0].pending, 1), launch+min(theirs[0].claims, 1)
		recounts += lo.Ternary(theirs[0].recounted, 1, 0)
	}
	t.Logf("Karpenter leaves pods pending in %d, launches in %d, and recounts a spread in %d", leavePending, launch, recounts)
	assert.Greater(t, leavePending, *clusters/10)
	assert.Greater(t, launch, *clusters/2)
	count.check(t, "batches", 98)
}
