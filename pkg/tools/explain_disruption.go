package tools

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/disruption"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/termination"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

var _ = register(tool[disruptionArguments, *disruptionAnswer]{
	name:  "explain_disruption",
	title: "Explain disruption",
	description: "Why won't a node scale down, consolidate, be replaced or go away? Every blocker (budgets, PDBs, do-not-disrupt, policy, price), ranked by nodes held. " +
		"Also: when can a node or a workload's pods next be evicted, and what expires? For past evictions, use show_history.",
	needs:   []karpenter.Kind{karpenter.KindNodePool, karpenter.KindNodeClaim, karpenter.KindNode, karpenter.KindPod},
	mayNeed: everyKind,
	run:     explainDisruption,
})

type disruptionArguments struct {
	NodePool  string `json:"nodepool" help:"Only this pool"`
	Node      string `json:"node" help:"A node, claim or instance ID"`
	Namespace string `json:"namespace" help:"Only nodes with its pods"`
	Workload  string `json:"workload" help:"A workload or pod" verbatim:"true"`
	Within    string `json:"within" help:"How far to look ahead; default 24h"`
}

type disruptionAnswer struct {
	answer
	// Nodes are listed for a node, a namespace or a workload.
	Nodes    []disruptionNode     `json:"nodes,omitempty" page:"5"`
	Pools    []disruptionPool     `json:"nodepools,omitempty" page:"10"`
	Upcoming []disruptionOccasion `json:"upcoming,omitempty" page:"6"`
}

type disruptionPool struct {
	Name          string `json:"name"`
	Nodes         string `json:"nodes"`
	Consolidation string `json:"consolidation"`
	// Budget is how many more nodes may go now, by reason.
	Budget string `json:"budget"`
}

type disruptionOccasion struct {
	At   string `json:"at"`
	In   string `json:"in"`
	What string `json:"what"`
}

const (
	defaultLookAhead = 24 * time.Hour
	maxLookAhead     = 366 * 24 * time.Hour
)

func explainDisruption(q *question, arguments disruptionArguments) (*disruptionAnswer, error) {
	span, err := parseSpan("within", arguments.Within)
	if err != nil {
		return nil, err
	}
	if span > maxLookAhead {
		return nil, usagef("within may be a year at most")
	}
	scope, err := q.disruptionScope(arguments)
	if err != nil {
		return nil, err
	}
	examine := disruption.StartExamining(q.View, scope.hosts, disruption.Simulated)
	failing, failure := failingReplacements(q.View, replacingPools(q.View, scope.hosts))
	troubled := scope.hosts
	if scope.whole {
		troubled = termination.DeletedOrUnhealthy(q.View)
	}
	terminating := termination.Of(q.View, troubled)
	a, review := &disruptionAnswer{}, examine()
	pools := a.addPools(q, review, scope)
	halted := disruption.Halted(q.View, pools)
	a.Findings = slices.Concat(halted, failing, terminating, finding.Merge(review.Findings), scope.failingProtection(q, pools))
	slices.SortStableFunc(a.Findings, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.Severity.Rank(), b.Severity.Rank()), cmp.Compare(b.Count, a.Count))
	})
	if scope.detailed {
		a.addNodes(q, review)
	}
	for _, occasion := range review.Upcoming(cmp.Or(span, defaultLookAhead)) {
		a.Upcoming = append(a.Upcoming, disruptionOccasion{text.Stamp(occasion.At), text.Duration(occasion.At.Sub(q.Now)), occasion.What})
	}
	a.Summary = scope.summary(q, review, span) + failure
	if len(halted) > 0 {
		a.Summary = "Karpenter disrupts nothing now (" + string(halted[0].Code) + "). Otherwise: " + a.Summary
	}
	if review.Unsimulated > 0 {
		a.note("Where the pods would go was worked out for the emptiest nodes, and not for %d more: ask about one with node.", review.Unsimulated)
	}
	a.Notes = append(a.Notes, review.Notes()...)
	if scope.elsewhere > 0 {
		a.note("%s %s pending or on nodes that Karpenter does not manage.", text.Count(scope.elsewhere, "pod"), text.Verb(scope.elsewhere, "is", "are"))
	}
	return a, nil
}

// replacingPools are those with a node that has drifted, or that waits for its replacement.
func replacingPools(v *diagnose.View, hosts []*simulate.Candidate) (pools []*karpenter.Pool) {
	var last state.PoolLabel
	for _, p := range hosts {
		if (p.IsDrifted || p.Leaving) && p.PoolLabel() != last && !p.Terminating() {
			last, pools = p.PoolLabel(), append(pools, simulate.PoolOf(v.Reading, p))
		}
	}
	return lo.Uniq(lo.Compact(pools))
}

