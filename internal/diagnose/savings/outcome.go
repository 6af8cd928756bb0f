package savings

import (
	"math"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/capacity"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/preview"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// outcome is what is kept of one simulation.
type outcome struct {
	err      error
	fleet    simulate.Fleet
	machines map[machine]int
	// removed is the weight of the nodes that were disrupted, by pool.
	removed map[string]float64
	pending map[string]int
	moved   int
	takes   time.Duration
}

// machine is a sort of node, as far as its price goes.
type machine struct {
	pool, instanceType, capacityType string
	priced                           bool
	weight                           float64
}

// weightOf is a node's price, or a stand-in for one that is unknown. A stand-in ranks changes, and is never shown.
func weightOf(v *diagnose.View, claim *karpenter.Claim, price catalog.Price) float64 {
	if price.Known() || claim.CapacityType == catalog.Reserved {
		return price.Hourly
	}
	if list := v.ListPriceOf(claim); list.Known() {
		return list.Hourly / 2
	}
	return 1
}

func outcomeOf(v *diagnose.View, end *preview.Ending) *outcome {
	o := &outcome{
		fleet: end.Fleet, machines: map[machine]int{}, removed: map[string]float64{}, moved: end.Cluster.Evicted(), takes: end.Takes,
		pending: lo.SliceToMap(end.Pending, func(p preview.Pods) (string, int) { return p.Workload, p.Count }),
	}
	for n := range end.Cluster.Nodes() {
		if claim, price := n.Claim, end.Cluster.Price(n); claim != nil {
			o.machines[machine{claim.Pool.Label, claim.InstanceType, claim.CapacityType, price.Known() || claim.CapacityType == catalog.Reserved, weightOf(v, claim, price)}]++
		}
	}
	for _, removal := range end.Removed {
		o.removed[removal.Node.Claim.Pool.Label] += weightOf(v, removal.Node.Claim, end.Cluster.Price(removal.Node))
	}
	return o
}

// strands reports a workload with more pods pending than without the change.
func (o *outcome) strands(without *outcome) bool {
	return len(lo.PickBy(o.pending, func(workload string, pods int) bool { return pods > without.pending[workload] })) > 0
}

const (
	// chance is the share of their price by which rearranged nodes come out dearer or cheaper through the order of the moves alone.
	chance = 0.05
	// leastHourly is a dollar a month.
	leastHourly = 1.0 / capacity.HoursAMonth
)

// difference is an effect, with what decides whether it counts.
type difference struct {
	Effect
	// gain is the saving in weights, and noise how much of that chance could explain.
	gain, noise float64
	// byPool has the gain of each pool whose nodes differ.
	byPool map[string]float64
}

func (d difference) saves() bool { return d.gain > max(d.noise, leastHourly) }

// against compares the outcome with that without its change. Nodes of an unknown price that both have cancel out.
func (o *outcome) against(without *outcome) difference {
	d := difference{Effect: Effect{Hourly: without.fleet.Hourly - o.fleet.Hourly, Priced: true, Nodes: o.fleet.Nodes, Moved: max(o.moved-without.moved, 0), Takes: o.takes}}
	d.byPool = map[string]float64{}
	whole, gone := map[string]float64{}, map[string]float64{}
	for m := range lo.Assign(without.machines, o.machines) {
		whole[m.pool] += float64(without.machines[m]) * m.weight
		if fewer := float64(without.machines[m] - o.machines[m]); fewer != 0 {
			d.gain, d.Priced = d.gain+fewer*m.weight, d.Priced && m.priced
			gone[m.pool], d.byPool[m.pool] = gone[m.pool]+max(fewer, 0)*m.weight, d.byPool[m.pool]+fewer*m.weight
		}
	}
	// Pools err independently of each other.
	for pool := range gone {
		d.noise = math.Hypot(d.noise, chance*min(gone[pool]+without.removed[pool], whole[pool]))
	}
	return d
}

// doubt takes for noise what is gained in pools that some changes do not touch, and that Karpenter rearranges anyway.
func (d *difference) doubt(without *outcome, changes []*candidate) {
	elsewhere := 0.0
	for pool, gain := range d.byPool {
		if without.removed[pool] > 0 && !slices.ContainsFunc(changes, func(c *candidate) bool { return c.touches(pool) }) {
			elsewhere += gain
		}
	}
	d.noise += max(elsewhere, 0)
}
