package drift

import (
	"time"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/disruption"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Progress is how far the replacement of one pool's drifted nodes has come.
type Progress struct {
	Pool *karpenter.Pool
	// Nodes counts the pool's claims, and Drifted those that Karpenter has marked. The next five add up to Drifted.
	Nodes, Drifted                           int
	Leaving, Free, Waiting, Blocked, Unknown int
	// Stuck counts those of the leaving that were deleted long ago.
	Stuck    int
	Blockers disruption.Codes
	// Next is when the first waiting node may go.
	Next time.Time
}

// Replacement is the state of all the drifted nodes of some pools.
type Replacement struct {
	// Pools are those that have drifted nodes.
	Pools []Progress
	// Blockers are ranked by the nodes that each holds.
	Blockers []finding.Finding
	Hosts    []*simulate.Candidate
	// Unmarked counts the nodes that meet the drift rule and are not marked. Forced counts those that
	// go although their pods object, because of a terminationGracePeriod.
	Unmarked, Forced int
	// Unsimulated counts those for which it was not worked out where the pods would go.
	Unsimulated int
	// Notes qualify what the simulation found.
	Notes []string
}

// stuckAfter is how long a deleted node may take to go before replacement no longer counts as moving.
const stuckAfter = 15 * time.Minute

// ReplacementOf says whether the drifted nodes of some pools are being replaced, and what is in the way.
func ReplacementOf(v *diagnose.View, pools []*karpenter.Pool) Replacement {
	var r Replacement
	for _, pool := range pools {
		hosts, before := simulate.CandidatesOf(v.Reading, pool), len(r.Hosts)
		for _, p := range hosts {
			if p.IsDrifted {
				r.Hosts = append(r.Hosts, p)
			}
		}
		if drifted := len(r.Hosts) - before; drifted > 0 {
			r.Pools = append(r.Pools, Progress{Pool: pool, Nodes: len(hosts), Drifted: drifted})
		}
		r.Unmarked += sortingOf(v, pool).unmarked
	}
	review := disruption.Examine(v, r.Hosts, disruption.DriftOnly)
	r.Blockers, r.Unsimulated, r.Notes = review.Findings, review.Unsimulated, review.Notes()
	statuses := review.Hosts
	for i := range r.Pools {
		progress := &r.Pools[i]
		for j := range progress.Drifted {
			if progress.count(v, &statuses[j]); statuses[j].OverridesPods() {
				r.Forced++
			}
		}
		statuses = statuses[progress.Drifted:]
	}
	return r
}

func (p *Progress) count(v *diagnose.View, s *disruption.Status) {
	p.Blockers |= s.ForDrift.Blockers
	switch s.DriftStanding() {
	case disruption.Leaving:
		if p.Leaving++; s.Claim.Terminating() && v.Now.Sub(s.Claim.Deleted) > stuckAfter {
			p.Stuck++
		}
	case disruption.Free:
		p.Free++
	case disruption.Waiting:
		p.Waiting++
		if next := s.Opening(v, simulate.Drifted); !next.IsZero() && (p.Next.IsZero() || next.Before(p.Next)) {
			p.Next = next
		}
	case disruption.Unknown:
		p.Unknown++
	default:
		p.Blocked++
	}
}
