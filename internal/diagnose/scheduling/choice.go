package scheduling

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/lifecycle"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// choice is what Karpenter would do for a pod now: the pool that it takes, or what stops each that fits.
type choice struct {
	*prospect
	pod     Pod
	volumes *volumes
	// pool is nil when none takes the pod.
	pool *karpenter.Pool
	attempt
	rules []*rule
	// stopped has each pool whose configuration fits but that does not take the pod.
	stopped []stop
	// purchases are what the findings about limits have asked for, by pool.
	purchases map[string]purchase
}

type stop struct {
	pool *karpenter.Pool
	// phrase completes "the pool ...".
	phrase string
	// findings are worded only if asked for, for a number of pods.
	findings func(pods int) []finding.Finding
	// rule is the pod's own that the pool fails, if that is what stops it.
	rule *rule
}

func (s stop) byRule() bool { return s.rule != nil }

// choose minds other pods only when asked to: for a pod that is running, it would count the pod itself.
func choose(v *diagnose.View, pod Pod, volumes *volumes, mindOthers bool) *choice {
	var rules []*rule
	if mindOthers && rosterOf(v).prospect(demandOf(v, pod.Needs), volumes).first >= 0 {
		rules = rulesOf(v, pod)
	}
	return chooseUnder(v, pod, volumes, rules)
}

func chooseUnder(v *diagnose.View, pod Pod, volumes *volumes, rules []*rule) *choice {
	r := rosterOf(v)
	c := &choice{prospect: r.prospect(demandOf(v, pod.Needs), volumes), pod: pod, volumes: volumes, rules: rules}
	for a := range c.attempts() {
		pool := r.pools[a.index]
		stopped := c.check(v, pool, a)
		if stopped == nil {
			c.pool, c.attempt = pool, a
			break
		}
		// A later step has given up more preferences, so its reason is the one that counts.
		if at := slices.IndexFunc(c.stopped, func(s stop) bool { return s.pool == pool }); at >= 0 {
			c.stopped[at] = *stopped
		} else {
			c.stopped = append(c.stopped, *stopped)
		}
	}
	// A pool that meets the pod's rules, and is stopped by something else, is the one to mend.
	byRule, otherwise := lo.FilterReject(c.stopped, func(s stop, _ int) bool { return s.byRule() })
	c.stopped = slices.Concat(otherwise, byRule)
	return c
}

// check narrows an attempt by what changes from moment to moment.
func (c *choice) check(v *diagnose.View, pool *karpenter.Pool, a attempt) *stop {
	if findings := unready(v, pool); len(findings) > 0 {
		return &stop{pool: pool, phrase: "fits but is not ready", findings: func(int) []finding.Finding { return findings }}
	}
	before := a
	before.fit = new(*a.fit)
	if h := headroomOf(v, pool); !h.allows(a.fit) {
		atLimit := func(pods int) []finding.Finding { return []finding.Finding{c.limitFinding(v, h, before, pods)} }
		// No limit is high enough for a pod that its own rules keep out.
		unlimited := before
		unlimited.fit = new(*before.fit)
		if broken := c.checkRules(v, pool, unlimited); broken != nil && !broken.rule.awaitsPeers(v) {
			return &stop{pool, broken.phrase, func(pods int) []finding.Finding {
				if !c.stopped[0].byRule() {
					return broken.findings(pods)
				}
				return append(broken.findings(pods), atLimit(pods)...)
			}, broken.rule}
		}
		return &stop{pool: pool, phrase: "fits but is at its limit", findings: atLimit}
	}
	if broken := c.checkRules(v, pool, a); broken != nil {
		return broken
	}
	before.fit = new(*a.fit)
	if a.keep(new(a.available())); !a.possible() || !a.varied(a.fit) {
		return &stop{pool: pool, phrase: "fits but has no available offering", findings: func(int) []finding.Finding {
			return append(pressing(lifecycle.RecentFailures(v, pool)), before.unavailable(c.pod))
		}}
	}
	return nil
}

func (c *choice) checkRules(v *diagnose.View, pool *karpenter.Pool, a attempt) *stop {
	before := a
	for _, r := range c.rules {
		if before.fit = new(*a.fit); !r.obey(v, c.demand, a) {
			return &stop{pool, "fails the " + string(r.kind), func(int) []finding.Finding { return []finding.Finding{r.finding(c.pod, c.volumes, before)} }, r}
		}
	}
	return nil
}

func (c *choice) limitFinding(v *diagnose.View, h *headroom, a attempt, pods int) finding.Finding {
	f, wanted := h.reached(&a.selection, func(i int) float64 {
		copies := max(h.copies(i, &c.load, c.load.names()), 1)
		if nodes := c.nodesFor(v, c.rules, copies, pods); nodes > (pods+copies-1)/copies {
			return float64(nodes)
		}
		return float64(pods) / float64(copies)
	})
	if c.purchases == nil {
		c.purchases = map[string]purchase{}
	}
	wanted.requirements = a.fit.requirements
	f.Severity, c.purchases[f.Subject] = finding.Critical, wanted
	return f
}

