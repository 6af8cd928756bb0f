package simulate

import (
	"cmp"
	"iter"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// PodInfo is a pod with what one cluster's rules make of it.
type PodInfo struct {
	*state.Pod
	*shape
	whereabouts
	// These repeat the pod's. Among thousands of pods, a visit to each costs more than placing it.
	created                int64
	terminating, needsRoom bool
	// mover is set while its node has it among its movers.
	mover bool
	// place rises with the name, among the pods of one run. Run 0 is in no order.
	run, place int32
	// entry is kept once the template has one.
	entry *templateInfo
}

// fromCandidate is for a pod of a solve, which gets a node's movers only if disruption would take that node.
func (p *PodInfo) fromCandidate() bool { return p.mover }

// moversOn returns those of a node's pods that would need another. They are described once, and then follow their pods.
func (c *Cluster) moversOn(n *ExistingNode) []*PodInfo {
	if n.movers != nil {
		return n.movers
	}
	infos := make([]PodInfo, lo.CountBy(n.pods, needsRoom))
	n.movers = make([]*PodInfo, 0, len(infos))
	for _, pod := range n.pods {
		if needsRoom(pod) {
			p, entry := &infos[len(n.movers)], c.entryFor(pod.Template)
			*p = c.describe(pod, &entry.shape)
			p.entry, p.node, p.mover, n.movers = entry, n, true, append(n.movers, p)
		}
	}
	return n.movers
}

// described yields a node's pods from one on, each with its description if it is among the movers. So many of those come before it.
func (n *ExistingNode) described(from, movers int) iter.Seq2[*state.Pod, *PodInfo] {
	return func(yield func(*state.Pod, *PodInfo) bool) {
		for _, pod := range n.pods[from:] {
			var p *PodInfo
			if movers < len(n.movers) && n.movers[movers].Pod == pod {
				p = n.movers[movers]
				movers++
			}
			if !yield(pod, p) {
				return
			}
		}
	}
}

func (c *Cluster) podInfo(pod *state.Pod) *PodInfo { return c.podInfos([]*state.Pod{pod})[0] }

// describe takes the shape that its template's pods have without volumes, and fills that in if it is nil.
func (c *Cluster) describe(pod *state.Pod, plain **shape) PodInfo {
	p := PodInfo{Pod: pod, shape: *plain, created: pod.Created().Unix(), terminating: pod.Terminating(), needsRoom: needsRoom(pod)}
	if volumes := c.volumesOf(pod); volumes != noVolumes {
		p.shape = c.shapeOf(pod, volumes)
	} else if p.shape == nil {
		p.shape = c.shapeOf(pod, volumes)
		*plain = p.shape
	}
	return p
}

func (c *Cluster) podInfos(pods []*state.Pod) []*PodInfo {
	values, infos := make([]PodInfo, len(pods)), make([]*PodInfo, len(pods))
	var plain *shape
	for i, pod := range pods {
		if i > 0 && pod.Template != pods[i-1].Template {
			plain = nil
		}
		values[i] = c.describe(pod, &plain)
		infos[i] = &values[i]
	}
	return infos
}

// Describe prepares pods for the scheduler, which is quickest if they come in order of name.
func (c *Cluster) Describe(pods []*state.Pod) []*PodInfo {
	infos := c.podInfos(pods)
	for i, p := range infos {
		if i == 0 || state.ByName(pods[i-1], pods[i]) >= 0 {
			c.runs++
		}
		p.run, p.place = c.runs, int32(i)
	}
	return infos
}

// Oldest returns the first of some pods to be made.
func Oldest(pods []*PodInfo) *state.Pod { return slices.MinFunc(pods, olderFirst).Pod }

// olderFirst orders pods by when they were made, and then by name.
func olderFirst(a, b *PodInfo) int {
	switch {
	case a.created != b.created:
		return cmp.Compare(a.created, b.created)
	case a.run != 0 && a.run == b.run:
		return cmp.Compare(a.place, b.place)
	}
	return state.ByName(a.Pod, b.Pod)
}

// PodsOf returns the pods that were described.
func PodsOf(infos []*PodInfo) []*state.Pod {
	return lo.Map(infos, func(p *PodInfo, _ int) *state.Pod { return p.Pod })
}

// Partition is [lo.PartitionBy] for tens of thousands of pods: it sizes each part before it fills it.
func Partition[K comparable](pods []*PodInfo, keyOf func(*PodInfo) K) [][]*PodInfo {
	var (
		sizes []int
		last  K
		part  int32
	)
	parts, partOf := map[K]int32{}, make([]int32, len(pods))
	for i, p := range pods {
		if key := keyOf(p); i == 0 || key != last {
			var known bool
			if part, known = parts[key]; !known {
				part = int32(len(sizes))
				parts[key], sizes = part, append(sizes, 0)
			}
			last = key
		}
		partOf[i] = part
		sizes[part]++
	}
	all, free := make([][]*PodInfo, len(sizes)), make([]*PodInfo, len(pods))
	for i, size := range sizes {
		all[i], free = free[:0:size], free[size:]
	}
	for i, p := range pods {
		all[partOf[i]] = append(all[partOf[i]], p)
	}
	return all
}
