package scheduling

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// ResourceNodes is the name under which a limit counts machines.
const ResourceNodes corev1.ResourceName = "nodes"

// headroom is what a pool's limits leave.
type headroom struct {
	*launcher
	limits []limit
	// within is the types that one more machine may be.
	within catalog.Set
}

type limit struct {
	name      corev1.ResourceName
	max, used int64
}

func headroomOf(v *diagnose.View, pool *karpenter.Pool) *headroom {
	type key struct{ pool *karpenter.Pool }
	return diagnose.Once(v, key{pool}, func() *headroom {
		h := &headroom{launcher: launcherOf(v, pool)}
		h.within = h.allowed.types
		for _, name := range slices.Sorted(maps.Keys(pool.Limits)) {
			bound := limitOn(v, pool, name)
			h.limits = append(h.limits, bound)
			h.within = h.under(bound, &h.within)
		}
		return h
	})
}

func limitOn(v *diagnose.View, pool *karpenter.Pool, name corev1.ResourceName) limit {
	return limit{name, catalog.Amount(name, pool.Limits[name]), usage(v, pool, name)}
}

// usage is the pool's own count, or else the sum over its claims.
func usage(v *diagnose.View, pool *karpenter.Pool, name corev1.ResourceName) (used int64) {
	if quantity, counted := pool.Usage[name]; counted {
		return catalog.Amount(name, quantity)
	}
	for _, host := range v.HostsOf(pool) {
		switch {
		case host.Terminating():
		case name == ResourceNodes:
			used++
		default:
			used += catalog.Amount(name, host.Claim.Capacity[name])
		}
	}
	return used
}

func (h *headroom) under(bound limit, among *catalog.Set) catalog.Set {
	counted := h.counter(bound.name)
	return among.Where(func(i int) bool { return counted(i) <= bound.max-bound.used })
}

// smallest returns the type that counts least against a limit, and how much.
func (l *launcher) smallest(among *catalog.Set, name corev1.ResourceName) (smallest int, amount int64) {
	counted, amount := l.counter(name), int64(math.MaxInt64)
	for i := range among.All() {
		if own := counted(i); own < amount {
			smallest, amount = i, own
		}
	}
	return smallest, amount
}

// counter gives what a machine of a type adds to a pool's usage.
func (l *launcher) counter(name corev1.ResourceName) func(i int) int64 {
	if r := slices.Index(catalog.Resources[:], name); r >= 0 {
		return func(i int) int64 { return l.sizes[i].Capacity[r] }
	}
	if name == ResourceNodes {
		return func(int) int64 { return 1 }
	}
	return func(i int) int64 { return max(l.devices(i, name), 0) }
}

func (b limit) passed() bool { return b.used > b.max }

// spent reports a limit that leaves room for no machine, whatever its type.
func (b limit) spent() bool {
	return b.passed() || b.used == b.max && (b.name == ResourceNodes || slices.Contains(catalog.Resources[:], b.name))
}

// allows keeps a fit's types that the limits leave, and reports whether that is enough.
func (h *headroom) allows(f *fit) bool {
	if len(h.limits) == 0 {
		return true
	}
	if slices.ContainsFunc(h.limits, limit.spent) {
		return false
	}
	f.keep(&h.within)
	return f.possible() && h.varied(f)
}

// allowsReplacement is [headroom.allows], except that the pool whose node goes gets its room back, unless it is past a limit.
func (h *headroom) allowsReplacement(f *fit, own bool) bool {
	if own {
		return !slices.ContainsFunc(h.limits, limit.passed)
	}
	return h.allows(f)
}

// PastLimit names a resource of which a pool has more than its limit, so that it launches no replacement either.
func PastLimit(v *diagnose.View, pool *karpenter.Pool) (first corev1.ResourceName) {
	for name := range pool.Limits {
		if limitOn(v, pool, name).passed() && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// NearLimit reports whether a pool's limits leave no machine, or less than two like a claim's, so that the size of its replacement matters.
func NearLimit(v *diagnose.View, pool *karpenter.Pool, claim *karpenter.Claim) bool {
	if len(pool.Limits) == 0 {
		return false
	}
	h := headroomOf(v, pool)
	return h.within.Empty() || slices.ContainsFunc(h.limits, func(bound limit) bool {
		return bound.max-bound.used < 2*catalog.Amount(bound.name, claim.Capacity[bound.name])
	})
}

// SpentWithout reports whether a pool's limits would leave no machine even with some of its claims gone.
func SpentWithout(v *diagnose.View, pool *karpenter.Pool, gone []*karpenter.Claim) bool {
	h := headroomOf(v, pool)
	return slices.ContainsFunc(h.limits, func(bound limit) bool {
		for _, claim := range gone {
			bound.used -= lo.Ternary(bound.name == ResourceNodes, 1, catalog.Amount(bound.name, claim.Capacity[bound.name]))
		}
		return bound.spent() || !h.allowed.open && new(h.under(bound, &h.allowed.types)).Empty()
	})
}

// OutgrowsLimit names a limit that every machine of a pool that holds a pod would pass, even with one of its claims gone.
func OutgrowsLimit(v *diagnose.View, pool *karpenter.Pool, gone *karpenter.Claim, pod Pod) corev1.ResourceName {
	h := headroomOf(v, pool)
	type key struct {
		pool  *karpenter.Pool
		needs *state.Needs
	}
	roomy := diagnose.Once(v, key{pool, pod.Needs}, func() *catalog.Set {
		return new(h.holding(&h.allowed.types, &demandOf(v, pod.Needs).load, memoryDoubt))
	})
	if h.allowed.open || roomy.Empty() || roomy.Meets(&h.within) {
		return ""
	}
	for _, bound := range h.limits {
		freed, known := gone.Capacity[bound.name]
		_, machine := h.smallest(roomy, bound.name)
		if known && float64(machine)*(1-memoryDoubt) > float64(bound.max-bound.used+catalog.Amount(bound.name, freed)) {
			return bound.name
		}
	}
	return ""
}

// LimitsPath is where a pool's manifest has its limits.
func LimitsPath(pool *karpenter.Pool) string {
	return lo.Ternary(pool.Label() == karpenter.LabelProvisioner, "spec.limits.resources", "spec.limits")
}

// oneMoreReplica is the patch that gives a static pool another node.
func oneMoreReplica(pool *karpenter.Pool) string {
	wanted := *pool.Replicas + 1
	spec := map[string]any{"replicas": wanted}
	if most, limited := pool.Limits[ResourceNodes]; limited && most.Value() < wanted {
		spec["limits"] = map[corev1.ResourceName]string{ResourceNodes: strconv.FormatInt(wanted, 10)}
	}
	return finding.MergePatch(pool.Ref(), "spec", spec)
}

// machinesLeft is how many more machines of a type the limits allow.
func (h *headroom) machinesLeft(i int) int {
	most := int64(catalog.Plenty)
	for _, bound := range h.limits {
		if each := h.counter(bound.name)(i); each > 0 {
			most = min(most, (bound.max-bound.used)/each)
		}
	}
	return int(most)
}