// unready returns why Karpenter leaves a pool out. One with no status yet, as in a preview, counts as ready.
func unready(v *diagnose.View, pool *karpenter.Pool) []finding.Finding {
	type key struct{ pool *karpenter.Pool }
	return diagnose.Once(v, key{pool}, func() []finding.Finding {
		findings := lo.Filter(nodeclass.Blocking(v, pool), func(f finding.Finding, _ int) bool { return f.Severity == finding.Critical })
		if len(findings) > 0 || pool.Readiness() != karpenter.NotReady {
			return findings
		}
		// A preview that mends the class leaves the pool's status as it was.
		if class := v.ClassOf(pool); class != nil && class.Readiness() != karpenter.NotReady && class.Readiness() != karpenter.Ready {
			return nil
		}
		return []finding.Finding{{
			Code: finding.NodeClassNotReady, Severity: finding.Critical, Confidence: finding.Likely, Subject: pool.Ref(),
			Summary:  "NodePool " + pool.Name + " is not Ready, so Karpenter leaves it out, though nothing shows a fault in its class.",
			Evidence: []finding.Evidence{v.ConditionEvidence(&pool.Object, pool.Conditions.Get(karpenter.ConditionReady))},
			Fix:      "If this lasts a minute, read the controller's view with search_controller_logs name=" + pool.Name + ".",
		}}
	})
}

// Launches reports whether a pool is ready, and has not used up a limit.
func Launches(v *diagnose.View, pool *karpenter.Pool) bool {
	return len(unready(v, pool)) == 0 && !slices.ContainsFunc(headroomOf(v, pool).limits, limit.spent)
}

// pressing drops findings about what has since recovered.
func pressing(findings []finding.Finding) []finding.Finding {
	return lo.Reject(findings, func(f finding.Finding, _ int) bool { return f.Severity == finding.Info })
}

func (a attempt) unavailable(pod Pod) finding.Finding {
	names := a.catalog.Names(&a.types)
	f := aboutPod(pod, finding.PodNoOffering, false, fmt.Sprintf("fits %s of NodePool %s, and the controller's metrics show %s available in the zones and capacity types that it may use.",
		text.Count(len(names), "instance type"), a.pool.Name, lo.Ternary(new(a.available()).Empty(), "none", "too few for minValues")))
	f.Add(a.pool.Ref(), "fitting types", text.List(names, 4))
	f.Add(a.pool.Ref(), "zones", text.List(a.offered(corev1.LabelTopologyZone), 6))
	f.Add(a.pool.Ref(), "capacity types", text.List(a.offered(karpenter.LabelCapacityType), 3))
	f.Fix = "Allow more instance types, zones or capacity types. A shortage is retried after 3 minutes; a type that the zone lacks never comes."
	f.Suggest(a.catalog.Provider.Command(provider.Offerings, "type", text.Shell(names[0])))
	return f
}

// imageless says that the chosen pool will make a claim that cannot launch, since Karpenter does not
// look at images before it does.
func (c *choice) imageless(v *diagnose.View) []finding.Finding {
	if c.pool == nil || c.open || c.types.Meets(&c.imaged) {
		return nil
	}
	architectures, _ := c.catalog.Values(corev1.LabelArchStable, &c.types)
	if findings := nodeclass.NoImageFor(v, c.pool, v.ClassOf(c.pool), requirement.Set{requirement.In(corev1.LabelArchStable, architectures...)}); len(findings) > 0 {
		return findings
	}
	f := finding.Finding{
		Code: finding.NodeClassNoImages, Severity: finding.Critical, Confidence: finding.Likely, Subject: c.class.Ref(),
		Summary: fmt.Sprintf("%s has no image for the instance types of NodePool %s that hold the waiting pod.", c.class.Ref(), c.pool.Name),
		Fix:     "Select an image for those types, such as the family's GPU variant.",
	}
	f.Add(c.pool.Ref(), "fitting types", text.List(c.catalog.Names(&c.types), 4))
	return []finding.Finding{f}
}

// mostStops is how many of the pools that fit get their causes told.
const mostStops = 3

// refusal says why no node can be launched for a number of pods; it is empty if one can.
func (c *choice) refusal(v *diagnose.View, pods int) (findings []finding.Finding) {
	switch {
	case c.pool != nil:
		return c.doomed(v)
	case c.first < 0:
		f := c.rejected(v, c.pod, c.volumes)
		// A pool whose class is broken may only seem not to fit.
		if r := c.closest(); r.launcher != nil && r.distance < distanceOtherPool/2 {
			broken := unready(v, rosterOf(v).pools[slices.Index(c.fleet.launchers, r.launcher)])
			if r.obstacles[0].kind >= valueNotOffered {
				return append(slices.Clone(broken), f)
			}
			return append([]finding.Finding{f}, broken...)
		}
		return []finding.Finding{f}
	}
	for _, s := range c.stopped[:min(len(c.stopped), mostStops)] {
		findings = append(findings, s.findings(pods)...)
	}
	return lo.UniqBy(findings, func(f finding.Finding) string { return string(f.Code) + f.Subject })
}

// verdict is for a choice that has a pool.
func (c *choice) verdict(v *diagnose.View) Verdict {
	// Preferences about other pods, which are not modelled, can cost a pod its earlier terms.
	soft := len(c.terms) > 1 && c.number/len(c.fleet.launchers) < len(c.terms)-1 && hasSoftRules(c.Needs)
	if c.volumes.unknown || c.UsesDRA || soft || c.mayBeNarrowed() || !v.Read(karpenter.KindDaemonSet) {
		return Maybe
	}
	return c.attempt.verdict()
}

func hasSoftRules(needs *state.Needs) bool {
	a := lo.FromPtr(needs.Affinity)
	return len(lo.FromPtr(a.PodAffinity).PreferredDuringSchedulingIgnoredDuringExecution)+len(lo.FromPtr(a.PodAntiAffinity).PreferredDuringSchedulingIgnoredDuringExecution) > 0 ||
		slices.ContainsFunc(needs.TopologySpread, func(s corev1.TopologySpreadConstraint) bool { return s.WhenUnsatisfiable == corev1.ScheduleAnyway })
}
