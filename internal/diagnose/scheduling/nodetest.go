package scheduling

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// NodeTest says which existing nodes admit a pod and its volumes, by their labels and taints.
// It does not look at free resources, or at other pods.
type NodeTest struct {
	view   *diagnose.View
	demand *demand
	places []requirement.Set
	groups []int
	// steps, if set, are as far as Karpenter relaxes the pod.
	steps []step
}

// NodeTestOf returns the test for a pod.
func NodeTestOf(v *diagnose.View, pod Pod) *NodeTest {
	type key struct {
		needs   *state.Needs
		volumes string
	}
	volumes := volumesOf(v, pod)
	return diagnose.Once(v, key{pod.Needs, volumes.signature}, func() *NodeTest {
		return &NodeTest{view: v, demand: demandOf(v, pod.Needs), places: volumes.places}
	})
}

// MoveTestOf is [NodeTestOf] for a pod that Karpenter moves. It launches a node sooner than give up
// a preference or an earlier term, so the pod is relaxed only as far as the first step that a pool takes.
func MoveTestOf(v *diagnose.View, running *state.Pod) *NodeTest {
	pod := PodOf(running)
	t := NodeTestOf(v, pod)
	if len(t.demand.steps) == 2 {
		return t
	}
	type key struct {
		*NodeTest
		own string
	}
	own := lo.FromPtr(v.Node(running.Node)).Pool
	return diagnose.Once(v, key{t, own}, func() *NodeTest {
		strict, r := *t, rosterOf(v)
		for a := range r.prospect(t.demand, volumesOf(v, pod)).attempts() {
			if pool := r.pools[a.index]; len(unready(v, pool)) == 0 && headroomOf(v, pool).allowsReplacement(a.fit, pool.Name == own) {
				strict.steps = t.demand.steps[:a.number/len(r.launchers)+1]
				break
			}
		}
		return &strict
	})
}

// Admits tests one node.
func (t *NodeTest) Admits(node *state.Node) bool {
	return t.demand.tolerates(node.Taints, true) && t.demand.selects(node.Labels) &&
		(t.steps == nil || slices.ContainsFunc(t.steps, func(s step) bool { return s.wanted.MetBy(node.Labels) })) &&
		slices.ContainsFunc(t.places, func(place requirement.Set) bool { return place.MetBy(node.Labels) })
}

// Groups returns the places among the cluster's groups of those that may have a node that passes. The others have none.
func (t *NodeTest) Groups() []int {
	if t.groups != nil {
		return t.groups
	}
	varieties := varietiesOf(t.view)
	t.groups = []int{}
	for _, term := range t.demand.terms {
		left := make([]int, 0, len(varieties))
		for at := range varieties {
			left = append(left, at)
		}
		for _, c := range term {
			values := valuesByGroup(t.view, c.Key)
			left = slices.DeleteFunc(left, func(at int) bool {
				return !slices.ContainsFunc(values[at], func(l labelValue) bool { return l.meets(c) })
			})
		}
		t.groups = append(t.groups, left...)
	}
	slices.Sort(t.groups)
	t.groups = slices.DeleteFunc(slices.Compact(t.groups), func(at int) bool {
		return !slices.ContainsFunc(varieties[at].taints(), func(taints []corev1.Taint) bool { return t.demand.tolerates(taints, true) })
	})
	return t.groups
}

// variety is how the nodes of a group differ. It lasts while they stay the same, whatever their pods do.
type variety struct {
	nodes  []*state.Node
	taints func() [][]corev1.Taint
	values sync.Map // of []labelValue, by label
}

type labelValue struct {
	value   string
	present bool
}

func (l labelValue) meets(c requirement.Constraint) bool {
	return l.present && c.Allows(l.value) || !l.present && c.AllowsAbsent()
}

func varietiesOf(v *diagnose.View) []*variety {
	type all struct{}
	type key state.PoolLabel
	return diagnose.Once(v, all{}, func() (varieties []*variety) {
		for _, group := range v.Groups() {
			varieties = append(varieties, state.Revise(v.Cluster, key(group.Label), group, func(earlier *variety) *variety {
				var nodes []*state.Node
				for _, host := range v.HostsIn(group) {
					if host.Node != nil {
						nodes = append(nodes, host.Node)
					}
				}
				if earlier != nil && slices.Equal(earlier.nodes, nodes) {
					return earlier
				}
				return &variety{nodes: nodes, taints: sync.OnceValue(func() [][]corev1.Taint { return distinctTaints(nodes) })}
			}))
		}
		return varieties
	})
}

// distinctTaints leaves out only the repeats that follow each other, which are nearly all.
func distinctTaints(nodes []*state.Node) (lists [][]corev1.Taint) {
	for _, node := range nodes {
		if len(lists) == 0 || !slices.Equal(lists[len(lists)-1], node.Taints) {
			lists = append(lists, node.Taints)
		}
	}
	return lists
}

func valuesByGroup(v *diagnose.View, key string) [][]labelValue {
	type label string
	return diagnose.Once(v, label(key), func() (values [][]labelValue) {
		for _, of := range varietiesOf(v) {
			values = append(values, of.valuesOf(key))
		}
		return values
	})
}

func (of *variety) valuesOf(key string) []labelValue {
	known, _ := of.values.Load(key)
	values, found := known.([]labelValue)
	if found {
		return values
	}
	seen := map[labelValue]bool{}
	for _, node := range of.nodes {
		var l labelValue
		if l.value, l.present = requirement.Label(node.Labels, key); !seen[l] {
			seen[l], values = true, append(values, l)
		}
	}
	of.values.Store(key, values)
	return values
}
