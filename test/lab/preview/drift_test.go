// Package preview_test checks preview_change against what real Karpenter then does.
package preview_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

// trial is one edit, with a pool, two machines and perhaps a class of its own.
type trial struct {
	edit
	pool  *karpv1.NodePool
	class *awsv1.EC2NodeClass
}

func (tr trial) target() client.Object {
	if tr.ofClass {
		return tr.class
	}
	return tr.pool
}

type previewed struct {
	Replaced       []struct{ NodeClaim string }
	MaybeReplaced  []struct{ NodeClaim string } `json:"maybe_replaced"`
	AlreadyDrifted []struct{ NodeClaim string } `json:"already_drifted"`
	Undrifted      []struct{ NodeClaim string }
}

func names(lists ...[]struct{ NodeClaim string }) []string {
	return lo.Map(slices.Concat(lists...), func(node struct{ NodeClaim string }, _ int) string { return node.NodeClaim })
}

func TestTheNodesNamedAreThoseThatKarpenterMarksDrifted(t *testing.T) {
	t.Parallel()
	c := Start(t, Options{})
	c.Change(stock)
	trials := launch(t, c)
	for _, tr := range trials {
		if tr.earlier != "" {
			c.Patch(tr.target(), tr.earlier)
		}
	}
	settle(t, c, trials)

	server := c.Serve("--metrics", c.MetricsURL)
	answers, before := make([]Answer, len(trials)), make([][]string, len(trials))
	for i, tr := range trials {
		var err error
		answers[i], err = server.Ask(t.Context(), "preview_change", Args{"kind": lo.Ternary(tr.ofClass, "EC2NodeClass", "NodePool"), "name": tr.pool.Name, "patch": tr.patch})
		require.NoError(t, err, tr.patch)
		before[i] = drifted(t, c, tr)
	}
	for _, tr := range trials {
		c.Patch(tr.target(), tr.patch)
	}
	settle(t, c, trials)

	exact := 0
	for i, tr := range trials {
		var said previewed
		require.NoError(t, json.Unmarshal(answers[i].Structured, &said))
		after, about := drifted(t, c, tr), tr.patch+"\n"+answers[i].Text
		gone, come := lo.Difference(before[i], after)
		assert.Len(t, after, tr.drifts, "the edit does not do what it is here for: %s", about)
		assert.NotContains(t, answers[i].Text, Canary)
		if tr.cloudDecides {
			assert.Empty(t, said.Replaced, about)
			assert.NotEmpty(t, said.MaybeReplaced, about)
			assert.Subset(t, names(said.MaybeReplaced), come, about)
			continue
		}
		exact++
		assert.ElementsMatch(t, come, names(said.Replaced), about)
		assert.ElementsMatch(t, gone, names(said.Undrifted), about)
		assert.ElementsMatch(t, after, names(said.Replaced, said.AlreadyDrifted), about)
		assert.Empty(t, said.MaybeReplaced, about)
		assert.Equal(t, tr.drifts > 0, slices.Contains(answers[i].Codes(), "preview.replaces_nodes"), about)
	}
	t.Logf("%d edits, of which the cluster alone decides %d", len(trials), exact)
}

// launch gives each edit its machines. They never join, so that Karpenter marks them and replaces none.
func launch(t *testing.T, c *Cluster) []trial {
	trials := make([]trial, len(edits))
	objects := []runtime.Object{Class("default"), Class("other")}
	for i, e := range edits {
		name := fmt.Sprintf("edit-%d", i)
		tr := trial{edit: e, pool: Pool(name, Spec(basePool), Spec(lo.CoalesceOrEmpty(e.poolHas, "{}")))}
		if e.ofClass {
			tr.class = Class(name, baseClass, lo.CoalesceOrEmpty(e.classHas, "{}"))
			OnClass(name)(tr.pool)
			objects = append(objects, tr.class)
		}
		trials[i], objects = tr, append(objects, tr.pool)
	}
	c.Apply(objects...)
	for _, tr := range trials {
		c.Await("Ready", "True", tr.pool)
		c.Wait("the hash of "+tr.pool.Name, func() bool { return hashed(t, c, tr.pool) })
		require.NoError(t, c.Client.Create(t.Context(), claimOf(tr.pool, "m6i.large", "us-east-1a")))
		require.NoError(t, c.Client.Create(t.Context(), claimOf(tr.pool, "c6a.xlarge", "us-east-1b")))
	}
	c.Wait("every launch", func() bool {
		return lo.CountBy(c.Claims(""), func(claim karpv1.NodeClaim) bool { return Has(&claim, "Launched", "True") }) == 2*len(trials)
	})
	return trials
}

