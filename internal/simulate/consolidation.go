package simulate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Karpenter's constants.
const (
	// SpotTypes is how many cheaper types one spot node needs for a spot replacement.
	SpotTypes = 15
	// BalancedScore is the least share of a pool's cost that a move must save, for each share of its pods that it disturbs.
	BalancedScore = 0.5
	// mostMerged is how many nodes Karpenter tries to consolidate at once.
	mostMerged = 101
)

// Consolidate returns what consolidating a node by itself would do: now, or else once the nodes with room have left their consolidateAfter.
func (c *Cluster) Consolidate(n *ExistingNode) *Move {
	nodes := []*ExistingNode{n}
	m := c.consolidate(nodes, options{explain: true, quietAt: c.now})
	// Each try waits for one more node.
	const mostTries = 4
	for later, tries := m, 0; !m.Goes() && later.results != nil && !later.results.opensAt.IsZero() && tries <= mostTries; tries++ {
		from := lo.Ternary(tries < mostTries, later.results.opensAt, c.now.AddDate(1, 0, 0))
		if later = c.consolidate(nodes, options{explain: true, quietAt: from}); later.Goes() {
			for _, a := range later.results.Assignments {
				later.From = lo.Latest(later.From, c.quietUntil(a.Node))
			}
			return c.withStranded(later, Underutilized)
		}
	}
	return c.withStranded(m, Underutilized)
}

func (c *Cluster) consolidate(nodes []*ExistingNode, o options) *Move {
	m := c.simulate(nodes, o, Underutilized)
	price, byList := c.priceOf(nodes, false)
	m.Price = price
	switch {
	case m.Outcome == Delete:
		c.weigh(m, 1)
	case m.Outcome == Replace && len(m.Replacements) > 1:
		m.Outcome = NoSingleMachine
	case m.Outcome == Replace:
		c.appraise(m, byList)
	}
	return m
}

// priceOf sums the nodes' prices, or their list prices where one is unknown. A reserved node is paid for already.
func (c *Cluster) priceOf(nodes []*ExistingNode, byList bool) (sum catalog.Price, usedList bool) {
	for _, n := range nodes {
		price := c.Price(n)
		if byList {
			price = c.view.ListPriceOf(n.Claim)
		}
		switch {
		case n.Claim.CapacityType == catalog.Reserved:
		case price.Known():
			price.Hourly += sum.Hourly
			sum = price
		case byList:
			return catalog.Price{}, true
		default:
			return c.priceOf(nodes, true)
		}
	}
	return sum, byList
}

func allAre(nodes []*ExistingNode, capacityType string) bool {
	return lo.EveryBy(nodes, func(n *ExistingNode) bool { return n.Claim.CapacityType == capacityType })
}

// appraise decides whether one new machine for the pods that are left would cost less, and narrows the claim to those that do.
func (c *Cluster) appraise(m *Move, byList bool) {
	claim := m.Replacements[0]
	t := claim.Template
	c.work += 2 * fitWork
	selection, assumed := claim.withoutReservations()
	c.Assumed, claim.Selection = c.Assumed|assumed, selection
	spot := slices.ContainsFunc(claim.offerings, func(o *Offering) bool { return o.capacityType == catalog.Spot })
	spotToSpot := spot && allAre(m.Nodes, catalog.Spot)
	on, known := c.view.ControllerFor(t.Pool.Template.Class).Gate("SpotToSpotConsolidation", false)
	known = known || !c.view.Has(release.SpotToSpot)
	m.Outcome, m.SpotGateOff, m.Wanted = Unknown, spotToSpot && known && !on, 1
	if spotToSpot {
		t.require(&claim.Fit, onlySpot)
	}
	cheaper, priced := c.cheaperTypes(m, byList)
	switch m.Cheaper = cheaper.Len(); {
	case allAre(m.Nodes, catalog.Reserved):
		m.Outcome, m.Price = NoneCheaper, catalog.Price{}
	case !priced:
	case m.Cheaper == 0:
		m.Outcome = NoneCheaper
	case t.tooFewFor(&claim.Fit, &cheaper) != nil:
		m.Outcome, m.Wanted = TooFewForMinValues, t.typesForMinValues(&claim.Fit, claim.Options())
	case spotToSpot && len(m.Nodes) == 1 && m.Cheaper < SpotTypes:
		m.Outcome, m.Wanted = TooFewForSpot, SpotTypes
	case spotToSpot && !known:
	default:
		// Karpenter has compared spot prices, so it must not fall back on on-demand.
		if claim.keep(&cheaper); spot {
			t.require(&claim.Fit, onlySpot)
		}
		m.Outcome = Replace
		c.weigh(m, 1-m.Best.Hourly/m.Price.Hourly)
	}
}

