package scheduling

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

const resourceNodes corev1.ResourceName = "nodes"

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
			bound := limit{name, catalog.Amount(name, pool.Limits[name]), usage(v, pool, name)}
			h.limits = append(h.limits, bound)
			h.within = h.under(bound, &h.within)
		}
		return h
	})
}

// usage is the pool's own count, or else the sum over its claims.
func usage(v *diagnose.View, pool *karpenter.Pool, name corev1.ResourceName) (used int64) {
	if quantity, counted := pool.Usage[name]; counted {
		return catalog.Amount(name, quantity)
	}
	for _, host := range v.HostsOf(pool) {
		switch {
		case host.Terminating():
		case name == resourceNodes:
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
	if name == resourceNodes {
		return func(int) int64 { return 1 }
	}
	return func(i int) int64 { return max(l.devices(i, name), 0) }
}

// spent reports a limit that leaves room for no machine, whatever its type.
func (b limit) spent() bool {
	return b.used > b.max || b.used == b.max && (b.name == resourceNodes || slices.Contains(catalog.Resources[:], b.name))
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
		return !slices.ContainsFunc(h.limits, func(b limit) bool { return b.used > b.max })
	}
	return h.allows(f)
}

// reached explains why the limits leave none of a selection, for a number of pods if they are given.
func (h *headroom) reached(s *selection, pod *load, pods int) finding.Finding {
	pool := h.pool
	binding := h.binding(&s.types)
	name := text.Value(string(binding.name))
	spell := func(amount int64) string { return spellAmount(binding.name, amount) }
	f := finding.Finding{
		Code: finding.NodePoolLimitReached, Severity: finding.Warning, Confidence: finding.Confirmed, Subject: pool.Ref(),
		Summary: fmt.Sprintf("NodePool %s has reached its %s limit: %s of %s in use.", pool.Name, name, spell(binding.used), spell(binding.max)),
	}
	f.Add(pool.Ref(), "limits "+string(binding.name), spell(binding.max))
	f.Add(pool.Ref(), "usage "+string(binding.name), spell(binding.used))
	if binding.max == 0 && pod == nil {
		f.Severity = finding.Info
	}
	if s.types.Empty() {
		return f
	}
	smallest, machine := h.smallest(&s.types, binding.name)
	machines := 1
	which := "that it allows"
	if pod != nil {
		each := max(h.copies(smallest, pod, pod.names()), 1)
		which, machines = "that holds the waiting pod", (pods+each-1)/each
	}
	if !binding.spent() {
		f.Summary = fmt.Sprintf("NodePool %s has %s left of its %s limit of %s, ", pool.Name, spell(binding.max-binding.used), name, spell(binding.max))
		if machine > binding.max-binding.used {
			f.Summary += fmt.Sprintf("and the smallest machine %s (%s) counts %s.", which, h.catalog.Types[smallest].Name, spell(machine))
		} else {
			f.Summary += "which with its other limits or minValues leaves too few instance types."
		}
		f.Confidence = confidence(h.catalog.Lists(h.declared) && binding.name != corev1.ResourceMemory)
		h.addOrigin(&f)
	}
	f.Fix = fmt.Sprintf("Free capacity in the pool, or raise the limit. This makes room for %d more of the smallest machines %s:", machines, lo.Ternary(pod == nil, which, "that fit"))
	if machine > 0 && binding.used+machine > binding.max {
		f.Suggest(h.raisePatch(smallest, machines))
	} else {
		f.Fix = ""
	}
	return f
}

// binding is the limit that leaves the fewest types.
func (h *headroom) binding(types *catalog.Set) limit {
	left := func(bound limit) int {
		if bound.spent() {
			return -1
		}
		return new(h.under(bound, types)).Len()
	}
	return slices.MinFunc(h.limits, func(a, b limit) int { return cmp.Compare(left(a), left(b)) })
}

// raisePatch raises every limit that some more machines of a type would pass.
func (h *headroom) raisePatch(i, machines int) string {
	raised := map[corev1.ResourceName]string{}
	for _, bound := range h.limits {
		switch to := bound.used + min(h.counter(bound.name)(i)*int64(machines), catalog.Plenty); {
		case to <= bound.max:
		case bound.name == corev1.ResourceCPU:
			raised[bound.name] = resource.NewMilliQuantity(to, resource.DecimalSI).String()
		case inBytes(bound.name):
			raised[bound.name] = strconv.FormatInt(to>>30+1, 10) + "Gi"
		default:
			raised[bound.name] = strconv.FormatInt(to, 10)
		}
	}
	path := "spec.limits"
	if h.pool.Label() == karpenter.LabelProvisioner {
		path += ".resources"
	}
	return finding.MergePatch(h.pool.Ref(), path, raised)
}

// OutgrowsLimit names a limit that every machine of a pool would pass, even with one of its claims gone.
func OutgrowsLimit(v *diagnose.View, pool *karpenter.Pool, gone *karpenter.Claim) string {
	if len(pool.Limits) == 0 {
		return ""
	}
	h := headroomOf(v, pool)
	if !h.within.Empty() || h.allowed.open || h.allowed.types.Empty() {
		return ""
	}
	for _, bound := range h.limits {
		freed, known := gone.Capacity[bound.name]
		_, machine := h.smallest(&h.allowed.types, bound.name)
		if known && float64(machine)*(1-memoryDoubt) > float64(bound.max-bound.used+catalog.Amount(bound.name, freed)) {
			return string(bound.name)
		}
	}
	return ""
}

// oneMoreReplica is the patch that gives a static pool another node.
func oneMoreReplica(pool *karpenter.Pool) string {
	wanted := *pool.Replicas + 1
	spec := map[string]any{"replicas": wanted}
	if most, limited := pool.Limits[resourceNodes]; limited && most.Value() < wanted {
		spec["limits"] = map[corev1.ResourceName]string{resourceNodes: strconv.FormatInt(wanted, 10)}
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