// claimOf has Karpenter's own code make the claim that its provisioner would, for one type and zone.
func claimOf(pool *karpv1.NodePool, instanceType, zone string) *karpv1.NodeClaim {
	template := scheduling.NewNodeClaimTemplate(pool.DeepCopy())
	template.IsStaticNodeClaim = true // leaves the choice of types to the requirements
	claim := template.ToNodeClaim()
	for key, value := range map[string]string{InstanceType: instanceType, Zone: zone} {
		claim.Spec.Requirements = append(claim.Spec.Requirements, karpv1.NodeSelectorRequirementWithMinValues{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}})
	}
	return claim
}

func hashed(t *testing.T, c *Cluster, pool *karpv1.NodePool) bool {
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(pool), pool))
	return pool.Annotations[karpv1.NodePoolHashAnnotationKey] == pool.Hash()
}

// settle returns once Karpenter has judged every claim against its pool and class as they are now.
// A claim that does not drift shows no sign of that, so each is given a false Drifted condition,
// which Karpenter must then correct or clear.
func settle(t *testing.T, c *Cluster, trials []trial) {
	for _, tr := range trials {
		c.Wait("Karpenter to see the edit of "+tr.pool.Name, func() bool { return hashed(t, c, tr.pool) && (!tr.ofClass || resolved(t, c, tr.class)) })
	}
	const unjudged = "Unjudged"
	for _, claim := range c.Claims("") {
		c.Wait("a mark on "+claim.Name, func() bool {
			require.NoError(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(&claim), &claim))
			claim.Status.Conditions = append(slices.DeleteFunc(claim.Status.Conditions, func(c status.Condition) bool { return c.Type == karpv1.ConditionTypeDrifted }),
				status.Condition{Type: karpv1.ConditionTypeDrifted, Status: metav1.ConditionUnknown, Reason: unjudged, LastTransitionTime: metav1.Now()})
			return c.Client.Status().Update(t.Context(), &claim) == nil
		})
	}
	c.Wait("Karpenter to judge every claim", func() bool {
		var claims karpv1.NodeClaimList
		require.NoError(t, c.Client.List(t.Context(), &claims))
		return !slices.ContainsFunc(claims.Items, func(claim karpv1.NodeClaim) bool { return Has(&claim, karpv1.ConditionTypeDrifted, unjudged) })
	})
}

func resolved(t *testing.T, c *Cluster, class *awsv1.EC2NodeClass) bool {
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(class), class))
	return class.Annotations[awsv1.AnnotationEC2NodeClassHash] == class.Hash(new(world.CABundle)) &&
		class.StatusConditions().Get(awsv1.ConditionTypeAMIsReady).ObservedGeneration == class.Generation
}

func drifted(t *testing.T, c *Cluster, tr trial) []string {
	var claims karpv1.NodeClaimList
	require.NoError(t, c.Client.List(t.Context(), &claims, client.MatchingLabels{karpv1.NodePoolLabelKey: tr.pool.Name}))
	return lo.FilterMap(claims.Items, func(claim karpv1.NodeClaim, _ int) (string, bool) {
		return claim.Name, Has(&claim, karpv1.ConditionTypeDrifted, "True")
	})
}