var onlySpot = requirement.Set{requirement.In(karpenter.LabelCapacityType, catalog.Spot)}

// cheaperTypes returns the types whose dearest launch costs less than the nodes, and reports whether prices allow that.
// Where spot prices are unknown, list prices stand in for them on both sides.
func (c *Cluster) cheaperTypes(m *Move, byList bool) (cheaper catalog.Set, priced bool) {
	claim := m.Replacements[0]
	c.launches = claim.Template.worstLaunches(c.launches[:0], &claim.Selection)
	options := c.launches
	if !byList && !slices.ContainsFunc(options, func(o Option) bool { return o.Dearest.Known() && o.CapacityType == options[0].CapacityType }) {
		m.Price, byList = c.priceOf(m.Nodes, true)
	}
	if byList {
		c.Assumed |= AssumedListPrices
	}
	priceOf := func(o *Option) *catalog.Price { return lo.Ternary(byList, &o.List, &o.Dearest) }
	ceiling := m.Price.Hourly
	for i := range options {
		price := priceOf(&options[i])
		if price.Known() && (!m.Best.Known() || price.Hourly < m.Best.Hourly) {
			m.Best, m.BestType = *price, options[i].Type
		}
		// To merge nodes into a type that one of them has is no better than to delete the others.
		for _, n := range lo.Ternary(len(m.Nodes) > 1, m.Nodes, nil) {
			if n.Claim.InstanceType == options[i].Type && price.Hourly < m.Price.Hourly {
				own, _ := c.priceOf([]*ExistingNode{n}, byList)
				ceiling = min(ceiling, own.Hourly)
			}
		}
	}
	// A controller with placeholders for spot prices sees no discount.
	onDemand := allAre(m.Nodes, catalog.OnDemand) && !claim.Template.Catalog.SpotIsPlaceholder()
	for i := range options {
		price := priceOf(&options[i])
		discounted := byList && onDemand && options[i].CapacityType != catalog.OnDemand
		if price.Known() && (price.Hourly < ceiling || discounted && price.Hourly == ceiling) {
			cheaper.Add(options[i].index)
		}
	}
	return cheaper, m.Price.Known() && m.Best.Known()
}

// worstLaunches appends each type in the first capacity type that offers it.
func (t *NodeClaimTemplate) worstLaunches(options []Option, s *Selection) []Option {
	// A replacement of a type without an image fails to launch, and the node stays.
	left := s.Types
	left.Keep(&t.imaged)
	for _, capacityType := range capacityTypes {
		var offered catalog.Set
		prices, before := t.priceList(s, capacityType), len(options)
		options = prices.appendOptions(options, &left)
		for i := before; i < len(options); i++ {
			offered.Add(options[i].index)
		}
		left.Drop(&offered)
	}
	return options
}

// weigh applies the Balanced policy to a move that saves a share of its nodes' price.
func (c *Cluster) weigh(m *Move, saved float64) {
	if saved <= 0 || !slices.ContainsFunc(m.Nodes, func(n *ExistingNode) bool { return c.poolOf(n).Disruption.Policy == karpenter.Balanced }) {
		return
	}
	for _, nodes := range lo.PartitionBy(m.Nodes, c.poolOf) {
		if c.poolOf(nodes[0]).Disruption.Policy != karpenter.Balanced {
			continue
		}
		price, cost, priced := c.totals(c.nodesOfPool(nodes[0].group.pool))
		if !priced || price == 0 {
			m.Outcome = Unknown
			return
		}
		ownPrice, ownCost, _ := c.totals(nodes)
		if m.Score = (saved * ownPrice / price) / (ownCost / cost); m.Score < BalancedScore {
			m.Outcome = NotWorthIt
			return
		}
	}
}

func (c *Cluster) totals(nodes []*ExistingNode) (price, cost float64, priced bool) {
	for _, n := range nodes {
		own := c.Price(n)
		if !own.Known() && n.Claim.InstanceType != "" && n.Claim.CapacityType != catalog.Reserved {
			return 0, 0, false
		}
		price, cost = price+own.Hourly, cost+c.candidateOf(n).cost
	}
	c.work += len(nodes)
	return price, cost, true
}

func (c *Cluster) nodesOfPool(pool int) (nodes []*ExistingNode) {
	for _, g := range c.nodeGroups() {
		for at := range lo.Ternary(g.pool == pool, g.hosts, nil) {
			if n := c.nodeAt(g, at); !n.gone {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}
