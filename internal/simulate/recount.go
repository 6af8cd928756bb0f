package simulate

import (
	"fmt"
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/release"
)

// When Karpenter drops a pod's required term, or lets it tolerate PreferNoSchedule, it takes the pod's
// spreads for new ones. It counts those from the cluster, without the pods that the pass has placed so
// far, and so can plan nodes that break a hard spread. It does launch them, and disrupts nodes
// on such a plan; kube-scheduler keeps the spread.

// recounted returns a pod with the spreads that Karpenter goes by at a step.
func (s *scheduler) recounted(p *PodInfo, at step) *PodInfo {
	ask := &p.nodeSteps[at.node]
	inForce := func(r *rule) bool { return r.kind == Spread && r.until > at.number }
	if !s.recounts || ask.term == 0 && !ask.lenient || !slices.ContainsFunc(p.rules, inForce) {
		return p
	}
	tolerating := ask.lenient && s.view.Has(release.SpreadsByTolerations)
	if ask.term == 0 && !tolerating {
		return p
	}
	data, relaxed := *p.PodData, *p.shape
	data.Terms, relaxed.rules = data.Terms[ask.term:], slices.Clone(p.rules)
	differs := false
	for i, r := range p.rules {
		if !inForce(r) {
			continue
		}
		relaxed.rules[i] = new(*r)
		k := s.peerCounter(&data, r.podRule, r.peers, fmt.Sprint("\x00", ask.term, tolerating))
		s.wake(k)
		relaxed.rules[i].counter, differs = k, differs || k.total != r.total
	}
	if !differs {
		return p
	}
	other := *p
	other.shape = &relaxed
	return &other
}

// wake has a pass keep up a counter, which like all others leaves out the pods that are to be placed.
func (s *scheduler) wake(k *counter) {
	if slices.Contains(s.awake, k) {
		return
	}
	k.idle, s.awake = false, append(s.awake, k)
	for _, p := range s.pods {
		if slices.Contains(s.templateOf(p).counters, k) {
			s.takeOutOf([]*counter{k}, p)
		}
	}
}

// withStranded adds to a move that goes the pods for which only a lost count found a place.
func (c *Cluster) withStranded(m *Move, reason Reason) *Move {
	if !m.Goes() || !m.results.Recounted {
		return m
	}
	if kept := c.planMove(m.Nodes, options{recounts: false}, reason); kept.Outcome == Stranded {
		m.Stranded = kept.Stranded
	}
	return m
}
