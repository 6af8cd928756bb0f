package scheduling

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// purchase is the machines of one type that a pool's limits should make room for.
type purchase struct {
	*headroom
	index int
	// machines is a fraction where other pods may share the last one.
	machines float64
	// requirements are the machines', which pods must have in common to share one.
	requirements requirement.Set
}

// reached explains why the limits leave none of a selection. For waiting pods, machinesFor says how
// many of a type they need; it is nil otherwise. The purchase has no machines if no patch would help.
func (h *headroom) reached(s *selection, machinesFor func(i int) float64) (finding.Finding, purchase) {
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
	if binding.max == 0 && machinesFor == nil {
		f.Severity = finding.Info
	}
	if s.types.Empty() {
		return f, purchase{}
	}
	smallest, machine := h.smallest(&s.types, binding.name)
	which := lo.Ternary(machinesFor == nil, "that it allows", "that holds the waiting pod")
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
	wanted := purchase{headroom: h, index: h.smallestVaried(&s.types, binding.name), machines: 1}
	if machinesFor != nil {
		wanted.machines = machinesFor(wanted.index)
	}
	if machine = h.counter(binding.name)(wanted.index); machine == 0 || binding.used+machine <= binding.max {
		return f, purchase{}
	}
	f.Fix = fmt.Sprintf("%s This makes room for %.0f more of the smallest machines %s:", freeOrRaise, math.Ceil(wanted.machines), lo.Ternary(machinesFor == nil, which, "that fit"))
	f.Suggest(raisePatch(wanted))
	return f, wanted
}

const freeOrRaise = "Free capacity in the pool, or raise the limit."

// smallestVaried is the least type that a limit must leave room for, so that those up to it meet the pool's minValues.
func (h *headroom) smallestVaried(types *catalog.Set, name corev1.ResourceName) int {
	least, amount := h.smallest(types, name)
	counted := h.counter(name)
	for {
		larger := types.Where(func(i int) bool { return counted(i) > amount })
		within := *types
		if within.Drop(&larger); larger.Empty() || h.tooFew(&within) == nil {
			return least
		}
		least, amount = h.smallest(&larger, name)
	}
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

// raisePatch raises every limit that some purchases of one pool would pass.
func raisePatch(purchases ...purchase) string {
	h, raised := purchases[0].headroom, map[corev1.ResourceName]string{}
	type sort struct {
		index        int
		requirements string
	}
	bySort := map[sort]float64{}
	for _, p := range purchases {
		bySort[sort{p.index, p.requirements.String()}] += p.machines
	}
	for _, bound := range h.limits {
		var more int64
		for of, machines := range bySort {
			more += min(h.counter(bound.name)(of.index)*int64(math.Ceil(machines)), catalog.Plenty)
		}
		switch to := bound.used + min(more, catalog.Plenty); {
		case to <= bound.max:
		case bound.name == corev1.ResourceCPU:
			raised[bound.name] = resource.NewMilliQuantity(to, resource.DecimalSI).String()
		case inBytes(bound.name):
			raised[bound.name] = strconv.FormatInt(to>>30+1, 10) + "Gi"
		default:
			raised[bound.name] = strconv.FormatInt(to, 10)
		}
	}
	return finding.MergePatch(h.pool.Ref(), LimitsPath(h.pool), raised)
}

// shareRaises gives the groups that wait for one pool's limits one patch, with room for them all.
func shareRaises(groups []*Waiting) {
	purchases, findings := map[*headroom][]purchase{}, map[*headroom][]*finding.Finding{}
	for _, w := range groups {
		for i := range w.Findings {
			if f := &w.Findings[i]; f.Code == finding.NodePoolLimitReached && w.choice != nil {
				if wanted := w.choice.purchases[f.Subject]; wanted.machines > 0 {
					purchases[wanted.headroom], findings[wanted.headroom] = append(purchases[wanted.headroom], wanted), append(findings[wanted.headroom], f)
				}
			}
		}
	}
	for h, wanted := range purchases {
		if len(wanted) == 1 {
			continue
		}
		patch := []string{raisePatch(wanted...)}
		for _, f := range findings[h] {
			f.Fix, f.Commands = freeOrRaise+" This makes room for all of these pods:", patch
		}
	}
}
