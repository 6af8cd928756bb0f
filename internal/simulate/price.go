package simulate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
)

// Option is an instance type in the capacity type that Karpenter would ask for, and its cheapest zone.
type Option struct {
	// Zone is empty where the class does not show its zones.
	Type, Zone, CapacityType string
	// Dearest is the price in the dearest zone, which consolidation compares. List is the price on demand.
	Price, Dearest, List catalog.Price

	index int
}

// priceList is a selection's offerings of one capacity type.
type priceList struct {
	template  *NodeClaimTemplate
	offerings []*Offering
}

// usualZones is how many offerings of one capacity type fit on the stack.
const usualZones = 8

func (t *NodeClaimTemplate) priceList(s *Selection, capacityType string) priceList {
	offerings := make([]*Offering, 0, usualZones)
	for _, o := range s.offerings {
		if o.capacityType == capacityType {
			offerings = append(offerings, o)
		}
	}
	return priceList{t, offerings}
}

// price is that of a type in one of the offerings.
func (p *priceList) price(o *Offering, i int) catalog.Price {
	return p.template.overlaid(i, o, o.prices[i])
}

// option fills in a type's, and reports whether an offering has it.
func (p *priceList) option(i int, option *Option) (found bool) {
	for _, o := range p.offerings {
		if !o.has(i) {
			continue
		}
		price := p.price(o, i)
		if !found {
			found, *option = true, Option{Type: p.template.Catalog.Types[i].Name, CapacityType: o.capacityType, Zone: o.zone, Price: price, List: p.template.listPrices[i], index: i}
		} else if price.Known() && (!option.Price.Known() || price.Hourly < option.Price.Hourly) {
			option.Zone, option.Price = o.zone, price
		}
		if price.Known() && price.Hourly >= option.Dearest.Hourly {
			option.Dearest = price
		}
	}
	return found
}

// appendOptions adds one for each of some types that an offering has.
func (p *priceList) appendOptions(options []Option, types *catalog.Set) []Option {
	if len(p.offerings) == 0 {
		return options
	}
	var option Option
	for i := range types.All() {
		if p.option(i, &option) {
			options = append(options, option)
		}
	}
	return options
}

// compareOptions puts the cheapest first. Types whose price is unknown follow by their list price, and then by size.
func (t *NodeClaimTemplate) compareOptions(a, b *Option) int {
	order := func(p catalog.Price) float64 { return lo.Ternary(p.Known(), p.Hourly, catalog.Plenty) }
	if by := cmp.Or(cmp.Compare(order(a.Price), order(b.Price)), cmp.Compare(order(a.List), order(b.List))); by != 0 {
		return by
	}
	return cmp.Or(slices.Compare(t.Sizes[a.index].Capacity[:], t.Sizes[b.index].Capacity[:]), a.index-b.index)
}

// launchable returns the types of a selection that the provider would ask the cloud for.
func (t *NodeClaimTemplate) launchable(s *Selection) catalog.Set {
	types := s.Types
	types.Keep(&t.imaged)
	if t.Catalog.Provider.PrefersOrdinaryTypes {
		if ordinary := types.Where(t.Ordinary); !ordinary.Empty() && t.tooFew(&ordinary) == nil {
			return ordinary
		}
	}
	return types
}

// Ordinary reports a type that is neither metal nor accelerated.
func (t *NodeClaimTemplate) Ordinary(i int) bool {
	return !t.Catalog.Accelerated(i) && !strings.Contains(t.Catalog.Types[i].Name, "metal")
}

// Options returns the machines that a launch chooses from: one a type, cheapest first, in the first
// capacity type that has any. There are none where the provider's types are unknown.
func (t *NodeClaimTemplate) Options(s *Selection) (options []Option) {
	types := t.launchable(s)
	for _, capacityType := range capacityTypes {
		prices := t.priceList(s, capacityType)
		if options = prices.appendOptions(options, &types); len(options) > 0 {
			break
		}
	}
	slices.SortFunc(options, func(a, b Option) int { return t.compareOptions(&a, &b) })
	return options
}

// cheapest is the first of [NodeClaimTemplate.Options], with the offerings that have it at that price.
func (t *NodeClaimTemplate) cheapest(s *Selection) (best Option, offerings []*Offering) {
	types := t.launchable(s)
	for _, capacityType := range capacityTypes {
		prices := t.priceList(s, capacityType)
		if len(prices.offerings) == 0 {
			continue
		}
		var option Option
		for i := range types.All() {
			if prices.option(i, &option) && (best.Type == "" || t.compareOptions(&option, &best) < 0) {
				best = option
			}
		}
		if best.Type != "" {
			return best, lo.Filter(prices.offerings, func(o *Offering, _ int) bool { return o.has(best.index) && prices.price(o, best.index) == best.Price })
		}
	}
	return best, nil
}

// PriceRange returns the cheapest and the dearest allowed machine whose price is known.
func (t *NodeClaimTemplate) PriceRange() (cheapest, dearest Option) { return t.priceRange() }

func (t *NodeClaimTemplate) findPriceRange() (cheapest, dearest Option) {
	for _, capacityType := range slices.Backward(capacityTypes) {
		prices := t.priceList(&t.Allowed, capacityType)
		for _, option := range prices.appendOptions(nil, &t.Allowed.Types) {
			if option.Price.Known() && (cheapest.Type == "" || t.compareOptions(&option, &cheapest) < 0) {
				cheapest = option
			}
			if option.Price.Known() && (dearest.Type == "" || t.compareOptions(&option, &dearest) >= 0) {
				dearest = option
			}
		}
	}
	return cheapest, dearest
}
