package state

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func replica(app string, n int, node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "apps", Name: fmt.Sprint("pod-", n), Labels: map[string]string{"app": app, "pod-template-hash": "abc"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app + "-abc", Controller: new(true)}},
		},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"cpu": resource.MustParse("100m")}}}}},
	}
}

// requireConsistent checks every index of pods against the others.
func requireConsistent(t require.TestingT, c *Cluster) {
	placed, replicas := c.PendingCount(), 0
	for load := range c.loads.under("") {
		placed += len(load.Pods)
		require.EqualValues(t, 100*len(load.Pods), load.CPU)
		require.True(t, slices.IsSortedFunc(load.Pods, ByName))
	}
	for _, template := range c.Templates("") {
		replicas += template.Count
		require.Len(t, slices.Collect(c.PodsOf(template.Template)), template.Count)
	}
	require.Equal(t, c.PodCount(), placed)
	require.Equal(t, c.PodCount(), replicas)
}

func TestReadersNeverSeeAHalfAppliedChange(t *testing.T) {
	store, random := NewStore(nil), rand.New(rand.NewPCG(1, 1))
	done := make(chan struct{})
	var readers sync.WaitGroup
	for range 32 {
		readers.Go(func() {
			for {
				select {
				case <-done:
					return
				case <-time.After(time.Millisecond):
					requireConsistent(t, store.Current())
				}
			}
		})
	}
	for range 20_000 {
		if n := random.IntN(300); random.IntN(4) == 0 {
			store.Delete(podKind, "apps", fmt.Sprint("pod-", n))
		} else {
			store.Put(replica(fmt.Sprint("app", random.IntN(5)), n, []string{"", "a", "b", "c"}[random.IntN(4)]))
		}
	}
	close(done)
	readers.Wait()
	requireConsistent(t, store.Current())
}

func TestGenerationsAndForksAreIndependent(t *testing.T) {
	store := NewStore(nil)
	store.Put(replica("web", 1, "a"))
	before := store.Current()
	require.Same(t, before, store.Current())

	fork := before.Fork()
	fork.Delete(podKind, "apps", "pod-1")
	store.Put(replica("web", 2, "a"))

	assert.Len(t, before.Load("a").Pods, 1)
	assert.Empty(t, fork.Current().Load("a").Pods)
	assert.Len(t, store.Current().Load("a").Pods, 2)
	assert.NotEqual(t, fork.Current().Revision("Pod"), store.Current().Revision("Pod"))
	assert.Equal(t, before.Revision("Node"), store.Current().Revision("Node"))
}

func TestHostsFollowTheirParts(t *testing.T) {
	store, random := NewStore(nil), rand.New(rand.NewPCG(2, 2))
	pick := func(prefix string) string { return fmt.Sprint(prefix, random.IntN(6)) }
	hostsSeen := map[Group][]StateNode{}
	for range 3000 {
		switch name := pick("claim-"); random.IntN(7) {
		case 0:
			store.Delete(schema.GroupKind{Group: "karpenter.sh", Kind: "NodeClaim"}, "", name)
		case 1:
			store.Delete(schema.GroupKind{Kind: "Node"}, "", pick("node-"))
		case 2:
			store.Put(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: pick("node-")}, Spec: corev1.NodeSpec{ProviderID: []string{"", pick("aws:///i-")}[random.IntN(2)]}})
		case 3, 4:
			store.Put(&unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim",
				"metadata": map[string]any{"name": name, "labels": map[string]any{"karpenter.sh/nodepool": pick("pool-"), corev1.LabelInstanceTypeStable: pick("type-")}},
				"status":   map[string]any{"providerID": pick("aws:///i-"), "nodeName": []string{"", pick("node-")}[random.IntN(2)], "capacity": map[string]any{"cpu": "2"}},
			}})
		default:
			store.Put(replica("web", random.IntN(20), pick("node-")))
		}
		c, types := store.Current(), map[string]bool{}
		require.Len(t, c.StateNodes(), len(c.Claims()))
		require.Len(t, c.hostsByPool.values(), len(c.Claims()))
		for i, claim := range c.Claims() {
			require.Equal(t, c.StateNode(claim), c.StateNodes()[i])
			require.Contains(t, c.StateNodesOf(&karpenter.Pool{Object: karpenter.Object{Name: claim.Pool.Label}}), c.StateNode(claim))
			require.Equal(t, claim.ProviderID, c.FindClaim(claim.InstanceID()).ProviderID)
			types[claim.InstanceType] = true
		}
		require.Len(t, c.StateNodeOfEachType(), len(types))
		requireGroupsTellOfChanges(t, c, hostsSeen)
	}
}

// requireGroupsTellOfChanges checks that the groups cover every host, and that one that looks the same has the same hosts.
func requireGroupsTellOfChanges(t *testing.T, c *Cluster, seen map[Group][]StateNode) {
	t.Helper()
	byLabel := lo.GroupBy(c.StateNodes(), StateNode.PoolLabel)
	require.Len(t, c.Groups(), len(byLabel))
	for _, group := range c.Groups() {
		if seen[group] == nil {
			seen[group] = byLabel[group.Label]
		}
		require.Equal(t, seen[group], byLabel[group.Label])
		require.Equal(t, seen[group], c.StateNodesIn(group))
	}
}

