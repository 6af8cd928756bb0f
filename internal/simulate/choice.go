package simulate

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Choice is what Karpenter would launch for a pod, were no node to have room: the pool that it
// takes, or what stops each pool whose configuration fits.
type Choice struct {
	*Match
	Volumes *Volumes
	// Ignored is set when Karpenter tries no pool at all.
	Ignored *Ignored
	// Claim is nil when no pool takes the pod.
	Claim *NodeClaim
	// Stops has first the pools that meet the pod's rules, since those are the ones to fix.
	Stops []Stop
	// Alone is set when no two such pods can share a node.
	Alone bool

	hasRules bool
}

// Competes reports that whether the pod gets a node can depend on other pending pods.
func (c *Choice) Competes() bool {
	return c.hasRules || c.Claim != nil && len(c.Claim.Pool.Limits) > 0 || len(c.Stops) > 0
}

// Launches reports that the pod gets a node.
func (c *Choice) Launches() bool { return c.Claim != nil && c.Claim.Fault == nil && !c.UsesDRA }

// StoppedBy reports that no pool takes the pod, and that the first is stopped for a reason. The choice may be nil.
func (c *Choice) StoppedBy(reason StopReason) bool {
	return c != nil && c.Claim == nil && len(c.Stops) > 0 && c.Stops[0].Reason == reason
}

// LeadingStops is how many of a choice's first stops are worth an explanation. After those, a pool
// that is at its limit is not asked whether it would also break a rule.
const LeadingStops = 3

// StopReason is what stops a pool whose configuration takes a pod.
type StopReason int

// The reasons.
const (
	NotReady StopReason = iota + 1
	AtLimit
	BreaksRule
	NoOffering
)

// Stop is a pool that does not take a pod now.
type Stop struct {
	Reason   StopReason
	Pool     *karpenter.Pool
	Template *NodeClaimTemplate
	// Limits is set if they stop it, also where a rule does too.
	Limits *Limits
	Rule   *BrokenRule
	// Lost is set when it lacks only machines that were made unavailable.
	Lost bool
	// Shortages are the account's bounds that leave it none.
	Shortages []Shortage

	match   *Match
	attempt *attempt
	fit     *Fit
}

// Fit is the machines that were left when the pool was stopped.
func (s *Stop) Fit() *Fit {
	if s.fit == nil {
		s.fit = new(*s.match.fitOf(s.attempt))
	}
	return s.fit
}

// BrokenRule is a rule between pods that leaves a pool no machine.
type BrokenRule struct {
	Kind RuleKind
	// Key is the topology key as written, and Selector that of the pods in question.
	Key      string
	Selector *metav1.LabelSelector
	Spread   *corev1.TopologySpreadConstraint
	// Owner has the rule, if that is not the pod itself.
	Owner *state.Template
	// Counts has the pods in each domain, and Eligible the domains that the pod's own selector allows. A hostname has neither.
	Counts   map[string]int
	Eligible []string
	// Placed counts the pods that are on a node.
	Placed int
	// Certain is unset when there may be domains or pods that we do not know of.
	Certain bool
}

// Choose runs the same constraints as [Cluster.Solve] against every pool, and changes nothing.
func (c *Cluster) Choose(pod *state.Pod) *Choice { return c.choose(c.podInfo(pod)) }

func (c *Cluster) choose(p *PodInfo) *Choice {
	choice := &Choice{Match: p.Match, Volumes: c.volumesOf(p.Pod), Ignored: p.ignored, hasRules: len(p.rules) > 0}
	choice.Alone = len(p.Load.Ports) > 0 || slices.ContainsFunc(p.rules, func(r *rule) bool { return r.self && r.kind == AntiAffinity && r.until == required })
	if p.ignored != nil {
		return choice
	}
	// places has one more than the place of each pool's stop.
	var places []int32
	for _, at := range p.steps {
		withoutRule := 0
		for a := range p.attemptsAt(at.node) {
			n, reason := c.tryPool(p, at, a)
			if n != nil {
				n.infos, n.load, choice.Claim = []*PodInfo{p}, p.Load, n
				n.finish()
				return choice
			}
			// A later step has given up more preferences, so its reason is the one that counts.
			if places == nil {
				places, choice.Stops = make([]int32, len(c.pools.pools)), make([]Stop, 0, len(p.extend(at.node, 0)))
			}
			stop := c.stop(p, at, a, reason, withoutRule < LeadingStops)
			if place := places[a.pool]; place > 0 {
				choice.Stops[place-1] = stop
			} else {
				choice.Stops = append(choice.Stops, stop)
				places[a.pool] = int32(len(choice.Stops))
			}
			if stop.Rule == nil {
				withoutRule++
			}
		}
	}
	if len(p.rules) > 0 {
		slices.SortStableFunc(choice.Stops, func(a, b Stop) int {
			return cmp.Compare(lo.Ternary(a.Rule == nil, 0, 1), lo.Ternary(b.Rule == nil, 0, 1))
		})
	}
	return choice
}

func (c *Cluster) stop(p *PodInfo, at step, a *attempt, reason StopReason, leading bool) Stop {
	s := Stop{Reason: reason, Pool: c.pools.pools[a.pool], Template: c.pools.all[a.pool], match: p.Match, attempt: a}
	switch reason {
	case NotReady:
	case AtLimit:
		s.Limits = c.limitsAt(a.pool)
		// No limit is high enough for a pod that its own rules keep out, unless it only waits for its peers.
		if leading && len(p.rules) > 0 {
			if r := c.firstBroken(p, at, &s); r != nil && (r.kind != Affinity || r.total > 0 || !r.exists) {
				s.Reason, s.Rule = BreaksRule, c.brokenRule(r, p, at)
			}
		}
	case BreaksRule, NoOffering:
		c.limitsAt(a.pool).allows(s.Fit(), &p.Load)
		if r := c.firstBroken(p, at, &s); r != nil {
			s.Rule = c.brokenRule(r, p, at)
		} else if available := s.Fit().Available(); !available.Empty() {
			s.Lost, s.Shortages = len(c.unavailable) > 0, c.shortagesOf(s.Template, s.Fit().Selection)
		}
	}
	return s
}

// firstBroken applies the rules one by one to a stop's fit, and leaves that as it was before the one that fails.
func (c *Cluster) firstBroken(p *PodInfo, at step, s *Stop) *rule {
	one := *p.shape
	for i, r := range p.rules {
		one.rules = p.rules[i : i+1]
		f := *s.Fit()
		if to := c.confine(&one, at, noHost, f.Requirements); to.broken != nil || !s.Template.obey(&f, &to) {
			return r
		}
		s.fit = &f
	}
	return nil
}

func (c *Cluster) brokenRule(r *rule, p *PodInfo, at step) *BrokenRule {
	broken := &BrokenRule{
		Kind: r.kind, Key: r.key, Selector: r.peers.selector, Spread: r.spread, Owner: r.owner,
		Counts: map[string]int{}, Placed: r.total, Certain: !r.partial && r.key == r.canonical,
	}
	own := p.nodeSteps[at.node].required.Get(r.canonical)
	for d := range r.allDomains {
		if c.known(r.counter, d, false) {
			if broken.Counts[d.name] = d.count; own.Allows(d.name) {
				broken.Eligible = append(broken.Eligible, d.name)
			}
		}
	}
	return broken
}
