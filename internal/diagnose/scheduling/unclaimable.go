package scheduling

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// doomed says why the chosen pool's claim will come to nothing. Karpenter tries no other pool then.
func (c *choice) doomed(v *diagnose.View) []finding.Finding {
	if findings := c.unclaimable(); len(findings) > 0 {
		return findings
	}
	if findings := c.tooFewReserved(); len(findings) > 0 {
		return findings
	}
	return c.imageless(v)
}

// tooFewReserved finds a claim that Karpenter pins to reservations, whose types then miss the pool's
// minValues. It is only likely, since a reservation that is full pins nothing.
func (c *choice) tooFewReserved() []finding.Finding {
	var reserved catalog.Set
	for _, m := range c.fit.markets {
		if m.capacityType == catalog.Reserved {
			reserved.Join(new(m.types.Where(func(i int) bool { return c.types.Has(i) && !m.unavailable.Has(i) })))
		}
	}
	if reserved.Empty() {
		return nil
	}
	unmet := c.tooFew(&reserved)
	if unmet == nil {
		return nil
	}
	f := aboutPod(c.pod, finding.PodRequirementConflict, false, fmt.Sprintf(
		"fits a capacity reservation, so Karpenter launches only reserved types. Those give %s of %s, NodePool %s needs %d (minValues), and each launch fails.",
		text.Count(len(unmet.values), "value"), text.Value(unmet.wanted.Key), c.pool.Name, unmet.wanted.MinValues))
	f.Add(c.pool.Ref(), "requirements", unmet.wanted.String())
	f.Add(c.pool.Template.Class.String(), "reserved types", text.List(c.catalog.Names(&reserved), 4))
	f.Fix = "Take minValues off that requirement, or give the reservations a pool of their own."
	return []finding.Finding{f}
}

// unclaimable finds a label that the pod narrows to fewer values than the pool's minValues. Karpenter
// counts the values of the instance types and goes ahead; the API server counts those of the claim, and refuses it.
func (c *choice) unclaimable() []finding.Finding {
	for _, declared := range c.declared {
		needed := declared.MinValues
		if needed == 0 || declared.Key == corev1.LabelInstanceTypeStable {
			continue
		}
		if possible, known := c.valuesOf(declared.Key, &c.types); known && c.settings.relaxMinValues {
			needed = min(needed, len(possible))
		}
		if left, listed := c.fit.requirements.Get(declared.Key).Values(); listed && len(left) > 0 && len(left) < needed {
			f := aboutPod(c.pod, finding.PodRequirementConflict, c.settings.known, fmt.Sprintf(
				"narrows %s to %s, and NodePool %s needs %d (minValues). The API server refuses such a NodeClaim, so Karpenter retries for ever.",
				text.Value(declared.Key), text.Count(len(left), "value"), c.pool.Name, needed))
			f.Add(c.pool.Ref(), "requirements", declared.String())
			f.Add(c.pod.Ref(), "leaves", strings.Join(left, ", "))
			f.Fix = "Take minValues off that requirement. A preference, a volume or a topology spread narrows a label just as a selector does."
			return []finding.Finding{f}
		}
	}
	return nil
}

// mayBeNarrowed reports whether a preference that is not modelled could make the claim unclaimable.
func (c *choice) mayBeNarrowed() bool {
	return c.declared.Get(corev1.LabelTopologyZone).MinValues > 1 && hasSoftRules(c.Needs)
}
