package simulate

import (
	"slices"
	"sync"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
)

// variety is how the nodes of a list differ, so that a pod need not look at a pool that cannot suit it.
// It lasts while they stay the same, whatever their pods do.
type variety struct {
	labels []map[string]string
	// taints leaves out only the repeats that follow each other, which are nearly all.
	taints [][]corev1.Taint
	values sync.Map // of []labelValue, by label
	runs   sync.Map // of []int32, by label
}

type labelValue struct {
	value   string
	present bool
}

func (l labelValue) meets(c requirement.Constraint) bool {
	return l.present && c.Allows(l.value) || !l.present && c.AllowsAbsent()
}

func newVariety(hosts []state.StateNode) *variety {
	of := &variety{labels: make([]map[string]string, len(hosts))}
	for at, host := range hosts {
		of.labels[at] = labelsOf(host)
		if taints := taintsOf(host); at == 0 || !slices.Equal(of.taints[len(of.taints)-1], taints) {
			of.taints = append(of.taints, taints)
		}
	}
	return of
}

func (of *variety) valuesOf(key string) []labelValue {
	known, _ := of.values.Load(key)
	values, found := known.([]labelValue)
	if found {
		return values
	}
	seen := map[labelValue]bool{}
	for _, labels := range of.labels {
		var l labelValue
		if l.value, l.present = requirement.Label(labels, key); !seen[l] {
			seen[l], values = true, append(values, l)
		}
	}
	of.values.Store(key, values)
	return values
}

// allMeetOne reports an alternative that every node meets, as is usual for a pod and its own pool.
func (of *variety) allMeetOne(alternatives []requirement.Set) bool {
	return slices.ContainsFunc(alternatives, func(set requirement.Set) bool {
		return lo.EveryBy(set, func(c requirement.Constraint) bool {
			return lo.EveryBy(of.valuesOf(c.Key), func(l labelValue) bool { return l.meets(c) })
		})
	})
}

// runsOf has for each node the last place up to which all have its value of a label.
func (of *variety) runsOf(key string) []int32 {
	known, _ := of.runs.Load(key)
	last, found := known.([]int32)
	if found {
		return last
	}
	last = make([]int32, len(of.labels))
	var next labelValue
	for at, labels := range slices.Backward(of.labels) {
		var own labelValue
		own.value, own.present = labels[key]
		if last[at] = int32(at); at+1 < len(last) && own == next {
			last[at] = last[at+1]
		}
		next = own
	}
	of.runs.Store(key, last)
	return last
}

// labelIndex has the places among a view's lists of those with a node that has each value of one label.
type labelIndex map[labelValue][]int

func labelIndexOf(v *view.Reading, key string) labelIndex {
	type label string
	return view.Once(v, label(key), func() labelIndex {
		index := labelIndex{}
		for at, list := range listsOf(v) {
			for _, value := range list.variety.valuesOf(key) {
				index[value] = append(index[value], at)
			}
		}
		return index
	})
}

// meeting returns, in order, the lists with a node that meets a constraint.
func (index labelIndex) meeting(c requirement.Constraint) (places []int) {
	if values, finite := c.Values(); finite && len(values) > 0 {
		for _, value := range values {
			places = append(places, index[labelValue{value, true}]...)
		}
	} else {
		for l, lists := range index {
			if l.meets(c) {
				places = append(places, lists...)
			}
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// groupChoice is the groups that may have a node for a kind of pod, among the first so many.
type groupChoice struct {
	groups []*nodeGroup
	among  int
}

// groupsFor only ever grows, as pools launch.
func (c *Cluster) groupsFor(s *shape) []*nodeGroup {
	all, choice := c.nodeGroups(), s.choice
	if choice == nil {
		choice = &groupChoice{among: len(listsOf(c.view))}
		for _, at := range listsFor(c.view, s.PodData) {
			choice.groups = append(choice.groups, all[at])
		}
		s.choice = choice
	}
	for ; choice.among < len(all); choice.among++ {
		g := all[choice.among]
		if t := c.pools.all[g.pool]; s.Tolerates(t.Pool.Template.Taints, true) &&
			slices.ContainsFunc(s.terms, func(term requirement.Set) bool { return t.Requirements.Intersects(term) }) {
			choice.groups = append(choice.groups, g)
		}
	}
	return choice.groups
}

func listsFor(v *view.Reading, d *PodData) (places []int) {
	lists := listsOf(v)
	for _, term := range d.Terms {
		if len(term) == 0 {
			places = lo.Range(len(lists))
			break
		}
		left := labelIndexOf(v, term[0].Key).meeting(term[0])
		for _, c := range term[1:] {
			meeting := labelIndexOf(v, c.Key).meeting(c)
			left = slices.DeleteFunc(left, func(at int) bool {
				_, found := slices.BinarySearch(meeting, at)
				return !found
			})
		}
		places = append(places, left...)
	}
	slices.Sort(places)
	return slices.DeleteFunc(slices.Compact(places), func(at int) bool {
		return !slices.ContainsFunc(lists[at].variety.taints, func(taints []corev1.Taint) bool { return d.Tolerates(taints, true) })
	})
}
