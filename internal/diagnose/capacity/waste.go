package capacity

import (
	"cmp"
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/disruption"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Waste is the working nodes that are less than half full.
type Waste struct {
	Count int
	// Emptiest are the few that waste most, with what keeps each; Findings explain those blockers.
	Emptiest []Sparse
	Findings []finding.Finding
}

// Sparse is a node that is mostly unrequested.
type Sparse struct {
	*disruption.Status
	Full  float64
	Price catalog.Price
}

// Waste examines at most so many nodes.
func (r *Report) Waste(v *diagnose.View, most int) (waste Waste) {
	type candidate struct {
		*node
		full float64
	}
	var sparse []candidate
	for i := range r.nodes {
		n := &r.nodes[i]
		if full := n.requested.Share(n.allocatable); full < 0.5 && n.Node != nil && n.Claim.Progress.Stage == karpenter.StageDone && !n.Terminating() {
			sparse = append(sparse, candidate{n, full})
		}
	}
	// In unrequested cores, which unlike money is known for every node.
	slices.SortFunc(sparse, func(a, b candidate) int {
		if order := cmp.Compare((1-b.full)*float64(b.allocatable.CPU), (1-a.full)*float64(a.allocatable.CPU)); order != 0 {
			return order
		}
		return cmp.Compare(a.Claim.Name, b.Claim.Name)
	})
	waste.Count, sparse = len(sparse), sparse[:min(len(sparse), most)]
	profiles := make([]*disruption.Profile, len(sparse))
	for i, n := range sparse {
		profiles[i] = disruption.ProfileOf(v, n.Host)
	}
	review := disruption.Examine(v, profiles, disruption.Simulated)
	for i, n := range sparse {
		waste.Emptiest = append(waste.Emptiest, Sparse{Status: &review.Hosts[i], Full: n.full, Price: n.price})
	}
	waste.Findings = review.Findings
	return waste
}
