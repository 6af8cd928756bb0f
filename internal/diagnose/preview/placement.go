package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/capacity"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// Placement is where a workload's pods would go.
type Placement struct {
	Workload string
	// Claim is what Karpenter would ask for, for one pod.
	Claim *simulate.NodeClaim
	// Nodes are launched for its new pods, the commonest type first.
	Nodes []*simulate.ExistingNode
	// Hourly is its share of their price, and 0 where that is unknown.
	Hourly float64
}

// placing follows a workload that is given through the simulation.
type placing struct {
	*resize
	choice *simulate.Choice
	nodes  []*simulate.ExistingNode
	// shares are its pods' part of what is requested on each of those.
	shares map[*simulate.ExistingNode]float64
	// room counts the new pods that go to nodes that exist, and foreign those of all its pods on nodes that are not Karpenter's.
	room, foreign int
}

func (f *forecast) beginPlacings() (placings []*placing) {
	for _, r := range f.resizes {
		if r.given && !r.probe.Daemon {
			placings = append(placings, &placing{resize: r, choice: f.cluster.Choose(r.probe)})
		}
	}
	return placings
}

func (p *placing) findNodes(cluster *simulate.Cluster) {
	for i, pod := range p.pods() {
		n := cluster.NodeOf(pod)
		switch {
		case n == nil:
			continue
		case n.From != nil:
			p.nodes = append(p.nodes, n)
		case i >= len(p.kept):
			p.room++
		}
		if n.Claim == nil {
			p.foreign++
		}
	}
	byType := lo.PartitionBy(lo.Uniq(p.nodes), func(n *simulate.ExistingNode) string { return n.Option.Type })
	slices.SortStableFunc(byType, func(a, b []*simulate.ExistingNode) int { return len(b) - len(a) })
	p.nodes, p.shares = slices.Concat(byType...), map[*simulate.ExistingNode]float64{}
	for _, n := range p.nodes {
		p.shares[n] = capacity.ShareOf(n, lo.Filter(n.Pods(), func(pod *state.Pod, _ int) bool {
			return pod.Workload == p.probe.Workload && pod.Namespace == p.probe.Namespace
		}))
	}
}

// price is its share of what its new nodes cost by some price; 0 unless all have one.
func (p *placing) price(of func(simulate.Option) catalog.Price) (hourly float64) {
	for _, n := range p.nodes {
		if !of(*n.Option).Known() {
			return 0
		}
		hourly += of(*n.Option).Hourly * p.shares[n]
	}
	return hourly
}

// reportPlacing returns the finding that a workload fits, if it does.
func (f *forecast) reportPlacing(p *placing) (fits []finding.Finding) {
	ref := p.probe.Template.Ref()
	placement := Placement{Workload: p.name, Nodes: p.nodes}
	if p.choice.Launches() && p.choice.Volumes.Fault == nil {
		placement.Claim = p.choice.Claim
	}
	if len(p.nodes) > 0 && (placement.Claim == nil || placement.Claim.Pool != p.nodes[0].From.Pool) {
		placement.Claim = p.nodes[0].From
	}
	placement.Hourly = p.price(func(o simulate.Option) catalog.Price { return o.Price })
	waits := slices.ContainsFunc(f.Pending, func(pods Pods) bool { return pods.Workload == ref })
	switch {
	case placement.Claim != nil:
		if f.Placements = append(f.Placements, placement); !waits {
			fits = f.checkedFit(p, placement)
			f.checkSurge(p)
		}
	case !waits:
		f.reportNoPool(p)
	}
	if waits && p.room > 0 {
		f.note("%s: the present nodes have room for %d of its %s, which need no new node.", text.Value(p.name), p.room, text.Count(len(p.pods()), "pod"))
	}
	return fits
}

// reportNoPool is for a workload that has all the nodes that it needs now, and would get no other.
func (f *forecast) reportNoPool(p *placing) {
	pods := len(p.pods())
	worst := lo.Ternary(pods == 0, finding.Critical, finding.Warning)
	switch {
	case pods > 0 && p.foreign == pods:
		worst = finding.Info
		f.note("%s: nodes that are not Karpenter's take it, so it needs none of Karpenter's.", text.Value(p.name))
	case len(p.added) == 0 && pods > 0:
		// It runs as it is, so the change is not the cause.
		worst = finding.Info
	case pods > 0:
		f.note("%s: the present nodes have room for its %s, which need no new node.", text.Value(p.name), text.Count(pods, "pod"))
	}
	f.unplaced++
	for _, why := range f.whyRefused(&refusal{Pods: Pods{Workload: p.name, Count: 1, sample: p.probe}, choice: p.choice}, nil) {
		if why.Severity.Rank() < worst.Rank() {
			why.Severity = worst
		}
		f.Findings = append(f.Findings, why)
	}
}

