package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/disruption"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/drift"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/overview"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/termination"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

var _ = register(tool[driftArguments, *driftAnswer]{
	name:        "show_drift",
	title:       "Show drift",
	description: "Which nodes have drifted and why: what changed (AMI, NodePool, node class), old and new value, who and when, and whether replacement is moving or what blocks it. For an edit not yet made, use preview_change.",
	needs:       karpenterKinds,
	mayNeed:     everyKind,
	run:         showDrift,
})

type driftArguments struct {
	NodePool string `json:"nodepool" help:"Only this pool"`
}

type driftAnswer struct {
	answer
	Nodes   int         `json:"nodes"`
	Drifted int         `json:"drifted"`
	Pools   []driftPool `json:"nodepools,omitempty" page:"12"`
}

type driftPool struct {
	Name    string `json:"name"`
	Nodes   int    `json:"nodes"`
	Drifted int    `json:"drifted"`
	// Replacement is moving, ready, waiting, blocked, failing, halted or unknown.
	Replacement string `json:"replacement"`
	Detail      string `json:"detail"`
	// Budget is what the pool's budgets allow for drift now.
	Budget string `json:"budget"`
}

func showDrift(q *question, arguments driftArguments) (*driftAnswer, error) {
	pools, err := q.pools(arguments.NodePool)
	if err != nil {
		return nil, err
	}
	a, groups, scope := &driftAnswer{}, q.Groups(), ""
	if arguments.NodePool == "" {
		a.Findings = drift.Findings(q.View)
	} else {
		a.Findings, groups, scope = drift.Of(q.View, pools), []state.Group{q.Group(state.LabelOf(pools[0]))}, " of "+pools[0].Type.Kind+" "+pools[0].Name
	}
	census := overview.CountIn(q.View, groups...)
	a.Nodes, a.Drifted = census.Total, census.Drifted
	replacement := drift.ReplacementOf(q.View, pools)
	var halted []finding.Finding
	if a.Drifted > 0 || replacement.Unmarked > 0 {
		halted = disruption.Halted(q.View, pools)
	}
	failing, failure := failingReplacements(q.View, lo.Map(replacement.Pools, func(p drift.Progress, _ int) *karpenter.Pool { return p.Pool }))
	a.Findings = slices.Concat(halted, failing, interleave(a.Findings, finding.Merge(replacement.Blockers)), termination.Held(q.View, replacement.Hosts))
	finding.Sort(a.Findings)
	slices.SortStableFunc(replacement.Pools, func(a, b drift.Progress) int { return cmp.Compare(b.Drifted, a.Drifted) })
	var total drift.Progress
	for _, progress := range replacement.Pools {
		a.Pools = append(a.Pools, driftPoolOf(q, progress, len(halted) > 0))
		total.Leaving, total.Free = total.Leaving+progress.Leaving, total.Free+progress.Free
		total.Waiting, total.Blocked, total.Unknown = total.Waiting+progress.Waiting, total.Blocked+progress.Blocked, total.Unknown+progress.Unknown
	}
	a.summarize(q, scope, total, len(halted) > 0)
	a.Summary += failure
	a.qualify(q, replacement)
	behind := lo.Compact(lo.Map(pools, func(pool *karpenter.Pool, _ int) string { return drift.LeftBehind(q.View, pool) }))
	for _, sentence := range lo.Subset(behind, 0, finding.MaxAffected) {
		a.note("%s", sentence)
	}
	return a, nil
}

// failingReplacements gives the first few causes among some pools, and a sentence to add to a summary.
func failingReplacements(v *diagnose.View, pools []*karpenter.Pool) (causes []finding.Finding, sentence string) {
	const most = 3
	var names []string
	for _, pool := range pools {
		if failing := disruption.FailingReplacements(v, pool); len(failing) > 0 {
			causes, names = append(causes, failing...), append(names, pool.Name)
		}
	}
	if len(causes) == 0 {
		return nil, ""
	}
	return lo.Subset(finding.Distinct(causes), 0, most), fmt.Sprintf(" New nodes of %s are failing (%s), and a node that needs a replacement stays until one is ready.", text.List(names, most), causes[0].Code)
}

