package simulate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
)

const seeds = 60

// randomCluster has a few pools with limits, nodes, and pods of every sort. Those that run break no constraint.
type randomCluster struct {
	*rand.Rand
	objects
	start layout
	pods  map[string]*corev1.Pod
	// limits are in CPUs, by pool. The pool "gpu" is tainted.
	limits map[string]int64
}

func pick[T any](r *randomCluster, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r *randomCluster) sometimes(edit string) string { return pick(r, edit, "", "", "", "") }

var (
	randomPools = []string{"general", "spare", "gpu"}
	randomApps  = []string{"api", "db", "job", "log", "web", "zoo"}
)

func newRandomCluster(seed uint64) *randomCluster {
	r := &randomCluster{Rand: rand.New(rand.NewPCG(seed, 0)), pods: map[string]*corev1.Pod{}, limits: map[string]int64{}, start: layout{zones: map[string]string{}}}
	for _, name := range randomPools {
		r.limits[name] = pick[int64](r, 8, 14, 24, 60, 1000)
		r.add(pool(name, limited(fmt.Sprint("cpu: ", r.limits[name])), weighing(1+r.IntN(3)), lo.Ternary(name == "gpu", template(hardTaint), ""),
			r.sometimes(only(large, xlarge)), r.sometimes(allows(in(zoneKey, zoneB))), r.sometimes(atLeast(2, typeKeyName)), pick(r, anyNumber, "")))
	}
	for i := range r.IntN(3) {
		agent := daemonSet(fmt.Sprint("agent", i), "200m", pick(r, "", tolerant, "nodeSelector: {"+zoneKey+": "+zoneA+"}", nodeAffinity(in("team", "spare"), in(typeKeyName, large))))
		r.start.daemons = append(r.start.daemons, r.add(agent)[0].(*appsv1.DaemonSet))
	}
	for i := range 2 + r.IntN(7) {
		r.addNode(fmt.Sprint(pick(r, randomPools...), "-", i))
	}
	for _, app := range randomApps {
		r.addApp(app)
	}
	return r
}

func (r *randomCluster) add(more objects) objects {
	r.objects = append(r.objects, more...)
	return more
}

func (r *randomCluster) addNode(name string) {
	made := r.add(node(name, pick(r, large, xlarge, xlarge2), inZone(pick(r, zoneA, zoneB)), lo.Ternary(strings.HasPrefix(name, "gpu"), spec(hardTaint), ""),
		r.sometimes(drifted), r.sometimes(pick(r, deleted, ""))))
	r.add(object("storage.k8s.io/v1", "CSINode", name, spec("drivers: [{name: ebs.csi.aws.com, allocatable: {count: 2}}]")))
	r.start.nodes = append(r.start.nodes, &layoutNode{Node: made[1].(*corev1.Node), slots: 2})
}

func (r *randomCluster) addApp(app string) {
	key := func() string { return pick(r, hostKey, zoneKey) }
	container := fmt.Sprintf("resources: {requests: {cpu: %s, memory: %s}}, %s", pick(r, "100m", "500m", "1", "1700m", "3"), pick(r, "100Mi", "1Gi", "5Gi"), r.sometimes("ports: [{hostPort: 80}]"))
	edits := []string{
		pick(r, spec(tolerant), ""),
		pick(r, "", "", "", selecting("team: "+pick(r, randomPools...)), selecting(zoneKey+": "+zoneB), requiring(in("team", "spare"), in(typeKeyName, xlarge, xlarge2))),
		pick(r, "", spreading(among(app, key())), spreading(among(app, key())), avoiding(among(app, key())), avoiding(among(pick(r, randomApps...), key())), near(among(pick(r, randomApps...), key()))),
		r.sometimes(pick(r, preferring(1, in(zoneKey, zoneA)), ratherAvoiding(among(app, hostKey)), softly(spreading(among(app, zoneKey))))),
	}
	stateful := r.IntN(4) == 0
	for i := range 1 + r.IntN(8) {
		name, own := fmt.Sprint(app, "-", i), edits
		if stateful {
			r.start.zones[name], own = pick(r, zoneA, zoneB), append(slices.Clip(edits), mounting(name))
			r.add(volume(name, r.start.zones[name]))
		}
		made, n := r.add(podWith(name, container, own...))[0].(*corev1.Pod), pick(r, r.start.nodes...)
		if r.pods[name], n.pods = made, append(n.pods, made); len(r.start.faults()) > 0 {
			n.pods = n.pods[:len(n.pods)-1]
		} else {
			made.Spec.NodeName, made.Status = n.Name, corev1.PodStatus{Phase: corev1.PodRunning}
		}
	}
}

// newNode takes only the choices of pool, type and zone from the simulator.
func (r *randomCluster) newNode(name, poolName, instanceType, zone string, pods []*state.Pod) *layoutNode {
	n, size := &corev1.Node{}, machines[instanceType]
	n.Name, n.Labels = name, map[string]string{hostKey: name, "team": poolName, typeKeyName: instanceType, zoneKey: zone}
	n.Status.Allocatable = corev1.ResourceList{"cpu": *resource.NewMilliQuantity(size.allocatable, ""), "memory": *resource.NewQuantity(size.cpus*4<<30-500<<20, "")}
	if poolName == "gpu" {
		n.Spec.Taints = []corev1.Taint{{Key: "gpu", Value: "a10", Effect: corev1.TaintEffectNoSchedule}}
	}
	return &layoutNode{Node: n, pods: r.manifestsOf(pods)}
}

func (r *randomCluster) manifestsOf(pods []*state.Pod) []*corev1.Pod {
	return lo.Map(pods, func(pod *state.Pod, _ int) *corev1.Pod { return r.pods[pod.Name] })
}

