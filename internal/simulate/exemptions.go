package simulate

import (
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Exemptions is a set of the settings and states that keep Karpenter from looking at a node.
type Exemptions uint8

// The exemptions.
const (
	NotInitialized Exemptions = 1 << iota
	ClassGone
	InStaticPool
	ConsolidateNever
	OnlyWhenEmpty
	DoNotConsolidateSet

	// againstDrift are those that hold for drift too.
	againstDrift = NotInitialized | ClassGone
)

// PoolExemptions tells those of a pool's nodes.
type PoolExemptions struct {
	view *view.Reading
	pool *karpenter.Pool
	// ofAll hold for every node.
	ofAll Exemptions
}

// ExemptionsIn is for a pool that has a node to ask about.
func ExemptionsIn(v *view.Reading, pool *karpenter.Pool) PoolExemptions {
	e := PoolExemptions{view: v, pool: pool}
	e.ofAll.add(ClassGone, pool.Template.Class.Name != "" && v.ClassOf(pool) == nil && v.Read(karpenter.KindNodeClass))
	e.ofAll.add(InStaticPool, pool.Static())
	e.ofAll.add(ConsolidateNever, !pool.Static() && pool.Disruption.ConsolidateAfter == nil)
	return e
}

func (c *Cluster) exemptionsIn(pool int) *PoolExemptions {
	if c.exemptions[pool].pool == nil {
		c.exemptions[pool] = ExemptionsIn(c.view, c.pools.pools[pool])
	}
	return &c.exemptions[pool]
}

// Of returns those of one node.
func (e *PoolExemptions) Of(p *Candidate) Exemptions {
	all, settings := e.ofAll, &e.pool.Disruption
	if all.add(NotInitialized, !p.Initialized(e.view.Read(karpenter.KindNode))); e.pool.Static() {
		return all
	}
	// A Provisioner that sets nothing reads as both, and the first says it all.
	all.add(OnlyWhenEmpty, settings.Policy == karpenter.WhenEmpty && !p.Empty && (e.pool.Label() != karpenter.LabelProvisioner || settings.ConsolidateAfter != nil))
	all.add(DoNotConsolidateSet, p.doNotConsolidate && settings.Policy != karpenter.WhenEmpty && e.view.Has(release.OldOptOuts))
	return all
}

func (e *Exemptions) add(exemption Exemptions, holds bool) {
	if holds {
		*e |= exemption
	}
}
