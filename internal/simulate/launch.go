package simulate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

type typeKey struct {
	catalog *catalog.Catalog
	index   int
}

// usualLabels is about how many a node has.
const usualLabels = 28

// instance is what the cloud gives a claim.
type instance struct {
	option Option
	// offerings are those of the option's price. There are none if the claim's types are unknown.
	offerings             []*Offering
	capacity, allocatable Load
	assumed               Assumptions
}

// instance is the cheapest that the claim allows, or of unknown types the least that holds its pods.
// A spot launch weighs capacity too, and may get a dearer one.
func (n *NodeClaim) instance() (m instance) {
	t := n.Template
	selection, assumed := n.withoutReservations()
	if m.option, m.offerings = t.cheapest(&selection); len(m.offerings) == 0 {
		m.capacity = n.load.plus(&t.DaemonsOn(0).Load)
		m.allocatable, m.assumed = m.capacity, assumed|AssumedMachine
		return m
	}
	size, devices := &t.Sizes[m.option.index], n.devicesOf(m.option.index)
	m.capacity, m.allocatable, m.assumed = Load{Amounts: size.Capacity, Devices: devices}, Load{Amounts: size.Allocatable, Devices: devices}, assumed
	return m
}

// launch turns a claim into a node that is ready.
func (c *Cluster) launch(claim *NodeClaim) *ExistingNode {
	t := claim.Template
	c.work += 4 * fitWork
	c.ledger.admits(claim)
	m := claim.instance()
	c.Assumed |= m.assumed
	option, allocatable, labels := m.option, m.allocatable, make(map[string]string, usualLabels)
	if len(m.offerings) > 0 {
		// The cloud picks among zones of one price, so launches take turns.
		offering := m.offerings[len(c.launched)%len(m.offerings)]
		option.Zone = offering.zone
		maps.Copy(labels, c.labelsOfType(t, option.index))
		addLabels(labels, offering.labels)
	}
	addLabels(labels, claim.Requirements)
	addLabels(labels, t.shared)

	name := fmt.Sprintf("%s-new-%06d", claim.Pool.Name, len(c.launched)+1)
	labels[corev1.LabelHostname] = name
	spec := claim.Pool.Template.NodeSpec
	host := state.StateNode{
		Claim: &karpenter.Claim{
			Object: karpenter.Object{Name: name, Labels: labels, Annotations: claim.Pool.Template.Annotations}, NodeSpec: spec,
			Pool: karpenter.PoolLink{Name: claim.Pool.Name, Label: claim.Pool.Name}, ProviderID: name,
			InstanceType: option.Type, Zone: option.Zone, CapacityType: option.CapacityType, Capacity: c.resourcesOf(&m.capacity),
		},
		Node: &state.Node{
			Name: name, Labels: labels, Annotations: claim.Pool.Template.Annotations, Taints: spec.Taints, Ready: true, Initialized: true,
			CPU: allocatable.Amounts[catalog.CPU], Memory: allocatable.Amounts[catalog.Memory],
		},
		Load: &state.Load{},
	}
	n := c.nodeSpace.new(ExistingNode{StateNode: host, id: hostIDOf(name), From: claim, Option: &option, price: &option.Price, labels: labels, taints: spec.Taints, initialized: true, launched: true, allocatable: allocatable})
	n.pods, n.movers = make([]*state.Pod, 0, len(claim.infos)), make([]*PodInfo, 0, len(claim.infos))
	c.join(n, claim.pool)
	return n
}

// join adds a node that was launched to its pool.
func (c *Cluster) join(n *ExistingNode, pool int) {
	g := c.launchedGroups[pool]
	if g == nil {
		g = &nodeGroup{pool: pool, launched: true}
		c.groups, c.launchedGroups[pool] = append(c.nodeGroups(), g), g
	}
	n.group, n.at = g, len(g.nodes)
	g.nodes, g.hosts, g.names, g.rooms = append(g.nodes, n), append(g.hosts, n.StateNode), append(g.names, n.Name()), append(g.rooms, closed)
	c.launched = append(c.launched, n)
	c.measure(n)
	n.updateRoom()
	c.touch(n)
	c.count(n, +1)
	c.charge(n, +1)
	c.sizes[pool]++
}

// addLabels gives each label that is not set yet the first value that a constraint allows.
func addLabels(labels map[string]string, constraints requirement.Set) {
	for _, c := range constraints {
		if _, set := labels[c.Key]; set || c.AllowsAbsent() {
			continue
		}
		labels[c.Key] = c.First()
	}
}

func (c *Cluster) labelsOfType(t *NodeClaimTemplate, i int) map[string]string {
	key := typeKey{t.Catalog, i}
	if c.typeLabels[key] == nil {
		c.typeLabels[key] = map[string]string{}
		for _, label := range t.Catalog.Provider.WellKnownLabels() {
			if value, known := t.Catalog.Label(i, label); known && t.Catalog.Describes(label) {
				c.typeLabels[key][label] = value
			}
		}
	}
	return c.typeLabels[key]
}

// devicesOf returns a type's extended resources that its pods or the pool's limits name. Where that is unknown, it has what they ask for.
func (n *NodeClaim) devicesOf(i int) (devices map[corev1.ResourceName]int64) {
	t := n.Template
	all := n.load.plus(&t.DaemonsOn(i).Load)
	for _, name := range slices.Concat(lo.Keys(all.Devices), lo.Keys(n.counted.Devices), catalog.Accelerators) {
		if count := max(t.Devices(i, name), all.Devices[name]); count > 0 {
			if devices == nil {
				devices = map[corev1.ResourceName]int64{}
			}
			devices[name] = count
		}
	}
	return devices
}

// resourcesOf shares the list among machines of one size.
func (c *Cluster) resourcesOf(l *Load) corev1.ResourceList {
	if len(l.Devices) > 0 {
		return l.resources()
	}
	if c.capacities[l.Amounts] == nil {
		c.capacities[l.Amounts] = l.resources()
	}
	return c.capacities[l.Amounts]
}

func (l *Load) resources() corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, name := range l.Names() {
		list[name] = *resource.NewScaledQuantity(l.Of(name), lo.Ternary(name == corev1.ResourceCPU, resource.Milli, 0))
	}
	return list
}

// Price is what a node costs; unknown for one that no pool made.
func (c *Cluster) Price(n *ExistingNode) catalog.Price {
	switch {
	case n.Claim == nil:
		return catalog.Price{}
	case n.price == nil:
		n.price = new(c.priceIn(n.group.pool, n.Claim))
	}
	return *n.price
}

// priceIn applies a pool's overlays to one of the view's claims, as to the machines that might replace it.
func (c *Cluster) priceIn(pool int, claim *karpenter.Claim) catalog.Price {
	price := c.view.PriceOf(claim)
	if pool < 0 || len(c.pools.all[pool].overlays) == 0 {
		return price
	}
	t := c.pools.all[pool]
	if i, known := t.Catalog.Find(claim.InstanceType); known {
		return t.overlaid(i, &Offering{labels: requirement.FromLabels(claim.Labels)}, price)
	}
	return price
}
