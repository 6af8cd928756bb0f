package simulate

import (
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// closedSet is the PDBs that allow no eviction. Its pointer stays the same while they do.
type closedSet struct {
	// has is by place in the cluster's list.
	has []bool
	// none is shared by the nodes whose guards are all open, as most are.
	none closedGuards
}

// closedGuards are those of a node's that a set has.
type closedGuards struct {
	set    *closedSet
	guards []guard
}

func closedPDBs(c *state.Cluster) *closedSet {
	type list struct {
		pdbs   []*state.PDB
		closed *closedSet
	}
	type only struct{}
	return state.Revise(c, only{}, c.Revision(karpenter.KindPDB), func(earlier list) list {
		pdbs := c.PDBs()
		has := make([]bool, len(pdbs))
		for i, pdb := range pdbs {
			// Comparing pointers spares a visit to each.
			if i < len(earlier.pdbs) && earlier.pdbs[i] == pdb {
				has[i] = earlier.closed.has[i]
			} else {
				has[i] = pdb.Status.DisruptionsAllowed == 0
			}
		}
		if earlier.closed != nil && slices.Equal(earlier.closed.has, has) {
			return list{pdbs, earlier.closed}
		}
		closed := &closedSet{has: has}
		closed.none.set = closed
		return list{pdbs, closed}
	}).closed
}

// guardsOf returns those of a node's guards that are closed. It keeps them, since a node has many and few are.
func (s *closedSet) guardsOf(p *Candidate) []guard {
	kept := p.closed.Load()
	if kept != nil && kept.set == s {
		return kept.guards
	}
	var closed []guard
	for _, guard := range p.guards {
		if s.has[guard.pdb] {
			closed = append(closed, guard)
		}
	}
	if kept = &s.none; closed != nil {
		kept = &closedGuards{s, closed}
	}
	p.closed.Store(kept)
	return closed
}
