package simulate

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
)

// Merge returns the move by which Karpenter would consolidate several nodes at once now; nil if there is none,
// or if it could not take a node that is asked about.
func (c *Cluster) Merge(asked func(*Candidate) bool) *Move {
	var ranked ranking
	left, open := make([]int, len(c.pools.pools)), 0
	for at, pool := range c.pools.pools {
		allowance := Allow(c.view, pool, Underutilized)
		if left[at] = allowance.Left(); left[at] == 0 || pool.Static() {
			continue
		}
		before := len(ranked)
		for _, p := range CandidatesOf(c.view, pool) {
			if from, eligible := c.eligibleFrom(p, at, Underutilized); eligible && !p.Empty && !from.After(c.now) {
				ranked = append(ranked, rankedCandidate{p, at, rank{c.ratioIn(at, p), p.name}})
			}
		}
		open += min(left[at], len(ranked)-before)
	}
	var picked []*Candidate
	// Fewer nodes that can be simulated say more than many that cannot.
	pods := (c.maxWork - c.work) / mergeWork
	for heap.Init(&ranked); len(picked) < min(open, mostMerged) && (ranked[0].Movers <= pods || len(picked) < 2); heap.Pop(&ranked) {
		if r := ranked[0]; left[r.pool] > 0 {
			left[r.pool]--
			pods -= r.Movers
			picked = append(picked, r.Candidate)
		}
	}
	if !slices.ContainsFunc(picked, asked) {
		return nil
	}
	c.Expect(picked)
	nodes := lo.Map(picked, func(p *Candidate, _ int) *ExistingNode { return c.NodeFor(p.StateNode) })
	return c.withStranded(c.merge(nodes, len(nodes) < open || len(nodes) == mostMerged), Underutilized)
}

// rank puts first the nodes that save most for each pod that they disturb.
type rank struct {
	savingsRatio float64
	nodeName     string
}

func (r rank) compare(other rank) int {
	if r.savingsRatio != other.savingsRatio {
		return cmp.Compare(other.savingsRatio, r.savingsRatio)
	}
	return strings.Compare(r.nodeName, other.nodeName)
}

type rankedCandidate struct {
	*Candidate
	pool int
	rank
}

// ranking is a heap, since only the first few of thousands are needed.
type ranking []rankedCandidate

func (r ranking) Len() int      { return len(r) }
func (r ranking) Swap(i, j int) { r[i], r[j] = r[j], r[i] }
func (r *ranking) Push(any)     { panic("a ranking only shrinks") }

func (r *ranking) Pop() any {
	*r = (*r)[:len(*r)-1]
	return nil
}

func (r ranking) Less(i, j int) bool { return r[i].compare(r[j].rank) < 0 }

// keptRatio is a candidate's savings ratio by the prices and overlays of a template.
type keptRatio struct {
	template *NodeClaimTemplate
	ratio    float64
}

func (c *Cluster) ratioIn(pool int, p *Candidate) float64 {
	kept := p.ratio.Load()
	if t := c.pools.all[pool]; kept == nil || kept.template != t {
		kept = &keptRatio{t, c.savingsRatio(p, c.priceIn(pool, p.Claim))}
		p.ratio.Store(kept)
	}
	return kept.ratio
}

func (c *Cluster) savingsRatio(p *Candidate, price catalog.Price) float64 {
	if !price.Known() && p.Claim.CapacityType != catalog.Reserved {
		price = c.view.ListPriceOf(p.Claim)
	}
	return price.Hourly / p.cost
}

// eligibleFrom reports whether Karpenter would ever pick a node for a reason, budgets aside, and from when.
func (c *Cluster) eligibleFrom(p *Candidate, at int, reason Reason) (from time.Time, eligible bool) {
	pool := c.pools.pools[at]
	exempt := c.exemptionsIn(at).Of(p)
	if reason == Drifted {
		exempt &= againstDrift
	}
	if exempt != 0 || p.Leaving || !p.NodeInitialized {
		return from, false
	}
	from, held := heldUntil(c.view, p, reason)
	if held && from.IsZero() {
		return from, false
	}
	if reason != Drifted {
		from = lo.Latest(from, p.QuietUntil(pool))
	}
	return from, true
}

// merge searches, as Karpenter does, by halves for the longest run of the first nodes that can go together.
// ofMany says that they are as many as are ever tried.
func (c *Cluster) merge(nodes []*ExistingNode, ofMany bool) (best *Move) {
	for fewest, most := 2, len(nodes); fewest <= most && !c.Exhausted(); {
		// Where all go together, as they do in a large and loose fleet, one try shows it.
		count := lo.Ternary(ofMany && most == len(nodes), most, (fewest+most)/2)
		if m := c.consolidate(nodes[:count], options{quietAt: c.now, mostClaims: 1}); m.Goes() {
			best, fewest = m, count+1
		} else {
			most = count - 1
			c.discard(m)
		}
	}
	return best
}
