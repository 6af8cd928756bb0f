package scheduling

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Refusal says why a choice launches no node, the root cause first. It is empty if it launches one.
func Refusal(v *diagnose.View, pod Workload, c *simulate.Choice, raises Raises) (findings []finding.Finding) {
	switch {
	case c.Ignored != nil:
		return []finding.Finding{ignoredForSpec(v, pod, c.Ignored)}
	case c.UsesDRA:
		return []finding.Finding{usesDRA(pod)}
	case c.Claim != nil:
		return claimFault(v, pod, c.Claim)
	case !c.Fits():
		return withBrokenClass(v, rejected(v, pod, c), c.Closest())
	}
	for i := range c.Stops[:min(len(c.Stops), simulate.LeadingStops)] {
		findings = append(findings, describeStop(v, pod, c, &c.Stops[i], raises)...)
	}
	return lo.UniqBy(findings, func(f finding.Finding) string { return string(f.Code) + f.Subject })
}

// RefusalOfNew is [Refusal] for a pod that is yet to be made or moved, whose volumes count too.
func RefusalOfNew(v *diagnose.View, pod Workload, c *simulate.Choice, raises Raises) []finding.Finding {
	if f := volumeFault(v, pod, c.Volumes); f != nil && c.Ignored == nil {
		return []finding.Finding{*f}
	}
	return Refusal(v, pod, c, raises)
}

// withBrokenClass is for a pool whose class is broken, and that may only seem not to fit.
func withBrokenClass(v *diagnose.View, f finding.Finding, r *simulate.Rejection) []finding.Finding {
	if !r.Close() {
		return []finding.Finding{f}
	}
	pool := v.PoolLabelled(state.LabelOf(r.Pool))
	if simulate.Ready(v.Reading, pool) {
		return []finding.Finding{f}
	}
	if r.Obstacles[0].Kind >= simulate.ValueNotOffered {
		return append(slices.Clone(notReady(v, pool)), f)
	}
	return append([]finding.Finding{f}, notReady(v, pool)...)
}

func describeStop(v *diagnose.View, pod Workload, c *simulate.Choice, s *simulate.Stop, raises Raises) (findings []finding.Finding) {
	switch s.Reason {
	case simulate.NotReady:
		return notReady(v, s.Pool)
	case simulate.NoOffering:
		return append(slices.Clone(troubleOf(v, s.Pool).failures), unavailable(pod, s))
	case simulate.BreaksRule:
		if findings = append(findings, brokenRule(v, pod, c.Volumes, s)); s.Limits == nil || c.Stops[0].Rule == nil {
			return findings
		}
	case simulate.AtLimit:
	}
	// Hundreds of workloads may wait for one limit.
	type key struct {
		limits, needed *simulate.Limits
		types          catalog.Set
	}
	types := &s.Fit().Types
	if limit, below := s.Limits.Below(&c.Load); below && types.Empty() && !limit.Spent() {
		return append(findings, limitBelowPod(v, s.Pool, limit, c.Load.Of(limit.Name)))
	}
	return append(findings, diagnose.Once(v, key{s.Limits, raises[s.Pool], *types}, func() finding.Finding {
		f := limitReached(v, s.Limits, types, raises[s.Pool], true)
		f.Evidence, f.Commands = slices.Clip(f.Evidence), slices.Clip(f.Commands)
		return f
	}))
}

// notReady says why Karpenter leaves a pool out.
func notReady(v *diagnose.View, pool *karpenter.Pool) []finding.Finding {
	type key struct{ pool *karpenter.Pool }
	return diagnose.Once(v, key{pool}, func() []finding.Finding {
		if findings := nodeclass.Blocking(v, pool); len(findings) > 0 {
			return slices.Clip(findings)
		}
		f := finding.Finding{
			Code: finding.NodeClassNotReady, Severity: finding.Critical, Confidence: finding.Likely, Subject: pool.Ref(),
			Summary: "NodePool " + pool.Name + " is not Ready, so Karpenter leaves it out, though nothing shows a fault in its class.",
			Fix:     "If this lasts a minute, read the controller's view with " + finding.LogCall(pool.Name) + ".",
		}
		if ready := pool.Conditions.Get(karpenter.ConditionReady); ready.Present() {
			f.Evidence = append(f.Evidence, v.ConditionEvidence(&pool.Object, ready))
		}
		return []finding.Finding{f}
	})
}

// pressing drops findings about what has since recovered.
func pressing(findings []finding.Finding) []finding.Finding {
	return lo.Reject(findings, func(f finding.Finding, _ int) bool { return f.Severity == finding.Info })
}

func unavailable(pod Workload, s *simulate.Stop) finding.Finding {
	t, fit := s.Template, s.Fit()
	names, available := t.Catalog.Names(&fit.Types), fit.Available()
	f := aboutPod(pod, finding.PodNoOffering, false, fmt.Sprintf("fits %s of NodePool %s, and the controller's metrics show %s available in the zones and capacity types that it may use.",
		text.Count(len(names), "instance type"), s.Pool.Name, lo.Ternary(available.Empty(), "none", "too few for minValues")))
	f.Fix = "Allow more instance types, zones or capacity types. A shortage is retried after 3 minutes; a type that the zone lacks never comes."
	if s.Lost {
		f.Summary = fmt.Sprintf("%s may use only machines of NodePool %s that would be lost.", pod.name(), s.Pool.Name)
		f.Fix = "Allow more instance types, zones or capacity types, in the pool and in the pod."
	} else if len(names) > 0 {
		f.Suggest(t.Catalog.Provider.Command(provider.Offerings, "type", text.Shell(names[0])))
	}
	f.Add(s.Pool.Ref(), "fitting types", text.List(names, 4))
	f.Add(s.Pool.Ref(), "zones", text.List(t.Offered(fit, corev1.LabelTopologyZone), 6))
	f.Add(s.Pool.Ref(), "capacity types", text.List(t.Offered(fit, karpenter.LabelCapacityType), 3))
	return f
}

func usesDRA(pod Workload) finding.Finding {
	f := aboutPod(pod, finding.PodUnexplained, false, "claims devices through dynamic resource allocation, which is not modelled here. Karpenter skips such pods while IGNORE_DRA_REQUESTS is true, its default.")
	f.Fix = "Check that setting on the controller, or give the pod nodes from a static NodePool."
	return f
}
