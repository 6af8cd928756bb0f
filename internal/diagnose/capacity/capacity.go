// Package capacity sums up what Karpenter's nodes offer, what pods request of it, and what it costs.
package capacity

import (
	"cmp"
	"maps"
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// HoursAMonth is a twelfth of a year, as the clouds' price lists count it.
const HoursAMonth = 730

// Dimension is what nodes are grouped by.
type Dimension string

// The dimensions.
const (
	ByPool         Dimension = "nodepool"
	ByInstanceType Dimension = "instance_type"
	ByZone         Dimension = "zone"
	ByCapacityType Dimension = "capacity_type"
	ByNamespace    Dimension = "namespace"
)

func (d Dimension) of(claim *karpenter.Claim) string {
	switch d {
	case ByInstanceType:
		return claim.InstanceType
	case ByZone:
		return claim.Zone
	case ByCapacityType:
		return claim.CapacityType
	default:
		return claim.Pool.Label
	}
}

// Group is some nodes. For a namespace they are those that its pods run on, and the requests and the price are its share.
type Group struct {
	Name                   string
	Nodes, Spot            int
	Requested, Allocatable Amount
	// Hourly leaves out the Unpriced nodes, and Idle is the part of it that no pod requests.
	Hourly, Idle float64
	Unpriced     int
}

// Report is the capacity of some hosts.
type Report struct {
	Total Group
	// Groups has the dearest first.
	Groups []*Group
	// Origins names each source of prices.
	Origins []string
	// UnpricedSpot and UnpricedReserved are among the total's unpriced nodes.
	UnpricedSpot, UnpricedReserved int

	nodes []node
}

// node is a host that has a machine.
type node struct {
	state.Host
	requested, allocatable Amount
	price                  catalog.Price
}

// add counts a node whole, or for a share only what the given requests take of it.
func (g *Group) add(n *node, requested Amount, share bool) {
	g.Nodes++
	g.Requested.add(requested)
	g.Allocatable.add(n.allocatable)
	if n.Claim.CapacityType == catalog.Spot {
		g.Spot++
	}
	switch {
	case !n.price.Known():
		g.Unpriced++
	case share:
		g.Hourly += n.price.Hourly * n.shareOf(requested)
	default:
		g.Hourly += n.price.Hourly
		g.Idle += n.price.Hourly * (1 - requested.Share(n.allocatable))
	}
}

// shareOf goes by the resource that fills the node most, so that the shares and the idle part add up to the whole.
func (n *node) shareOf(part Amount) float64 {
	full := n.requested.Share(n.allocatable)
	switch {
	case n.requested.GPUs > 0 && Ratio(n.requested.GPUs, n.allocatable.GPUs) >= full:
		return full * Ratio(part.GPUs, n.requested.GPUs)
	case Ratio(n.requested.CPU, n.allocatable.CPU) >= full:
		return full * Ratio(part.CPU, n.requested.CPU)
	}
	return full * Ratio(part.Memory, n.requested.Memory)
}

// Measure sums up the hosts that have launched, or for a namespace its share of them.
func Measure(v *diagnose.View, hosts []state.Host, namespace string, by Dimension) *Report {
	r := &Report{nodes: make([]node, 0, len(hosts))}
	groups, origins := map[string]*Group{}, map[catalog.Price]bool{}
	group := func(name string) *Group {
		if groups[name] == nil {
			groups[name] = &Group{Name: name}
		}
		return groups[name]
	}
	for _, host := range hosts {
		pods := podsIn(host.Load.Pods, namespace)
		if host.Claim.ProviderID == "" && host.Claim.InstanceType == "" || namespace != "" && len(pods) == 0 {
			continue
		}
		r.nodes = append(r.nodes, node{Host: host, allocatable: Allocatable(host), price: v.PriceOf(host.Claim)})
		n := &r.nodes[len(r.nodes)-1]
		n.requested = Requested(host, n.allocatable)
		requested := n.requested
		if namespace != "" {
			requested = requestsOf(pods, n.allocatable)
		}
		r.Total.add(n, requested, namespace != "")
		r.notePrice(n, origins)
		if by != ByNamespace {
			group(by.of(host.Claim)).add(n, requested, namespace != "")
			continue
		}
		for len(pods) > 0 {
			run := leading(pods)
			group(run[0].Namespace).add(n, requestsOf(run, n.allocatable), true)
			pods = pods[len(run):]
		}
	}
	for origin := range origins {
		r.Origins = append(r.Origins, origin.Origin())
	}
	slices.Sort(r.Origins)
	r.Groups = slices.SortedFunc(maps.Values(groups), func(a, b *Group) int {
		return cmp.Or(cmp.Compare(b.Hourly, a.Hourly), cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Name, b.Name))
	})
	return r
}

func (r *Report) notePrice(n *node, origins map[catalog.Price]bool) {
	switch {
	case n.price.Known():
		origins[catalog.Price{Source: n.price.Source, Region: n.price.Region}] = true
	case n.Claim.CapacityType == catalog.Spot:
		r.UnpricedSpot++
	case n.Claim.CapacityType == catalog.Reserved:
		r.UnpricedReserved++
	}
}

// podsIn narrows a node's pods, which are in order of namespace. "" is every namespace.
func podsIn(pods []*state.Pod, namespace string) []*state.Pod {
	if namespace == "" {
		return pods
	}
	if at, found := slices.BinarySearchFunc(pods, namespace, func(pod *state.Pod, namespace string) int { return cmp.Compare(pod.Namespace, namespace) }); found {
		return leading(pods[at:])
	}
	return nil
}

// leading returns the pods of the first one's namespace.
func leading(pods []*state.Pod) []*state.Pod {
	end := 1
	for end < len(pods) && pods[end].Namespace == pods[0].Namespace {
		end++
	}
	return pods[:end]
}
