package simulate

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// survey is the candidates of one group's hosts, so that a question about a pool pays for no other.
type survey struct {
	book       *rulebook
	hosts      []state.StateNode
	candidates []*Candidate // as hosts: by claim name
	// unsettled are those that are not simply initialized, ready and staying.
	unsettled []*Candidate
	// due are those that Karpenter has a reason to take without a simulation: drifted or empty.
	due []*Candidate
}

// Candidates returns the candidate of every host, by pool and claim name.
func Candidates(v *view.Reading) []*Candidate {
	type all struct{}
	return view.Once(v, all{}, func() []*Candidate { return gather(v, func(s *survey) []*Candidate { return s.candidates }) })
}

// gather joins one list of every group's survey.
func gather(v *view.Reading, list func(*survey) []*Candidate) []*Candidate {
	var lists [][]*Candidate
	for _, group := range v.Groups() {
		lists = append(lists, list(surveyOf(v, group.Label)))
	}
	return slices.Concat(lists...)
}

// CandidatesOf returns the candidates of the hosts that carry a pool's label.
func CandidatesOf(v *view.Reading, pool *karpenter.Pool) []*Candidate {
	return surveyOf(v, state.LabelOf(pool)).candidates
}

// CandidateOf returns the candidate of one of the view's hosts.
func CandidateOf(v *view.Reading, host state.StateNode) *Candidate {
	s := surveyOf(v, host.PoolLabel())
	at, _ := findHost(s.hosts, host, func(a, b state.StateNode) int { return strings.Compare(a.Claim.Name, b.Claim.Name) })
	if at < len(s.hosts) && s.hosts[at] == host {
		return s.candidates[at]
	}
	return s.book.candidate(v.Cluster, host)
}

// findHost is a binary search. Among few hosts it first compares the pointers, which spares it the visits to their names.
func findHost(hosts []state.StateNode, host state.StateNode, compare func(a, b state.StateNode) int) (at int, found bool) {
	const few = 256
	if len(hosts) <= few {
		if at = slices.Index(hosts, host); at >= 0 {
			return at, true
		}
	}
	return slices.BinarySearchFunc(hosts, host, compare)
}

// CandidatesUnder returns the candidates of the hosts that some pods are on.
func CandidatesUnder(v *view.Reading, pods []*state.Pod) (hosts []*Candidate) {
	for _, node := range lo.Compact(lo.Uniq(lo.Map(pods, func(pod *state.Pod, _ int) string { return pod.Node }))) {
		for _, host := range v.StateNodesOn(node) {
			hosts = append(hosts, CandidateOf(v, host))
		}
	}
	return hosts
}

// PoolOf returns the pool whose rules apply to a host: the one that its label names, whoever owns the claim.
func PoolOf(v *view.Reading, p *Candidate) *karpenter.Pool {
	type key state.PoolLabel
	return view.Once(v, key(p.pool), func() *karpenter.Pool { return v.PoolLabelled(p.pool) })
}

func surveyOf(v *view.Reading, label state.PoolLabel) *survey {
	type key state.PoolLabel
	type version struct {
		group state.Group
		book  *rulebook
	}
	return view.Once(v, key(label), func() *survey {
		group, book := v.Group(label), rulebookOf(v)
		return state.Revise(v.Cluster, key(label), version{group, book}, func(earlier *survey) *survey {
			if earlier == nil || earlier.book != book {
				earlier = &survey{}
			}
			s := &survey{book: book, hosts: v.StateNodesIn(group)}
			s.fill(v.Cluster, earlier)
			return s
		})
	})
}

// fill describes every host, and takes over those of an earlier survey that have not changed.
func (s *survey) fill(c *state.Cluster, earlier *survey) {
	s.candidates = make([]*Candidate, len(s.hosts))
	known, at := earlier.hosts, 0
	for i, host := range s.hosts {
		for at < len(known) && known[at].Claim != host.Claim && known[at].Claim.Name <= host.Claim.Name {
			at++
		}
		var p *Candidate
		if at < len(known) && known[at] == host {
			p, at = earlier.candidates[at], at+1
		} else {
			p = s.book.candidate(c, host)
		}
		s.candidates[i] = p
		if !p.NodeInitialized || p.Leaving || p.notReady || p.instanceTerminating {
			s.unsettled = append(s.unsettled, p)
		}
		if (p.IsDrifted || p.Empty) && p.NodeInitialized && !p.Leaving {
			s.due = append(s.due, p)
		}
	}
}

// Due returns the nodes that Karpenter has a reason to take without a simulation: drifted or empty.
func Due(v *view.Reading) []*Candidate {
	return gather(v, func(s *survey) []*Candidate { return s.due })
}
