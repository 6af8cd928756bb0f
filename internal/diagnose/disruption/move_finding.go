package disruption

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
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
	outcome simulate.Outcome
	// pool is nil where the cause is a workload's or the controller's.
	pool     *karpenter.Pool
	workload workloadKey
	// gate is the feature gate for spot, and waits a move that pays once other nodes take pods.
	gate, waits bool
}

type moveGroups struct {
	all     []*moveGroup
	byCause map[moveCause]*moveGroup
}

func (m *Move) causes(s *Status) []moveCause {
	var causes []moveCause
	pool := s.Pool
	if m.From.After(s.QuietUntil(pool)) {
		causes = append(causes, moveCause{code: finding.DisruptionPolicy, waits: true, pool: pool})
	}
	if m.SpotGateOff {
		causes = append(causes, moveCause{code: finding.DisruptionSpotToSpot, gate: true})
	}
	cause := moveCause{outcome: m.Outcome, pool: pool}
	switch m.Outcome {
	case simulate.Stranded, simulate.Halted:
		pod := m.Stranded[0].Pod
		cause = moveCause{code: finding.DisruptionPodsCannotMove, outcome: m.Outcome, workload: workloadKey{pod.Namespace, pod.Workload}}
	case simulate.NoSingleMachine, simulate.NoneCheaper, simulate.TooFewForMinValues:
		cause.code = finding.DisruptionNoCheaperNode
	case simulate.TooFewForSpot:
		cause.code = finding.DisruptionSpotToSpot
	case simulate.NotWorthIt:
		cause.code = finding.DisruptionPolicy
	case simulate.OntoUnready:
		cause.code = finding.DisruptionPodsCannotMove
	case simulate.Unknown, simulate.Delete, simulate.Replace, simulate.Unsimulated:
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
	return append(causes, moveCause{code: said, outcome: simulate.Unknown, pool: pool})
}

func (g *moveGroups) add(r *Review, s *Status, move *Move, cost, drift bool) {
	for _, cause := range move.causes(s) {
		if cost {
			s.ForCost.block(codesOf(cause.code), lo.Ternary(cause.waits, move.From, time.Time{}))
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
	case g.gate && !v.Has(release.SpotToSpot):
		f.Summary = "Before release 0.34 Karpenter never replaces a spot node with a cheaper spot node"
		f.Fix = "Upgrade, and turn on the SpotToSpotConsolidation feature gate."
		f.Add("Node/"+s.Name(), "pods that fit on no other node", m.leftover())
	case g.gate:
		f.Summary = "The SpotToSpotConsolidation feature gate is off, so Karpenter never replaces a spot node with a cheaper spot node"
		f.Fix = fmt.Sprintf("Turn the gate on (Helm: settings.featureGates.spotToSpotConsolidation). A single node then needs %d cheaper types.", simulate.SpotTypes)
		if m.Outcome == simulate.NoneCheaper {
			f.Fix += " It would not help " + s.Name() + ", for which none is cheaper."
		}
		f.Add("Node/"+s.Name(), "pods that fit on no other node", m.leftover())
	case g.outcome == simulate.Stranded, g.outcome == simulate.Halted:
		g.describeStranded(v, &f)
	case g.outcome == simulate.OntoUnready:
		f.Subject = m.Unready.Ref()
		f.Summary = fmt.Sprintf("Karpenter would move pods of %s to the node of %s, which is not initialized, and so gives the move up", s.Name(), m.Unready.Name)
		f.Evidence = append(f.Evidence, v.ConditionEvidence(&m.Unready.Object, m.Unready.Progress.Condition))
		f.Fix = "See whether that node is only slow (explain_nodeclaim name=" + m.Unready.Name + "). If not, fix or delete it:"
		f.Suggest(finding.Kubectl("delete", m.Unready.Ref()))
	case g.waits:
		f.Summary = fmt.Sprintf("The nodes with room for the pods of %s are within their consolidateAfter until %s, and take none before then", s.Name(), text.When(m.From, v.Now))
		f.Add("Node/"+s.Name(), "after that", m.String())
		f.Fix = "Wait, or shorten consolidateAfter. A pod that comes to or goes from those nodes starts it again."
	case g.outcome == simulate.Unknown:
		f.Summary = "Karpenter reports that it cannot move the pods of " + s.Name() + ": " + text.Quote(m.verdict.Message) + ". Our simulation does not show why"
		f.Fix = "Check the rules between those pods, such as spread and affinity, which are the usual cause."
		if strings.Contains(m.verdict.Message, "exceed limits") {
			f.Fix = "It names a pool's limits: raise them by the size of a machine."
		} else if strings.Contains(m.verdict.Message, "uninitialized") {
			f.Fix = "It names a node that is not initialized: wait for that one, or fix or delete it."
		}
	default:
		g.describePrice(&f)
		switch g.outcome {
		case simulate.NoSingleMachine:
			m.describeApart(v, &f)
		case simulate.NoneCheaper:
			m.describeSmallest(&f, s)
		default:
		}
	}
	if g.drifted > 0 || g.outcome == simulate.Halted {
		f.Severity = finding.Warning
	}
	if m.verdict != nil && codeOfVerdict(m.verdict) == g.code {
		f.Evidence = append(f.Evidence, v.EventEvidence(m.verdict))
		if !g.unconfirmed && (g.outcome != simulate.Unknown || g.gate) {
			f.Confidence = finding.Confirmed
		}
	}
	return f
}

func (g *moveGroup) describeStranded(v *diagnose.View, f *finding.Finding) {
	failure := g.move.Stranded[0]
	pod := failure.Pod
	f.Subject = pod.Template.Ref()
	f.Summary = fmt.Sprintf("Pods of %s %s fit on no other node, and no pool would launch one for them", pod.Workload.Kind, pod.WorkloadKey())
	if g.outcome == simulate.Halted {
		f.Summary = fmt.Sprintf("Pod %s is on %s, which is being deleted, and fits nowhere else. Until it does, Karpenter replaces and consolidates no node that has pods, in any pool", pod.Key(), pod.Node)
	}
	f.Fix = "Make room for them on other nodes, or let a pool launch one."
	if causes := scheduling.Refusal(v, scheduling.Workload{Template: pod.Template}, failure.Choice, nil); len(causes) > 0 {
		cause := causes[0]
		f.Summary += " (" + string(cause.Code) + "). " + strings.TrimSuffix(cause.Summary, ".")
		f.Evidence, f.Fix, f.Commands, f.Confidence = slices.Clip(cause.Evidence), cause.Fix, cause.Commands, cause.Confidence
	}
}

type workloadKey struct {
	namespace string
	state.Workload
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
	f.Add(node, "machine", fmt.Sprintf("%s %s, %.0f%% requested", s.Claim.InstanceType, s.Claim.CapacityType, 100*s.Fullness))
	if len(m.Left()) > 0 {
		f.Add(node, "pods that fit on no other node", m.leftover())
	}
	if m.Best.Known() && m.Price.Known() {
		f.Add(node, "cheapest type for them", fmt.Sprintf("%s at %s against %s, by %s", m.BestType, perHour(m.Best), perHour(m.Price), m.Price.Origin()))
	}
	switch g.outcome {
	case simulate.TooFewForSpot:
		f.Summary = fmt.Sprintf("Replacing a spot node takes %d cheaper instance types, and for the pods of %s the pools allow %d", simulate.SpotTypes, s.Name(), m.Cheaper)
		f.Fix = "Allow more instance families and sizes in the pool."
	case simulate.TooFewForMinValues:
		f.Summary = fmt.Sprintf("Only %s would be cheaper for the pods of %s, and minValues needs %d", text.Count(m.Cheaper, "instance type"), s.Name(), m.Wanted)
		f.Fix = "Lower minValues, or allow more instance types."
	case simulate.NotWorthIt:
		f.Summary = fmt.Sprintf("NodePool %s has the policy Balanced, and moving the pods of %s saves too little for the disruption (score %.2f, under %.1f)", s.Pool.Name, s.Name(), m.Score, simulate.BalancedScore)
		f.Fix = "Use WhenEmptyOrUnderutilized to take every saving."
	case simulate.NoSingleMachine:
		f.Summary = g.pods() + " fit neither on other nodes nor on one new machine"
		f.Fix = "Nothing is wrong, unless the pool no longer allows machines of this size."
	default:
		f.Summary = g.pods() + " fit neither on other nodes nor on a cheaper machine"
		f.Fix = "Nothing is wrong. Only lower requests or cheaper instance types would save more."
		if m.Apart != nil {
			f.Fix = "Other nodes have room for " + m.Apart.Key() + ", but affinity or spread rules (preferred ones too) keep it off them. Loosen those to pack tighter."
		}
	}
}
