package simulate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// ResourceNodes is the name under which a limit counts machines.
const ResourceNodes corev1.ResourceName = "nodes"

// Limit is one of a pool's limits, in the units of [catalog.Amount].
type Limit struct {
	Name corev1.ResourceName
	// Used includes what the simulation has launched or removed, and Present is the cluster's own count.
	Max, Used, Present int64
	// slack is how far past Max a launch may take the pool.
	slack int64
}

// Passed reports a limit that the pool is over. Karpenter then creates no claim, not even a replacement.
func (l Limit) Passed() bool { return l.Used > l.Max }

// Spent reports a limit that leaves room for no machine, whatever its type.
func (l Limit) Spent() bool {
	return l.Passed() || l.Used == l.Max && l.slack == 0 && (l.Name == ResourceNodes || slices.Contains(catalog.Resources[:], l.Name))
}

// Limits is what a pool's limits leave at one moment. It is immutable, and for one goroutine.
type Limits struct {
	Template *NodeClaimTemplate
	// All are in order of name.
	All []Limit
	// spent and left sum them up, since every pending pod asks every pool.
	spent bool
	left  catalog.Amounts
	// within is the types that one more machine may be, once that was needed.
	within *catalog.Set
}

func newLimits(t *NodeClaimTemplate, all []Limit) *Limits {
	l := &Limits{Template: t, All: all, left: catalog.Amounts{math.MaxInt64, math.MaxInt64, math.MaxInt64, math.MaxInt64}}
	for _, limit := range all {
		l.spent = l.spent || limit.Spent()
		if r := slices.Index(catalog.Resources[:], limit.Name); r >= 0 {
			l.left[r] = limit.Max - limit.Used
		}
	}
	return l
}

// LimitsOf returns a pool's limits against what it has now.
func LimitsOf(v *view.Reading, pool *karpenter.Pool) *Limits {
	type key struct{ pool *karpenter.Pool }
	return view.Once(v, key{pool}, func() *Limits {
		var all []Limit
		for _, name := range slices.Sorted(maps.Keys(pool.Limits)) {
			used := usage(v, pool, name)
			limit := Limit{Name: name, Max: catalog.Amount(name, pool.Limits[name]), Used: used, Present: used}
			if name == ResourceNodes && !pool.Static() && !v.Has(release.NodeLimit) {
				limit.slack = 1
			}
			all = append(all, limit)
		}
		return newLimits(TemplateOf(v, pool), all)
	})
}

// usage is the pool's own count, or else the sum over its claims.
func usage(v *view.Reading, pool *karpenter.Pool, name corev1.ResourceName) (used int64) {
	if quantity, counted := pool.Usage[name]; counted {
		return catalog.Amount(name, quantity)
	}
	for _, host := range v.StateNodesOf(pool) {
		if !leaving(host, v.Release()) {
			used += capacityOf(host, name)
		}
	}
	return used
}

// capacityOf is what a node adds to its pool's usage.
func capacityOf(host state.StateNode, name corev1.ResourceName) int64 {
	if name == ResourceNodes {
		return 1
	}
	if host.Node != nil {
		if amount := catalog.Amount(name, host.Node.Capacity[name]); amount > 0 {
			return amount
		}
	}
	return catalog.Amount(name, host.Claim.Capacity[name])
}

// counts returns what a machine of each type adds to a pool's usage of a resource.
func (t *NodeClaimTemplate) counts(name corev1.ResourceName) func(i int) int64 {
	if r := slices.Index(catalog.Resources[:], name); r >= 0 {
		return func(i int) int64 { return t.Sizes[i].Capacity[r] }
	}
	if name == ResourceNodes {
		return func(int) int64 { return 1 }
	}
	return func(i int) int64 { return max(t.Devices(i, name), 0) }
}

// plus returns the limits with more in use.
func (l *Limits) plus(more func(name corev1.ResourceName) int64) *Limits {
	if len(l.All) == 0 {
		return l
	}
	all := slices.Clone(l.All)
	for i := range all {
		all[i].Used = max(all[i].Used+more(all[i].Name), 0)
	}
	return newLimits(l.Template, all)
}

// plusMachine counts a machine of a capacity.
func (l *Limits) plusMachine(capacity *Load) *Limits {
	return l.plus(func(name corev1.ResourceName) int64 { return lo.Ternary(name == ResourceNodes, 1, capacity.Of(name)) })
}

// countedAs is a claim's capacity until it has launched: as in Karpenter, the most that any of its types has.
// A type that the catalog lacks has at least the claim's pods.
func (l *Limits) countedAs(f *Fit, pods *Load) (capacity Load) {
	for _, limit := range l.All {
		if limit.Name == ResourceNodes {
			continue
		}
		most, counts := lo.Ternary(f.Open, pods.Of(limit.Name), 0), l.Template.counts(limit.Name)
		for i := range f.Types.All() {
			most = max(most, counts(i))
		}
		capacity.set(limit.Name, most)
	}
	return capacity
}

