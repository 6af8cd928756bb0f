package simulate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Offering is a way to get a machine: a zone and a capacity type, or one reservation.
type Offering struct {
	// zone is empty where the class does not show its zones.
	zone, capacityType string
	labels             requirement.Set
	// types is what is sold there, and unavailable what the metrics say is not to be had now.
	types, unavailable *catalog.Set
	// prices are by type, before overlays.
	prices []catalog.Price
	// unbounded is set on a copy in which what an account has no room for is unavailable too.
	unbounded *Offering
}

// capacityTypes are in Karpenter's order of preference.
var capacityTypes = []string{catalog.Reserved, catalog.Spot, catalog.OnDemand}

// zonesOf returns one subnet for each of a class's zones, in order and without its own ID.
func zonesOf(class *karpenter.Class) (zones []karpenter.Subnet) {
	if class == nil {
		return nil
	}
	for _, subnet := range class.Subnets {
		if subnet.Zone != "" {
			zones = append(zones, karpenter.Subnet{Zone: subnet.Zone, ZoneID: subnet.ZoneID})
		}
	}
	slices.SortFunc(zones, func(a, b karpenter.Subnet) int {
		return cmp.Or(strings.Compare(a.Zone, b.Zone), strings.Compare(a.ZoneID, b.ZoneID))
	})
	return slices.Compact(zones)
}

func (t *NodeClaimTemplate) findOfferings() (offerings []*Offering) {
	zones := zonesOf(t.Class)
	if len(zones) == 0 {
		zones = make([]karpenter.Subnet, 1)
	}
	for _, zone := range zones {
		offerings = append(offerings, t.newOffering(zone, catalog.OnDemand, nil), t.newOffering(zone, catalog.Spot, nil))
		offerings = append(offerings, t.reservedOfferings(zone)...)
	}
	return offerings
}

func (t *NodeClaimTemplate) newOffering(zone karpenter.Subnet, capacityType string, reservation *karpenter.Reservation) *Offering {
	o := &Offering{zone: zone.Zone, capacityType: capacityType, types: &t.Catalog.All, unavailable: t.Catalog.Unavailable(zone.Zone, capacityType)}
	o.prices, o.labels = t.Catalog.Prices(zone.Zone, capacityType), requirement.Set{requirement.In(karpenter.LabelCapacityType, capacityType)}
	for _, key := range t.Catalog.Provider.SpotLabels {
		o.labels = o.labels.And(requirement.In(key, lo.Ternary(capacityType == catalog.Spot, "spot", "regular")))
	}
	if zone.Zone != "" {
		o.labels = o.labels.And(requirement.In(corev1.LabelTopologyZone, zone.Zone))
	}
	if zone.ZoneID != "" {
		o.labels = o.labels.And(requirement.In(provider.AWSZoneIDLabel, zone.ZoneID))
	}
	switch p := t.Catalog.Provider; {
	case reservation != nil:
		o.labels = o.labels.And(requirement.In(p.ReservationIDLabel, reservation.ID), requirement.In(p.ReservationTypeLabel, reservation.Type))
		o.types = new(catalog.Set)
		if i, found := t.Catalog.Find(reservation.InstanceType); found {
			o.types.Add(i)
		}
	case p.ReservationIDLabel != "":
		o.labels = o.labels.And(requirement.In(p.ReservationIDLabel), requirement.In(p.ReservationTypeLabel))
	}
	return o
}

func (o *Offering) has(i int) bool { return o.types.Has(i) && !o.unavailable.Has(i) }

// OfOffering reports whether a label depends on where and how a machine is bought.
func (t *NodeClaimTemplate) OfOffering(key string) bool {
	p := t.Catalog.Provider
	return provider.IsZoneLabel(key) || key == karpenter.LabelCapacityType || key == p.ReservationIDLabel || key == p.ReservationTypeLabel || slices.Contains(p.SpotLabels, key)
}

// MisnamesZone reports zones that the provider never gives a node, where its class does not list them.
func (t *NodeClaimTemplate) MisnamesZone(c requirement.Constraint) bool {
	valid := t.Catalog.Provider.ValidZone
	if valid == nil || c.Key != corev1.LabelTopologyZone {
		return false
	}
	zones, _ := c.Values()
	return len(zones) > 0 && !slices.ContainsFunc(zones, valid)
}

// valuesIn returns the values that offerings give a label, and false if some do not show it.
func valuesIn(offerings []*Offering, key string) (values []string, known bool) {
	known = true
	for _, o := range offerings {
		own, finite := o.labels.Get(key).Values()
		if !o.types.Empty() {
			values, known = append(values, own...), known && finite
		}
	}
	slices.Sort(values)
	return slices.Clip(slices.Compact(values)), known
}
