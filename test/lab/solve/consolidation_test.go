package solve

import (
	"context"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"

	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
)

// verdict is a decision, and how many nodes it takes.
type verdict struct {
	decision disruption.Decision
	nodes    int
}

func verdictsAgree(ours, theirs verdict) bool { return ours == theirs }

func verdictOf(m *simulate.Move) verdict {
	if !m.Goes() {
		return verdict{decision: disruption.NoOpDecision}
	}
	return verdict{lo.Ternary(m.Outcome == simulate.Delete, disruption.DeleteDecision, disruption.ReplaceDecision), len(m.Nodes)}
}

// unchanged stands in for Karpenter's second look at a command, 15 seconds later.
type unchanged struct{}

func (unchanged) Validate(_ context.Context, command disruption.Command, _ time.Duration) (disruption.Command, error) {
	return command, nil
}

func (k *karpenter) queue() *disruption.Queue {
	return disruption.NewQueue(k.client, noEvents{}, k.cluster, k.clock, k.provisioner)
}

// method is made anew for each question, since one that found nothing does not look again.
func (k *karpenter) method(multiNode bool) disruption.Method {
	shared := disruption.MakeConsolidation(k.clock, k.cluster, k.client, k.provisioner, cloud{}, noEvents{}, k.queue())
	if multiNode {
		return disruption.NewMultiNodeConsolidation(shared, disruption.WithValidator(unchanged{}))
	}
	return disruption.NewSingleNodeConsolidation(shared, disruption.WithValidator(unchanged{}))
}

func (k *karpenter) candidates(t *testing.T) []*disruption.Candidate {
	method := k.method(false)
	candidates, err := disruption.GetCandidates(k.ctx, k.cluster, k.client, noEvents{}, k.clock, cloud{}, method.ShouldDisrupt, method.Class(), k.queue())
	require.NoError(t, err)
	return candidates
}

func (k *karpenter) verdict(t *testing.T, method disruption.Method, candidates ...*disruption.Candidate) verdict {
	budgets, err := disruption.BuildDisruptionBudgetMapping(k.ctx, k.cluster, k.clock, k.client, cloud{}, noEvents{}, method.Reason())
	require.NoError(t, err)
	commands, err := method.ComputeCommands(k.ctx, budgets, candidates...)
	require.NoError(t, err)
	command := lo.FirstOrEmpty(commands)
	return verdict{command.Decision(), len(command.Candidates)}
}

// fleet is from a tenth to nearly full. One in four is at its limits, which keep pods pending.
// No pod is about to get a node: Karpenter would count it for those seconds, and the simulator does not.
func fleet(t *testing.T, number int) *generated {
	g := generate(number, 3+number%10, int64(10+number%9*10))
	if g.chance(75) {
		return g
	}
	for _, pool := range g.pools {
		pool.Spec.Limits = karpv1.Limits{"cpu": *pool.Status.Resources.Cpu()}
	}
	settled := len(g.objects)
	g.addPending(20)
	// Without the pods that got a place, others get one.
	for before := 0; len(g.objects) != before; {
		k := g.karpenter(t)
		results, err := k.provisioner.Schedule(k.ctx)
		require.NoError(t, err)
		stays := lo.MapKeys(results.PodErrors, func(_ error, pod *corev1.Pod) string { return pod.Name })
		before = len(g.objects)
		g.objects = append(g.objects[:settled], lo.Filter(g.objects[settled:], func(pod client.Object, _ int) bool { return stays[pod.GetName()] != nil })...)
	}
	return g
}

func TestConsolidation(t *testing.T) {
	t.Parallel()
	var single, multi tally
	singles, multis := map[disruption.Decision]int{}, map[disruption.Decision]int{}
	for number := range *clusters {
		g := fleet(t, number)
		k, v := g.karpenter(t), g.reading()
		for _, candidate := range k.candidates(t) {
			cluster := simulate.NewCluster(v, simulate.ProvisionWork)
			move := cluster.Consolidate(cluster.Node(candidate.Name()))
			theirs, agreed := compare(&single, verdictOf(move), func() verdict { return k.verdict(t, k.method(false), candidate) }, verdictsAgree)
			if singles[theirs[0].decision]++; !agreed {
				t.Logf("cluster %d (%d pending), %s: ours is %v (outcome %d), and Karpenter's %v", number, v.PendingCount(), candidate.Name(), verdictOf(move), move.Outcome, lo.CountValues(theirs))
			}
		}
		ours := verdictOf(simulate.NewCluster(v, simulate.ProvisionWork).Merge(func(*simulate.Candidate) bool { return true }))
		theirs, agreed := compare(&multi, ours, func() verdict { return k.verdict(t, k.method(true), k.candidates(t)...) }, verdictsAgree)
		if multis[theirs[0].decision]++; !agreed {
			t.Logf("cluster %d (%d pending), several nodes: ours is %v, and Karpenter's %v", number, v.PendingCount(), ours, lo.CountValues(theirs))
		}
	}
	t.Logf("Karpenter's verdicts on one node: %v; on several: %v", singles, multis)
	assert.Len(t, singles, 3, "the generator must give each verdict")
	assert.Len(t, multis, 3, "the generator must give each verdict")
	single.check(t, "single nodes", 95)
	multi.check(t, "searches for several nodes", 85)
}
