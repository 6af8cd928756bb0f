package scheduling

import (
	"fmt"
	"strconv"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Raises has, for some pools, their limits with what would be in use if every waiting pod had a node.
type Raises map[*karpenter.Pool]*simulate.Limits

// RaisesFor works that out for the pools whose limits are the first cause of some refusals. It changes the cluster.
func RaisesFor(cluster *simulate.Cluster, pending []*simulate.PodInfo, refusals []*simulate.Choice) Raises {
	pools := lo.Uniq(lo.FilterMap(refusals, func(c *simulate.Choice, _ int) (*karpenter.Pool, bool) {
		if !c.StoppedBy(simulate.AtLimit) {
			return nil, false
		}
		return c.Stops[0].Pool, true
	}))
	if len(pools) == 0 {
		return nil
	}
	return cluster.ProvisionPastLimits(pending, pools)
}

// limitReached explains why limits leave none of some types. Needed, if not nil, is what the waiting pods would have in use.
func limitReached(v *diagnose.View, limits *simulate.Limits, types *catalog.Set, needed *simulate.Limits, podsWait bool) finding.Finding {
	t := template{limits.Template}
	pool, binding := t.Pool, limits.Binding(types)
	name := text.Value(string(binding.Name))
	spell := func(amount int64) string { return spellAmount(binding.Name, amount) }
	f := finding.Finding{
		Code: finding.NodePoolLimitReached, Severity: lo.Ternary(podsWait, finding.Critical, finding.Warning), Confidence: finding.Confirmed, Subject: pool.Ref(),
		Summary: fmt.Sprintf("NodePool %s has reached its %s limit: %s of %s in use.", pool.Name, name, spell(binding.Used), spell(binding.Max)),
	}
	addLimit(&f, pool, binding)
	if binding.Max == 0 {
		f.Summary = fmt.Sprintf("NodePool %s launches nothing, since its %s limit is 0.", pool.Name, name)
		f.Severity = lo.Ternary(podsWait, finding.Critical, finding.Info)
	}
	if types.Empty() {
		return f
	}
	if smallest, machine := t.Smallest(types, binding.Name); !binding.Spent() {
		f.Summary = fmt.Sprintf("NodePool %s uses %s of its %s limit of %s, ", pool.Name, spell(binding.Used), name, spell(binding.Max))
		if binding.Used == binding.Max {
			f.Summary = fmt.Sprintf("NodePool %s is at its %s limit of %s, ", pool.Name, name, spell(binding.Max))
		}
		if machine > binding.Max-binding.Used {
			f.Summary += fmt.Sprintf("and %s needs at least %s more (%s).", lo.Ternary(podsWait, "a node for the waiting pod", "a new node"), spell(machine), t.Catalog.Types[smallest].Name)
		} else {
			f.Summary += "which with its other limits or minValues leaves too few instance types."
		}
		f.Confidence = confidence(t.Catalog.Lists(t.Declared) && binding.Name != corev1.ResourceMemory)
		t.addOrigin(&f)
	}
	switch {
	case binding.Used < binding.Present:
		f.Summary = fmt.Sprintf("NodePool %s has %s of its %s limit of %s in use, and even with the node gone that leaves too little for a machine that holds its pods.", pool.Name, spell(binding.Present), name, spell(binding.Max))
	case binding.Used > binding.Present:
		// Which pods get the last of the room is a matter of their order.
		f.Summary = fmt.Sprintf("NodePool %s would reach its %s limit of %s, of which %s is in use now, before every pod has a node.", pool.Name, name, spell(binding.Max), spell(binding.Present))
		f.Confidence = finding.Likely
	}
	if patch := raisePatch(limits, limits.WithRoomForOne(types), needed); patch != "" {
		f.Fix = "Free capacity in the pool, or raise the limit. This makes room for " + lo.Ternary(needed == nil, "one more node:", "all the waiting pods:")
		f.Suggest(patch)
	}
	return withSharing(v, pool, binding.Name, f)
}

// limitBelowPod is for a pool whose machines are not described here, so that only the pod's own request says what one would need.
func limitBelowPod(v *diagnose.View, pool *karpenter.Pool, limit simulate.Limit, request int64) finding.Finding {
	spell := func(amount int64) string { return spellAmount(limit.Name, amount) }
	leaves := "leaves " + spell(limit.Max-limit.Used)
	switch {
	case limit.Used > limit.Present:
		leaves = "would leave at most " + spell(limit.Max-limit.Used) + " once other pods have their nodes"
	case limit.Used < limit.Present:
		leaves += " with the node gone"
	}
	f := finding.Finding{
		Code: finding.NodePoolLimitReached, Severity: finding.Critical, Confidence: confidence(limit.Used == limit.Present), Subject: pool.Ref(),
		Summary: fmt.Sprintf("The %s limit of NodePool %s, %s, %s, and one pod asks for %s.",
			text.Value(string(limit.Name)), pool.Name, spell(limit.Max), leaves, spell(request)),
		Fix: "Free capacity in the pool, or raise the limit by whole machines for the waiting pods. The size of its instance types is not known here.",
	}
	addLimit(&f, pool, limit)
	return withSharing(v, pool, limit.Name, f)
}

func addLimit(f *finding.Finding, pool *karpenter.Pool, limit simulate.Limit) {
	f.Add(pool.Ref(), "limits "+string(limit.Name), new(pool.Limits[limit.Name]).String())
	f.Add(pool.Ref(), "usage "+string(limit.Name), spellAmount(limit.Name, limit.Present))
}

// raisePatch raises every limit that one more machine, or all that are needed, would pass.
func raisePatch(now, withOne, needed *simulate.Limits) string {
	raised := map[corev1.ResourceName]string{}
	for i, limit := range withOne.All {
		to := limit.Used
		if needed != nil && needed.All[i].Used > to {
			// Near a limit Karpenter has only the smaller types, which pack less well.
			margin := (needed.All[i].Used - max(now.All[i].Used, limit.Present)) / 10
			if limit.Name == corev1.ResourceCPU {
				margin -= margin % 1000 // No machine has part of a CPU.
			}
			to = needed.All[i].Used + margin
		}
		switch {
		case to <= limit.Max:
		case limit.Name == corev1.ResourceCPU:
			raised[limit.Name] = strconv.FormatInt((to+999)/1000, 10)
		case inBytes(limit.Name):
			raised[limit.Name] = strconv.FormatInt(to>>30+1, 10) + "Gi"
		default:
			raised[limit.Name] = strconv.FormatInt(to, 10)
		}
	}
	if len(raised) == 0 {
		return ""
	}
	pool := now.Template.Pool
	return finding.MergePatch(pool.Ref(), LimitsPath(pool), raised)
}

// LimitsPath is where a pool's manifest has its limits.
func LimitsPath(pool *karpenter.Pool) string {
	return lo.Ternary(pool.Label() == karpenter.LabelProvisioner, "spec.limits.resources", "spec.limits")
}

// oneMoreReplica is the patch that gives a static pool another node.
func oneMoreReplica(pool *karpenter.Pool) string {
	wanted := *pool.Replicas + 1
	spec := map[string]any{"replicas": wanted}
	if most, limited := pool.Limits[simulate.ResourceNodes]; limited && most.Value() < wanted {
		spec["limits"] = map[corev1.ResourceName]string{simulate.ResourceNodes: strconv.FormatInt(wanted, 10)}
	}
	return finding.MergePatch(pool.Ref(), "spec", spec)
}