// interleave keeps the first blockers on the first page, however many causes there are.
func interleave(causes, blockers []finding.Finding) []finding.Finding {
	const leadingCauses, leadingBlockers = 5, 3
	c, b := min(len(causes), leadingCauses), min(len(blockers), leadingBlockers)
	return slices.Concat(causes[:c], blockers[:b], causes[c:], blockers[b:])
}

func driftPoolOf(q *question, p drift.Progress, halted bool) driftPool {
	allowance := simulate.Allow(q.Reading, p.Pool, simulate.Drifted)
	row := driftPool{Name: p.Pool.Name, Nodes: p.Nodes, Drifted: p.Drifted, Budget: disruption.SpellAllowance(&allowance), Detail: driftCounts(p)}
	switch {
	case halted:
		row.Replacement = "halted"
	case (p.Leaving+p.Free > p.Stuck || slices.Contains(p.Blockers.List(), string(finding.DisruptionPodsCannotMove))) && len(disruption.FailingReplacements(q.View, p.Pool)) > 0:
		row.Replacement = "failing"
	case p.Leaving > p.Stuck:
		row.Replacement = "moving"
	case p.Free > 0:
		row.Replacement = "ready"
	case p.Waiting > 0:
		row.Replacement = "waiting"
	case p.Unknown > 0:
		row.Replacement = "unknown"
	default:
		row.Replacement = "blocked"
	}
	if blockers := p.Blockers.List(); len(blockers) > 0 {
		row.Detail += " (" + strings.Join(blockers, ", ") + ")"
	}
	if p.Next.After(q.Now) {
		row.Detail += ", next at " + text.When(p.Next, q.Now)
	}
	return row
}

func driftCounts(p drift.Progress) string {
	return joined(
		countOf(p.Leaving-p.Stuck, string(disruption.Leaving)), countOf(p.Stuck, "stuck leaving"), countOf(p.Free, string(disruption.Free)),
		countOf(p.Waiting, string(disruption.Waiting)), countOf(p.Blocked, string(disruption.Blocked)), countOf(p.Unknown, string(disruption.Unknown)),
	)
}

// countOf is "" for none.
func countOf(n int, words string) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n) + " " + words
}

func (a *driftAnswer) summarize(q *question, scope string, total drift.Progress, halted bool) {
	drifted := fmt.Sprintf("%d of %s%s %s drifted", a.Drifted, text.Count(a.Nodes, "node"), scope, text.Verb(a.Drifted, "has", "have"))
	switch counts := driftCounts(total); {
	case !q.Read(karpenter.KindNodeClaim):
		a.Summary = "Whether nodes have drifted is unknown: no NodeClaims were read."
	case a.Drifted == 0:
		a.Summary = fmt.Sprintf("No node%s has drifted (%d in all).", scope, a.Nodes)
	case halted:
		a.Summary = drifted + ", and Karpenter replaces none now."
	case counts == "":
		a.Summary = drifted + "."
	default:
		a.Summary = drifted + ": " + counts + "." + unreadBlockers(q)
	}
}

func (a *driftAnswer) qualify(q *question, replacement drift.Replacement) {
	if on, known := q.Controller().Gate("Drift", q.Has(release.DriftByDefault)); q.Has(release.DriftGate) && known && !on {
		a.note("The Drift feature gate is off, so Karpenter marks and replaces no drifted node.")
	}
	if n := replacement.Unmarked; n > 0 {
		a.note("%s no longer %s its pool or class but %s not marked. Karpenter checks each node every five minutes.",
			text.Count(n, "node"), text.Verb(n, "matches", "match"), text.Verb(n, "is", "are"))
	}
	if n := replacement.Unsimulated; n > 0 {
		a.note("%s may be blocked too: where the pods would go was not worked out. Ask explain_disruption about one node.", text.Count(n, "node"))
	}
	a.Notes = append(a.Notes, replacement.Notes...)
	if n := replacement.Forced; n > 0 {
		a.note("PDBs and do-not-disrupt do not hold %s with a terminationGracePeriod: the pods are deleted when it runs out.", text.Count(n, "drifted node"))
	}
}

func (a *driftAnswer) write(p *page) {
	rows := make([][]string, len(a.Pools))
	for i, pool := range a.Pools {
		rows[i] = []string{pool.Name, fmt.Sprintf("%d/%d", pool.Drifted, pool.Nodes), pool.Replacement, pool.Detail, pool.Budget}
	}
	p.table([]string{"pool", "drifted", "replacement", "nodes", "budget"}, rows)
}