// Passed returns a limit that the pool is over.
func (l *Limits) Passed() (Limit, bool) { return lo.Find(l.All, Limit.Passed) }

// under returns the types of which a limit leaves room for one.
func (l *Limits) under(limit Limit, among *catalog.Set) catalog.Set {
	left := limit.Max + limit.slack - limit.Used
	if r := slices.Index(catalog.Resources[:], limit.Name); r >= 0 && l.Template.largest[r] <= left {
		return *among
	}
	counts := l.Template.counts(limit.Name)
	return among.Where(func(i int) bool { return counts(i) <= left })
}

// rulesOut is a quick test against the least capacity, resource by resource, of the machines in question.
func (l *Limits) rulesOut(smallest *catalog.Amounts) bool {
	if l.spent {
		return true
	}
	for r, left := range &l.left {
		if smallest[r] > left {
			return true
		}
	}
	return false
}

// Below returns a limit that leaves less than a load, and so too little for any machine that holds it.
func (l *Limits) Below(load *Load) (Limit, bool) {
	return lo.Find(l.All, func(limit Limit) bool { return max(limit.Max-limit.Used, 0) < load.Of(limit.Name) })
}

// allows keeps a fit's types that the limits leave, and reports whether that is enough for some pods.
func (l *Limits) allows(f *Fit, pods *Load) bool {
	if len(l.All) == 0 {
		return true
	}
	if l.spent {
		return false
	}
	if f.Open {
		if _, below := l.Below(pods); below {
			return false
		}
	}
	if l.within == nil {
		l.within = l.typesWithin()
	}
	f.keep(l.within)
	return f.possible() && l.Template.meetsMinValues(f)
}

// typesWithin returns the template's own set unless a limit may rule out one of them.
func (l *Limits) typesWithin() *catalog.Set {
	if !l.near() {
		return &l.Template.Allowed.Types
	}
	within := new(l.Template.Allowed.Types)
	for _, limit := range l.All {
		*within = l.under(limit, within)
	}
	return within
}

// Reached reports whether the limits leave none of the machines that the pool allows.
func (l *Limits) Reached() bool { return !l.allows(&Fit{Selection: l.Template.Allowed}, &Load{}) }

// Binding is the limit that leaves the fewest of some types.
func (l *Limits) Binding(types *catalog.Set) Limit {
	left := func(limit Limit) int {
		if limit.Spent() {
			return -1
		}
		return new(l.under(limit, types)).Len()
	}
	return slices.MinFunc(l.All, func(a, b Limit) int { return cmp.Compare(left(a), left(b)) })
}

// Smallest returns the type that counts least against a limit, and how much.
func (t *NodeClaimTemplate) Smallest(among *catalog.Set, name corev1.ResourceName) (smallest int, amount int64) {
	amount = math.MaxInt64
	counts := t.counts(name)
	for i := range among.All() {
		if own := counts(i); own < amount {
			smallest, amount = i, own
		}
	}
	return smallest, amount
}

// WithRoomForOne returns the limits with one more machine in use: the least of some types that meets the
// pool's minValues together with those that are no larger.
func (l *Limits) WithRoomForOne(types *catalog.Set) *Limits {
	t, binding := l.Template, l.Binding(types).Name
	least, amount := t.Smallest(types, binding)
	for counts := t.counts(binding); len(t.minValues) > 0; {
		larger := types.Where(func(i int) bool { return counts(i) > amount })
		within := *types
		if within.Drop(&larger); larger.Empty() || t.tooFew(&within) == nil {
			break
		}
		least, amount = t.Smallest(&larger, binding)
	}
	return l.plus(func(name corev1.ResourceName) int64 { return t.counts(name)(least) })
}

// lifted returns limits that stop nothing, and go on counting.
func (l *Limits) lifted() *Limits {
	all := slices.Clone(l.All)
	for i := range all {
		all[i].Max = math.MaxInt64 / 2
	}
	return newLimits(l.Template, all)
}

// near reports limits that rule out some of the pool's machines, or may.
func (l *Limits) near() bool {
	return l.rulesOut(&l.Template.largest) || slices.ContainsFunc(l.All, func(limit Limit) bool { return !slices.Contains(catalog.Resources[:], limit.Name) })
}

// tightFor reports limits that leave less than twice a node, or than any of the pool's machines.
func (l *Limits) tightFor(p *Candidate) bool {
	return l.rulesOut(&l.Template.smallest) || slices.ContainsFunc(l.All, func(limit Limit) bool { return limit.Max-limit.Used < 2*p.capacityOf(limit.Name) })
}