func (r *randomCluster) layoutOf(c *Cluster) *layout {
	l := &layout{daemons: r.start.daemons, zones: r.start.zones}
	for n := range c.Nodes() {
		if old, found := lo.Find(r.start.nodes, func(old *layoutNode) bool { return old.Name == n.Name() }); found {
			l.nodes = append(l.nodes, &layoutNode{old.Node, r.manifestsOf(n.Pods()), old.slots})
		} else {
			l.nodes = append(l.nodes, r.newNode(n.Name(), n.From.Pool.Name, n.Option.Type, n.Option.Zone, n.Pods()))
		}
	}
	return l
}

// layoutOfPlan launches each claim as any machine that it allows, since the cloud may.
func (r *randomCluster) layoutOfPlan(c *Cluster, plan *Results) *layout {
	l := r.layoutOf(c)
	for _, a := range plan.Assignments {
		n, _ := lo.Find(l.nodes, func(n *layoutNode) bool { return n.Name == a.Node.Name() })
		n.pods = append(n.pods, r.pods[a.Pod.Name])
	}
	for i, claim := range plan.NewClaims {
		zones, _ := claim.Values(zoneKey)
		l.nodes = append(l.nodes, r.newNode(fmt.Sprint("new-", i), claim.Pool.Name, pick(r, claim.Options()...).Type, pick(r, zones...), claim.Pods()))
	}
	return l
}

func cpusOf(l *layout, poolName string) int64 {
	return lo.SumBy(l.nodes, func(n *layoutNode) int64 {
		return lo.Ternary(n.Labels["team"] == poolName && n.DeletionTimestamp == nil, machines[n.Labels[typeKeyName]].cpus, 0)
	})
}

func (r *randomCluster) check(t *testing.T, l *layout, pending []*state.Pod) {
	t.Helper()
	assert.Empty(t, l.faults())
	for name, limit := range r.limits {
		assert.LessOrEqual(t, cpusOf(l, name), max(limit, cpusOf(&r.start, name)), "the CPUs of "+name)
	}
	all := append(lo.FlatMap(l.nodes, func(n *layoutNode, _ int) []*corev1.Pod { return n.pods }), r.manifestsOf(pending)...)
	assert.ElementsMatch(t, lo.Keys(r.pods), lo.Map(all, func(pod *corev1.Pod, _ int) string { return pod.Name }), "each pod is in one place")
}

func hasMoved(pod *corev1.Pod, node string) bool { return pod.Spec.NodeName != node }

func TestPropertiesOfRandomClusters(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(seeds) {
		r := newRandomCluster(seed)
		store := r.store()
		fresh := func() *Cluster { return NewCluster(view.New(store.Current(), now), SettleWork) }
		property := func(name string, test func(t *testing.T, c *Cluster)) {
			t.Run(fmt.Sprint(name, ", seed ", seed), func(t *testing.T) { test(t, fresh()) })
		}
		property("Solve breaks no constraint", func(t *testing.T, c *Cluster) {
			plan := c.solvePending()
			if plan.Recounted { // Karpenter's own plan then may, and Provision does not follow it.
				plan = c.solve(c.podInfos(c.view.Pending("")), options{explain: true})
			}
			l := r.layoutOfPlan(c, plan)
			r.check(t, l, lo.Map(plan.Errors, func(e PodError, _ int) *state.Pod { return e.Pod }))
			assert.Empty(t, l.faultsOfNew(hasMoved))
			seen["pods for a node"] += len(plan.Assignments)
			seen["claims"] += len(plan.NewClaims)
			seen["pods stopped by a limit"] += lo.CountBy(plan.Errors, func(e PodError) bool { return len(e.Choice.Stops) > 0 && e.Choice.Stops[0].Reason == AtLimit })
		})
		for name, place := range map[string]func(*Cluster) []*state.Pod{
			"Provision": provisionPending,
			"Start":     (*Cluster).Start,
		} {
			property(name+" breaks no constraint", func(t *testing.T, c *Cluster) {
				pending := place(c)
				r.check(t, r.layoutOf(c), pending)
				assert.Empty(t, r.layoutOf(c).faultsOfNew(hasMoved))
			})
		}
		property("Settle breaks no constraint", func(t *testing.T, c *Cluster) {
			s := c.Settle()
			require.False(t, s.Incomplete)
			r.check(t, r.layoutOf(c), c.Pending())
			for _, removal := range s.Removed {
				seen[string(removal.Reason)]++
			}
		})
		property("Solve leaves the cluster as it was", func(t *testing.T, c *Cluster) {
			first := solved(c)
			assert.Equal(t, spellFleet(fresh()), spellFleet(c))
			for _, pool := range c.view.Pools() {
				assert.Equal(t, fresh().Limits(pool).All, c.Limits(pool).All)
			}
			assert.Equal(t, first, solved(c))
			assert.Equal(t, settled(fresh()), settled(c))
		})
		property("order does not matter", func(t *testing.T, c *Cluster) {
			shuffled := slices.Clone(r.objects)
			r.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			other := shuffled.cluster()
			pending := other.view.Pending("")
			r.Shuffle(len(pending), func(i, j int) { pending[i], pending[j] = pending[j], pending[i] })
			assert.Equal(t, solved(c), spellPlan(other.Solve(pending)))
			assert.Equal(t, settled(c), settled(other))
		})
	}
	for _, what := range []string{"pods for a node", "claims", "pods stopped by a limit", string(Empty), string(Drifted), string(Underutilized)} {
		assert.Greater(t, seen[what], seeds/10, "the clusters should have more of: "+what)
	}
}
