package disruption

import (
	"fmt"
	"strings"
	"time"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// moveGroup is the hosts that a simulation keeps for one cause, with the first as its example.
type moveGroup struct {
	moveCause
	tally
	example *Status
	move    *Move
	// unconfirmed is set when Karpenter has not said the same of every host.
	unconfirmed bool
}

type moveCause struct {
	code    finding.Code
	outcome outcome
	// pool is nil where the cause is a workload's or the controller's.
	pool     *karpenter.Pool
	workload workloadKey
	gate     bool
}

type moveGroups struct {
	all     []*moveGroup
	byCause map[moveCause]*moveGroup
}

func (m *Move) causes(pool *karpenter.Pool) []moveCause {
	var causes []moveCause
	if m.spotGateOff {
		causes = append(causes, moveCause{code: finding.DisruptionSpotToSpot, gate: true})
	}
	cause := moveCause{outcome: m.outcome, pool: pool}
	switch m.outcome {
	case stranded:
		cause = moveCause{code: finding.DisruptionPodsCannotMove, outcome: stranded, workload: workloadKey{m.left[0].Namespace, m.left[0].Workload}}
	case noSingleMachine, noneCheaper, tooFewForMinValues:
		cause.code = finding.DisruptionNoCheaperNode
	case tooFewForSpot:
		cause.code = finding.DisruptionSpotToSpot
	case notWorthIt:
		cause.code = finding.DisruptionPolicy
	case unknown, removable, replaceable:
	}
	if cause.code != "" {
		causes = append(causes, cause)
	}
	if m.verdict == nil {
		return causes
	}
	said := codeOfVerdict(m.verdict)
	for _, ours := range causes {
		if ours.code == said {
			return causes
		}
	}
	return append(causes, moveCause{code: said, outcome: unknown, pool: pool})
}

func (g *moveGroups) add(r *Review, s *Status, move *Move, cost, drift bool) {
	for _, cause := range move.causes(s.Pool) {
		if cost {
			s.ForCost.block(codesOf(cause.code), time.Time{})
		}
		if drift {
			s.ForDrift.block(codesOf(cause.code), time.Time{})
		}
		group := g.byCause[cause]
		if group == nil {
			group = &moveGroup{moveCause: cause, example: s, move: move}
		}
		group.unconfirmed = group.unconfirmed || move.verdict == nil || codeOfVerdict(move.verdict) != cause.code
		if r.count(&group.tally, s, cost, drift); len(group.hosts) == 1 && g.byCause[cause] == nil {
			if g.byCause == nil {
				g.byCause = map[moveCause]*moveGroup{}
			}
			g.byCause[cause], g.all = group, append(g.all, group)
		}
	}
}

func (g *moveGroup) describe(v *diagnose.View) finding.Finding {
	m, s := g.move, g.example
	f := finding.Finding{Code: g.code, Severity: finding.Info, Confidence: finding.Likely, Subject: s.Pool.Ref()}
	switch {
	case g.gate:
		f.Summary = "The SpotToSpotConsolidation feature gate is off, so Karpenter never replaces a spot node with a cheaper spot node"
		f.Fix = fmt.Sprintf("Turn the gate on (Helm: settings.featureGates.spotToSpotConsolidation). A single node then needs %d cheaper types.", spotTypes)
		if m.outcome == noneCheaper {
			f.Fix += " It would not help " + s.Name() + ", for which none is cheaper."
		}
		f.Add("Node/"+s.Name(), "pods that fit on no other node", m.leftover())
	case g.outcome == stranded:
		g.describeStranded(v, &f)
	case g.outcome == unknown:
		f.Summary = "Karpenter's own simulation found no way to move the pods of " + s.Name() + ", for a cause that ours does not show"
		f.Fix = "Go by its words. Rules between pods, such as spread and affinity, are the usual cause."
		if strings.Contains(m.verdict.Message, "exceed limits") {
			f.Fix = "It names a pool's limits: raise them by the size of a machine."
		}
	default:
		g.describePrice(&f)
	}
	if g.drifted > 0 {
		f.Severity = finding.Warning
	}
	if m.verdict != nil && codeOfVerdict(m.verdict) == g.code {
		f.Evidence = append(f.Evidence, v.EventEvidence(m.verdict))
		if !g.unconfirmed && (g.outcome != unknown || g.gate) {
			f.Confidence = finding.Confirmed
		}
	}
	return f
}

func (g *moveGroup) describeStranded(v *diagnose.View, f *finding.Finding) {
	pod, pool := g.move.left[0], g.example.Pool
	f.Subject = pod.Template.Ref()
	f.Summary = fmt.Sprintf("Pods of %s %s fit on no other node, and no pool would launch one for them", pod.Workload.Kind, pod.WorkloadKey())
	cause, found := scheduling.Stranded(v, scheduling.PodOf(pod))
	if blocking := nodeclass.Blocking(v, pool); !found && len(blocking) > 0 {
		cause, found = blocking[0], true
	}
	switch resource, outgrown := exceeded(pool), scheduling.OutgrowsLimit(v, pool, g.example.Claim); {
	case found:
		f.Summary += " (" + string(cause.Code) + "). " + strings.TrimSuffix(cause.Summary, ".")
		f.Evidence, f.Fix, f.Commands, f.Confidence = cause.Evidence, cause.Fix, cause.Commands, cause.Confidence
	case resource != "":
		f.Summary += fmt.Sprintf(": NodePool %s is over its %s limit", pool.Name, text.Value(resource))
		f.Add(pool.Ref(), "spec.limits", text.Resources(pool.Limits))
		f.Add(pool.Ref(), "status.resources", text.Resources(pool.Usage))
		f.Confidence, f.Fix = finding.Confirmed, "Raise the limit to the pool's usage or more, so that a replacement can launch."
	case outgrown != "":
		f.Summary += fmt.Sprintf(": even with the node gone, the %s limit of NodePool %s leaves too little for any machine that it allows", text.Value(outgrown), pool.Name)
		f.Add(pool.Ref(), "spec.limits", text.Resources(pool.Limits))
		f.Add(pool.Ref(), "status.resources", text.Resources(pool.Usage))
		f.Fix = "Raise the limit by the size of a machine, or allow smaller ones."
	default:
		f.Summary += ": the pools that suit them are not ready, or at their limits"
		f.Fix = "See list_nodepools."
	}
}

func (g *moveGroup) pods() string {
	if len(g.hosts) == 1 {
		return "The pods of " + g.example.Name()
	}
	return fmt.Sprintf("The pods of each of %d nodes of %s %s", len(g.hosts), g.pool.Type.Kind, g.pool.Name)
}

func (g *moveGroup) describePrice(f *finding.Finding) {
	m, s := g.move, g.example
	node := "Node/" + s.Name()
	f.Add(node, "machine", fmt.Sprintf("%s %s, %.0f%% requested", s.Claim.InstanceType, s.Claim.CapacityType, 100*s.fullness))
	if len(m.left) > 0 {
		f.Add(node, "pods that fit on no other node", m.leftover())
	}
	if m.best.Known() && m.price.Known() {
		f.Add(node, "cheapest type for them", fmt.Sprintf("%s at %s against %s, by %s", m.bestType, perHour(m.best), perHour(m.price), m.price.Origin()))
	}
	switch g.outcome {
	case tooFewForSpot:
		f.Summary = fmt.Sprintf("Replacing a spot node takes %d cheaper instance types, and for the pods of %s the pools allow %d", spotTypes, s.Name(), m.cheaper)
		f.Fix = "Allow more instance families and sizes in the pool."
	case tooFewForMinValues:
		f.Summary = fmt.Sprintf("Only %s would be cheaper for the pods of %s, and minValues needs %d", text.Count(m.cheaper, "instance type"), s.Name(), m.wanted)
		f.Fix = "Lower minValues, or allow more instance types."
	case notWorthIt:
		f.Summary = fmt.Sprintf("NodePool %s has the policy Balanced, and moving the pods of %s saves too little for the disruption (score %.2f, under %.1f)", s.Pool.Name, s.Name(), m.score, balancedScore)
		f.Fix = "Use WhenEmptyOrUnderutilized to take every saving."
	case noSingleMachine:
		f.Summary = g.pods() + " fit neither on other nodes nor on one new machine"
		f.Fix = "Nothing is wrong, unless the pool no longer allows machines of this size."
	default:
		f.Summary = g.pods() + " fit neither on other nodes nor on a cheaper machine"
		f.Fix = "Nothing is wrong. Only lower requests or cheaper instance types would save more."
		if m.apart != nil {
			f.Fix = "Other nodes have room for " + m.apart.Key() + ", but affinity or spread rules (preferred ones too) keep it off them. Loosen those to pack tighter."
		}
	}
}