// standings counts hosts by where they stand, in the order of [disruption.Standings].
type standings []int

func newStandings() standings { return make(standings, len(disruption.Standings)) }

func (s standings) add(standing disruption.Standing) {
	s[slices.Index(disruption.Standings, standing)]++
}

func (s standings) of(standing disruption.Standing) int {
	return s[slices.Index(disruption.Standings, standing)]
}

func (s standings) String() string {
	parts := make([]string, len(disruption.Standings))
	for i, standing := range disruption.Standings {
		words := string(standing)
		switch standing {
		case disruption.Exempt:
			words = "exempt by policy"
		case disruption.Unblocked:
			words = "unblocked (saving unknown)"
		case disruption.Unknown:
			words = "unknown (pods not read or not placed)"
		case disruption.Needed:
			words = "needed as is"
		default:
		}
		parts[i] = countOf(s[i], words)
	}
	return joined(parts...)
}

// addPools lists the pools of the hosts, those with the most blocked nodes first.
func (a *disruptionAnswer) addPools(q *question, review *disruption.Review, scope *disruptionScope) []*karpenter.Pool {
	var (
		pools   []*karpenter.Pool
		current standings
	)
	counts := map[*karpenter.Pool]standings{}
	for i := range review.Hosts {
		s := &review.Hosts[i]
		if s.Pool == nil {
			continue
		}
		if i == 0 || s.Pool != review.Hosts[i-1].Pool {
			current = counts[s.Pool]
		}
		if current == nil {
			current = newStandings()
			counts[s.Pool], pools = current, append(pools, s.Pool)
		}
		current.add(s.Standing())
	}
	if len(pools) == 0 && scope.pool != nil {
		counts[scope.pool], pools = newStandings(), append(pools, scope.pool)
	}
	slices.SortStableFunc(pools, func(a, b *karpenter.Pool) int {
		return cmp.Or(cmp.Compare(counts[b].of(disruption.Blocked), counts[a].of(disruption.Blocked)), strings.Compare(a.Name, b.Name))
	})
	for _, pool := range pools {
		a.Pools = append(a.Pools, disruptionPool{pool.Name, counts[pool].String(), disruption.SpellPolicy(pool), spellAllowances(q, pool)})
	}
	return pools
}

// spellAllowances names the reasons only where they differ.
func spellAllowances(q *question, pool *karpenter.Pool) string {
	var spelled []string
	reasons := map[string][]string{}
	byReason := slices.ContainsFunc(pool.Disruption.Budgets, func(b karpenter.Budget) bool { return b.Reasons != nil })
	for _, reason := range lo.Ternary(byReason, simulate.Reasons, simulate.Reasons[:1]) {
		allowance := simulate.Allow(q.Reading, pool, reason)
		words := disruption.SpellAllowance(&allowance)
		if step := allowance.NextChange(); !step.From.IsZero() {
			words += ", " + disruption.SpellLimit(step.Nodes) + " from " + text.Clock(step.From, q.Now)
		}
		if reasons[words] == nil {
			spelled = append(spelled, words)
		}
		reasons[words] = append(reasons[words], string(reason))
	}
	if len(spelled) > 1 {
		for i, words := range spelled {
			spelled[i] = strings.Join(reasons[words], "/") + ": " + words
		}
	}
	return strings.Join(spelled, "; ")
}

func (a *disruptionAnswer) write(p *page) {
	for _, node := range a.Nodes {
		p.paragraph()
		p.line("%s (%s):", node.Name, joined(node.Pool, text.Count(node.Pods, "pod")+" to move"))
		p.field("- leaving", node.Leaving)
		p.field("- emptiness", node.Emptiness)
		p.field("- underutilization", node.Underutilization)
		p.field("- drift", node.Drift)
		p.field("- expiry", node.Expiry)
	}
	rows := make([][]string, len(a.Pools))
	for i, pool := range a.Pools {
		rows[i] = []string{pool.Name, pool.Nodes, pool.Consolidation, pool.Budget}
	}
	p.table([]string{"pool", "nodes", "consolidation", "budget"}, rows)
	for _, occasion := range a.Upcoming {
		p.line("At %s%s %s.", occasion.At, mark(occasion.At > a.Source.AsOf, " (in "+occasion.In+")"), occasion.What)
	}
}
