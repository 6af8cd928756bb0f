package scheduling

import (
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// likeness is what pending pods with one explanation have in common.
type likeness struct {
	kind      simulate.Kind
	namespace string
	// workload has no name where each of many may make a single pod.
	workload state.Workload
	waiting  waitingFor
}

type waitingFor struct {
	// reason is the scheduler's.
	reason     string
	preempting bool
}

// lastingKinds are workloads that someone edits by name, and that so get a finding each.
var lastingKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "Rollout"}

// mostNamedApart is how many other workloads with alike pods still get a finding each.
const mostNamedApart = 3

func group(cluster *simulate.Cluster, pods []*state.Pod) (all []*Waiting) {
	type entry struct{ likeness }
	entries, lastOfKind := map[likeness]*entry{}, map[simulate.Kind]*entry{}
	var (
		last   = &entry{}
		before *simulate.PodInfo
	)
	alike := simulate.Partition(cluster.Describe(pods), func(p *simulate.PodInfo) *entry {
		if p.Terminating() {
			return nil
		}
		// Comparing with the pod before, and then with the last of its kind, is quicker than looking a likeness up.
		replica := before != nil && p.Template == before.Template && p.Kind() == before.Kind()
		if before = p; replica && last.waiting == waitingOf(p) {
			return last
		}
		l := likenessOf(p)
		if last.kind != l.kind {
			last = lastOfKind[l.kind]
		}
		if last == nil || last.likeness != l {
			if last = entries[l]; last == nil {
				last = &entry{l}
			}
			entries[l], lastOfKind[l.kind] = last, last
		}
		return last
	})
	for _, pods := range alike {
		if pods[0].Terminating() {
			continue
		}
		if w := newWaiting(pods); w.Workloads() == 1 || w.Workloads() > mostNamedApart {
			all = append(all, w)
			continue
		}
		for _, own := range simulate.Partition(pods, func(p *simulate.PodInfo) string { return p.Workload.Name }) {
			all = append(all, newWaiting(own))
		}
	}
	return all
}

func waitingOf(p *simulate.PodInfo) waitingFor {
	return waitingFor{p.Waiting().Reason, p.Waiting().NominatedNode != ""}
}

func likenessOf(p *simulate.PodInfo) likeness {
	l := likeness{p.Kind(), p.Namespace, p.Workload, waitingOf(p)}
	if !slices.Contains(lastingKinds, p.Workload.Kind) {
		l.workload.Name = ""
	}
	return l
}

// newWaiting takes pods in order of name, in which those of a workload lie side by side.
func newWaiting(pods []*simulate.PodInfo) *Waiting {
	w := &Waiting{Pods: simulate.PodsOf(pods), infos: pods, oldest: simulate.Oldest(pods), workload: Workload{Template: pods[0].Template}}
	w.Since = w.oldest.Created()
	for i, pod := range w.Pods[1:] {
		if pod.Workload.Name != w.Pods[i].Workload.Name {
			w.workload.Others++
		}
	}
	if w.workload.Stateful {
		w.workload.Pending = lo.Map(w.Pods, func(pod *state.Pod, _ int) string { return pod.Name })
	}
	return w
}