func TestReplicasShareATemplate(t *testing.T) {
	store := NewStore(nil)
	store.Put(replica("web", 1, "a"))
	store.Put(replica("web", 2, ""))
	store.Put(replica("api", 3, "a"))
	c := store.Current()
	first, second, other := c.Pod("apps", "pod-1"), c.Pod("apps", "pod-2"), c.Pod("apps", "pod-3")
	assert.Same(t, first.Template, second.Template)
	assert.Same(t, first.Needs, other.Needs)
	assert.Equal(t, "Deployment/apps/api", other.Template.Ref())

	finished := replica("web", 1, "a")
	finished.Status.Phase = corev1.PodSucceeded
	store.Put(finished)
	assert.Nil(t, store.Current().Pod("apps", "pod-1"))
}

func TestAListRemovesOnlyWhatItsOwnKindLacks(t *testing.T) {
	var changes []Change
	store := NewStore(func(change Change) { changes = append(changes, change) })
	pool := func(kind, name string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "karpenter.sh/v1", "kind": kind, "metadata": map[string]any{"name": name}}}
	}
	list := func(names ...string) {
		kind := schema.GroupKind{Group: "karpenter.sh", Kind: "NodePool"}
		store.BeginList(kind)
		for _, name := range names {
			store.Put(pool("NodePool", name))
		}
		store.EndList(kind)
	}
	list("kept", "gone")
	store.Put(pool("Provisioner", "gone"))
	list("kept")

	pools := store.Current().Pools()
	require.Len(t, pools, 2)
	assert.Equal(t, []string{"Provisioner/gone", "NodePool/kept"}, []string{pools[0].Ref(), pools[1].Ref()})
	assert.True(t, changes[0].Initial)
	last := changes[len(changes)-1]
	assert.False(t, last.Initial)
	assert.Nil(t, last.New)
}

func TestPDBsOver(t *testing.T) {
	store := NewStore(nil)
	store.Put(replica("web", 1, "a"))
	for name, selector := range map[string]*metav1.LabelSelector{
		"apps/by-label":      {MatchLabels: map[string]string{"app": "web"}},
		"apps/by-expression": {MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: "Exists"}}},
		"apps/everything":    {},
		"apps/nothing":       nil,
		"apps/one-more":      {MatchLabels: map[string]string{"app": "web", "tier": "front"}},
		"other/by-label":     {MatchLabels: map[string]string{"app": "web"}},
	} {
		named := deletionOf(schema.GroupKind{}, name)
		store.Put(&policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: named.namespace, Name: named.name}, Spec: policyv1.PodDisruptionBudgetSpec{Selector: selector}})
	}
	c := store.Current()
	var names []string
	for _, place := range c.PDBsOver(c.Pod("apps", "pod-1").Template) {
		names = append(names, c.PDBs()[place].Key())
	}
	assert.Equal(t, []string{"apps/by-expression", "apps/by-label", "apps/everything"}, names)
}

func TestEventsOfEitherShape(t *testing.T) {
	store, at := NewStore(nil), time.Date(2026, 1, 1, 3, 0, 0, 0, time.UTC)
	store.Put(&corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web-1.18a"}, InvolvedObject: corev1.ObjectReference{Kind: "NodeClaim"},
		EventTime: metav1.NewMicroTime(at), Series: &corev1.EventSeries{Count: 4, LastObservedTime: metav1.NewMicroTime(at.Add(time.Hour))},
	})
	store.Put(&corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "z"}, InvolvedObject: corev1.ObjectReference{Kind: "NodeClaim", Name: "web-1"},
		Reason: "Launched", LastTimestamp: metav1.NewTime(at),
	})
	events := store.Current().EventsAbout("NodeClaim", "", "web-1")
	require.Len(t, events, 2)
	assert.Equal(t, "Launched", events[0].Reason)
	assert.Equal(t, at.Add(time.Hour), events[1].Last)
	assert.EqualValues(t, 4, events[1].Count)
	assert.Empty(t, store.Current().EventsWithReason("Launched", at.Add(time.Second)))
}

func TestLaunchesChangeWithTheirOwnEventsAlone(t *testing.T) {
	store := NewStore(nil)
	changes := func(name, reason string) bool {
		before := store.Current().Revision(Launches)
		store.Put(&corev1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Reason: reason})
		return store.Current().Revision(Launches) != before
	}
	assert.True(t, changes("a", "Launched"))
	assert.True(t, changes("b", "Registered"))
	assert.False(t, changes("c", "Nominated"))
	assert.True(t, changes("b", "Nominated"), "one has gone")
}

func TestRememberFollowsItsVersion(t *testing.T) {
	type key struct{}
	c, computed := NewStore(nil).Current(), 0
	ask := func(c *Cluster, version int) int {
		return Remember(c, key{}, version, func() int { computed++; return version })
	}
	assert.Equal(t, []int{1, 1, 2}, []int{ask(c, 1), ask(c.Fork().Current(), 1), ask(c, 2)})
	assert.Equal(t, 2, computed)
	for i := range 3 * rememberedLimit {
		Remember(c, i, 0, func() int { return i })
		if i%1000 == 0 {
			ask(c, 2)
		}
	}
	assert.Equal(t, 2, computed, "what is in use stays")
	assert.Equal(t, -1, Remember(c, 2*rememberedLimit-1, 0, func() int { return -1 }), "what is not goes")
}
