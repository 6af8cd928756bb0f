package preview

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/disruption"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

const (
	// usualBoot is for a pool whose own claims do not show how long a node takes.
	usualBoot  = 2 * time.Minute
	usualDrain = time.Minute
	horizon    = 31 * 24 * time.Hour
)

// pace works out the rollout of all of a pool's drifted nodes, of which the proposal is the cause of some, under its budgets as edited.
func (t *trial) pace(p touchedPool, caused, drifted int) {
	if drifted == 0 {
		return
	}
	allowance := disruption.Allow(t.before, p.after, disruption.Drifted)
	if caused == 0 && !t.releases(p, &allowance, drifted) {
		return
	}
	for _, fault := range p.lasting {
		fault.Summary += " No replacement can launch from it until that is mended."
		t.Findings = append(t.Findings, fault)
	}
	rollout := Rollout{Pool: p.after.Name, Nodes: drifted}
	// A percentage of no initialized nodes is none, which says nothing of the budget.
	if allowance.Size == 0 {
		rollout.Budget = "no node is initialized yet"
		t.Rollouts = append(t.Rollouts, rollout)
		return
	}
	if full, found := disruption.NoRoomToReplace(t.before, p.after); found {
		rollout.Budget, full.Summary = "held by limits.nodes", full.Summary+"."
		t.Rollouts, t.Findings = append(t.Rollouts, rollout), append(t.Findings, full)
		return
	}
	stuck := len(allowance.NotReady)
	first := allowance.NextAbove(stuck)
	if first.From.IsZero() {
		rollout.Budget = "held by its budgets"
		t.Findings = append(t.Findings, neverStarts(&allowance, drifted))
	} else {
		rollout.Starts, rollout.AtOnce, rollout.Budget = first.From, min(first.Nodes-stuck, rollout.Nodes), "no budget applies"
		if first.Entry >= 0 {
			rollout.Budget = "budget " + disruption.SpellBudget(p.after.Disruption.Budgets[first.Entry])
		}
		if end := finish(allowance.Steps(horizon), rollout.Nodes, stuck, turnaround(t.before.HostsOf(p.after))); !end.IsZero() {
			rollout.Takes = end.Sub(first.From)
		}
	}
	t.Rollouts = append(t.Rollouts, rollout)
}

// holdRollouts takes back the pace of those that wait for more than a budget.
func (t *trial) holdRollouts() {
	for i := range t.Rollouts {
		rollout := &t.Rollouts[i]
		p, _ := lo.Find(t.pools, func(p touchedPool) bool { return p.after != nil && p.after.Name == rollout.Pool })
		if held := t.whyHeld(&p); held != "" && rollout.AtOnce > 0 {
			*rollout = Rollout{Pool: rollout.Pool, Nodes: rollout.Nodes, Budget: held + "; a node goes only if other nodes or pools take its pods"}
		}
	}
}

func (t *trial) whyHeld(p *touchedPool) string {
	if p.after.Static() {
		return "" // It replaces nodes without a look at their pods.
	}
	if resource := scheduling.PastLimit(t.after, p.after); resource != "" {
		return "the pool is past its " + text.Value(string(resource)) + " limit"
	}
	if p.broken || len(nodeclass.Blocking(t.after, p.after))+len(nodeclass.MissingArchitecture(t.after, p.after)) > 0 {
		return "the pool cannot launch"
	}
	if len(t.Stranded) == 0 {
		return ""
	}
	stranded := lo.SliceToMap(t.Stranded, func(pods Pods) (string, bool) { return pods.Workload, true })
	if lo.EveryBy(t.before.HostsOf(p.after), func(host state.Host) bool {
		return host.Terminating() || slices.ContainsFunc(host.Load.Pods, func(pod *state.Pod) bool { return !pod.Daemon && stranded[pod.Template.Ref()] })
	}) {
		return "each node has a pod that fits no pool"
	}
	return ""
}

// releases reports an edit of the budgets that lets nodes go which have been waiting for one.
func (t *trial) releases(p touchedPool, allowance *disruption.Allowance, waiting int) bool {
	if p.before == nil || allowance.Left() == 0 {
		return false
	}
	old := disruption.Allow(t.before, p.before, disruption.Drifted)
	if old.Nodes > len(old.NotReady) {
		return false
	}
	t.leaving += waiting
	f := finding.Finding{
		Code: finding.PreviewReplacesNodes, Severity: finding.Warning, Confidence: finding.Confirmed, Subject: p.after.Ref(), Count: waiting,
		Summary: fmt.Sprintf("NodePool %s would begin to replace %s that drifted earlier, and that its budgets hold back now.", p.after.Name, text.Count(waiting, "node")),
		Fix:     "See why they drifted with show_drift nodepool=" + p.after.Name + " before you open the budget.",
	}
	f.Add(p.after.Ref(), "allowed for Drifted", old.String()+" → "+allowance.String())
	t.Findings = append(t.Findings, f)
	return true
}

func neverStarts(allowance *disruption.Allowance, nodes int) finding.Finding {
	f := finding.Finding{
		Code: finding.DisruptionBudget, Severity: finding.Warning, Confidence: finding.Confirmed, Subject: allowance.Pool.Ref(), Count: nodes,
		Summary: fmt.Sprintf("The budgets of NodePool %s would keep %s drifted, and let none be replaced.", allowance.Pool.Name, text.Count(nodes, "node")),
		Fix:     "Allow at least one node for Drifted when the rollout should begin.",
	}
	if len(allowance.NotReady) > 0 && allowance.Nodes > 0 {
		f.Fix = "Mend or delete the nodes that are not ready, such as " + allowance.NotReady[0].Name() + ", which use the budget up."
	}
	f.Add(allowance.Pool.Ref(), "allowed for Drifted", allowance.String())
	return f
}

// turnaround is how long one replacement takes: the median boot of the pool's nodes, and a drain.
func turnaround(hosts []state.Host) time.Duration {
	boots := make([]time.Duration, 0, len(hosts))
	for _, host := range hosts {
		if ready := host.Claim.Conditions.Get(karpenter.ConditionInitialized); ready.True() && !host.Claim.Created.IsZero() && ready.Since.After(host.Claim.Created) {
			boots = append(boots, ready.Since.Sub(host.Claim.Created))
		}
	}
	if len(boots) == 0 {
		return usualBoot + usualDrain
	}
	slices.Sort(boots)
	return boots[len(boots)/2] + usualDrain
}

// finish is when the last node is replaced, if each turn takes as many as the limit then allows. It is zero past the horizon.
func finish(steps []disruption.Step, nodes, stuck int, turn time.Duration) time.Time {
	for i, step := range steps {
		width, end := min(step.Nodes-stuck, nodes), steps[0].From.Add(horizon)
		if width <= 0 {
			continue
		}
		if i+1 < len(steps) {
			end = steps[i+1].From
		}
		needed, possible := (nodes+width-1)/width, int((end.Sub(step.From)+turn-1)/turn)
		if needed <= possible {
			return step.From.Add(time.Duration(needed) * turn)
		}
		nodes -= possible * width
	}
	return time.Time{}
}