// checkSurge is for a Deployment, which starts a new pod before it stops an old one.
func (f *forecast) checkSurge(p *placing) {
	if p.probe.Workload.Kind != "Deployment" || len(p.probe.AntiAffinity()) == 0 || len(p.kept)+len(p.removed) == 0 {
		return
	}
	beside := simulate.NewCluster(f.after.Reading, simulate.ProvisionWork)
	beside.Add([]*state.Pod{p.probe})
	if failed := beside.Solve([]*state.Pod{p.probe}).Errors; len(failed) > 0 && failed[0].Choice != nil && lo.FirstOrEmpty(failed[0].Choice.Stops).Rule != nil {
		f.note("%s: its running pods keep a new one from a node, so a rollout needs maxUnavailable of at least 1.", text.Value(p.name))
	}
}

// confidenceIn is only likely in a pool that rests on a placeholder, or on a class that the cloud has yet to resolve.
func (f *forecast) confidenceIn(claim *simulate.NodeClaim) finding.Confidence {
	class := f.after.ClassOf(claim.Pool)
	doubted := f.doubted[claim.Pool.Ref()] || class != nil && (f.doubted[class.Ref()] || f.unresolved[class.Ref()])
	return lo.Ternary(doubted || claim.Verdict() != simulate.Yes, finding.Likely, finding.Confirmed)
}

// checkedFit is empty where nothing would advertise the devices that the pods ask for.
func (f *forecast) checkedFit(p *placing, placement Placement) []finding.Finding {
	fit, unadvertised := f.describeFit(p, placement), f.unadvertised
	if !f.checkDevices(p.probe.Template, placement.Claim.Pool) {
		fit.Confidence = finding.Likely
	}
	return lo.Ternary(f.unadvertised == unadvertised, []finding.Finding{fit}, nil)
}

func (f *forecast) describeFit(p *placing, placement Placement) finding.Finding {
	template, pods := p.probe.Template, text.Count(len(p.pods()), "pod")
	result := finding.Finding{Code: finding.PreviewFits, Severity: finding.Info, Confidence: f.confidenceIn(placement.Claim), Subject: template.Ref()}
	if len(p.nodes) == 0 {
		result.Summary = fmt.Sprintf("%s (%s) needs no new node now; NodePool %s would launch for more.", text.Value(p.name), pods, placement.Claim.Pool.Name)
	} else {
		result.Summary = fmt.Sprintf("NodePool %s would launch for %s (%s)%s.", placement.Claim.Pool.Name, text.Value(p.name), pods, p.describeLaunch(placement.Hourly))
		if p.room > 0 {
			result.Summary += fmt.Sprintf(" The present nodes have room for %s, and are used first.", text.Count(p.room, "pod"))
		}
	}
	result.Add(text.Value(template.Ref()), "requests a pod", lo.CoalesceOrEmpty(text.Resources(template.Requests), "nothing"))
	if template.CPU == 0 && template.Memory == 0 {
		result.Fix = "Give it CPU and memory requests, or Karpenter sizes nodes as if it needed none."
	}
	if scheduling.DoubtLabel(f.after, &result, placement.Claim, template) {
		result.Severity, result.Confidence = finding.Warning, finding.Likely
	}
	return result
}

func (p *placing) describeLaunch(hourly float64) string {
	first := p.nodes[0].Option
	if first.Type == "" {
		return ""
	}
	same := lo.CountBy(p.nodes, func(n *simulate.ExistingNode) bool { return n.Option.Type == first.Type })
	words := fmt.Sprintf(": about %d × %s", same, strings.TrimSpace(first.Type+" "+first.CapacityType))
	if others := len(p.nodes) - same; others > 0 {
		words += " and " + text.Count(others, "other node")
	}
	part := "in all"
	if lo.Min(lo.Values(p.shares)) < 1 {
		words, part = words+", shared with other workloads", "for its part"
	}
	if hourly > 0 {
		return words + fmt.Sprintf(", $%.3f an hour %s", hourly, part)
	}
	if list := p.price(func(o simulate.Option) catalog.Price { return o.List }); list > 0 {
		return words + fmt.Sprintf(", whose price is unknown ($%.3f an hour %s on demand)", list, part)
	}
	return words
}

// mostFits is how many workloads that fit get a finding each.
const mostFits = 3

func (f *forecast) reportPlacings(placings []*placing) {
	fits := lo.FlatMap(placings, func(p *placing, _ int) []finding.Finding { return f.reportPlacing(p) })
	// One that has advice of its own stays apart.
	plain, others := lo.FilterReject(fits, func(fit finding.Finding, _ int) bool { return fit.Fix == "" })
	if len(plain) <= mostFits {
		f.Findings = append(f.Findings, fits...)
		return
	}
	all := finding.Finding{Code: finding.PreviewFits, Severity: finding.Info, Confidence: finding.Confirmed, Subject: plain[0].Subject}
	all.Summary, all.Evidence = fmt.Sprintf("Every pod of %d workloads would get a node.", len(plain)), plain[0].Evidence
	if slices.ContainsFunc(plain, func(fit finding.Finding) bool { return fit.Confidence != finding.Confirmed || f.doubted[fit.Subject] }) {
		all.Confidence = finding.Likely
	}
	all.Covers(lo.Map(plain, func(fit finding.Finding, _ int) string { return fit.Subject }))
	f.Findings = append(append(f.Findings, all), others...)
}
