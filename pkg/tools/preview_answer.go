package tools

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/preview"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

type previewAnswer struct {
	answer
	Fleet   *previewedFleets  `json:"fleet,omitempty"`
	Changes []previewedChange `json:"changes,omitempty" page:"10"`
	// Resolves are the findings that the cluster has now, and would not have after the change.
	Resolves []previewedResolution `json:"resolves,omitempty" page:"5"`
	// Replaced are the nodes that would newly drift, or be deleted.
	Replaced []previewedNode `json:"replaced,omitempty" page:"5"`
	// MaybeReplaced are those whose fate the cluster does not show.
	MaybeReplaced  []previewedNode      `json:"maybe_replaced,omitempty" page:"3"`
	AlreadyDrifted []previewedNode      `json:"already_drifted,omitempty" page:"3"`
	Undrifted      []previewedNode      `json:"undrifted,omitempty" page:"3"`
	Rollouts       []previewedRollout   `json:"rollouts,omitempty" page:"5"`
	Moving         []previewedPods      `json:"moving,omitempty" page:"5"`
	Stranded       []previewedPods      `json:"stranded,omitempty" page:"5"`
	Pending        []previewedPods      `json:"pending,omitempty" page:"5"`
	Down           []previewedDowntime  `json:"down,omitempty" page:"5"`
	Scaled         []previewedScale     `json:"scaled,omitempty" page:"5"`
	NowFitting     []previewedPods      `json:"now_fitting,omitempty" page:"5"`
	Placements     []previewedPlacement `json:"placements,omitempty" page:"5"`
	Skipped        []string             `json:"skipped,omitempty" page:"10"`

	outcome *preview.Outcome
}

// previewedChange is one field of an edit, or a whole object for any other action.
type previewedChange struct {
	Object string `json:"object"`
	// Action is create, edit, unchanged or delete.
	Action string `json:"action"`
	Field  string `json:"field,omitempty"`
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`

	step string
}

type previewedResolution struct {
	Code       finding.Code       `json:"code"`
	Subject    string             `json:"subject"`
	Confidence finding.Confidence `json:"confidence"`
}

type previewedNode struct {
	Node      string `json:"node,omitempty"`
	NodeClaim string `json:"nodeclaim"`
	// Cause is a drift code, or "deleted", "lost" or "consolidated".
	Cause string `json:"cause,omitempty"`
}

type previewedRollout struct {
	NodePool string `json:"nodepool"`
	Nodes    int    `json:"nodes"`
	// AtOnce is 0 when the rollout would not start.
	AtOnce int    `json:"at_once"`
	Budget string `json:"budget"`
	// Starts is set when the rollout waits for a window.
	Starts string `json:"starts,omitempty"`
	Takes  string `json:"takes,omitempty"`
	// Stay counts the nodes that are left when it stalls.
	Stay int `json:"stay,omitempty"`
}

type previewedDowntime struct {
	Workload string `json:"workload"`
	Pods     int    `json:"pods"`
	// ComesBack is yes, no or unknown.
	ComesBack string `json:"comes_back"`
}

var verdictWords = map[simulate.Verdict]string{simulate.Yes: "yes", simulate.No: "no", simulate.Maybe: "unknown"}

type previewedScale struct {
	Workload string `json:"workload"`
	From     int    `json:"from"`
	To       int    `json:"to"`
}

type previewedPods struct {
	Workload string `json:"workload"`
	Pods     int    `json:"pods"`
}

type previewedPlacement struct {
	Workload string `json:"workload"`
	NodePool string `json:"nodepool"`
	// Nodes are launched for its pods, most of them of InstanceType. PricePerHour is its share of their price.
	Nodes        int     `json:"nodes,omitempty"`
	InstanceType string  `json:"instance_type,omitempty"`
	PricePerHour float64 `json:"price_per_hour,omitempty"`
	// Cheapest are the first of the FittingTypes that hold one pod.
	Cheapest     []previewedOffering `json:"cheapest,omitempty"`
	FittingTypes int                 `json:"fitting_types"`
	Source       string              `json:"source"`
}

type previewedOffering struct {
	InstanceType string  `json:"instance_type"`
	CapacityType string  `json:"capacity_type"`
	Zone         string  `json:"zone,omitempty"`
	PricePerHour float64 `json:"price_per_hour,omitempty"`
}

func newPreviewAnswer(o *preview.Outcome, now time.Time) *previewAnswer {
	a := &previewAnswer{
		Replaced: previewedNodes(o.Replaced), MaybeReplaced: previewedNodes(o.MaybeReplaced),
		AlreadyDrifted: previewedNodes(o.AlreadyDrifted), Undrifted: previewedNodes(o.Undrifted),
		Moving: previewedWorkloads(o.Moving), Stranded: previewedWorkloads(o.Stranded), NowFitting: previewedWorkloads(o.Freed),
		Placements: lo.Map(o.Placements, previewedPlacementOf), Skipped: o.Skipped, Pending: previewedWorkloads(o.Pending), Fleet: previewedFleetsOf(o.Fleet),
		Down: lo.Map(o.Down, func(d preview.Downtime, _ int) previewedDowntime {
			return previewedDowntime{d.Workload, d.Count, verdictWords[d.Returns]}
		}),
		Resolves: lo.Map(o.Resolves, func(r preview.Resolved, _ int) previewedResolution { return previewedResolution(r) }),
		Scaled:   lo.Map(o.Scaled, func(s preview.Scaled, _ int) previewedScale { return previewedScale(s) }),
	}
	a.Summary, a.Findings, a.Notes, a.outcome = o.Summary, o.Findings, o.Notes, o
	for _, object := range o.Objects {
		if object.Action != preview.Edited {
			a.Changes = append(a.Changes, previewedChange{Object: object.Ref, Action: string(object.Action)})
		}
		for _, c := range object.Changes {
			a.Changes = append(a.Changes, previewedChange{Object: object.Ref, Action: string(object.Action), Field: c.Path, Old: c.Old, New: c.New, step: c.Step()})
		}
	}
	a.Rollouts = previewedRollouts(o.Rollouts, now)
	return a
}

func previewedRollouts(rollouts []preview.Rollout, now time.Time) []previewedRollout {
	return lo.Map(rollouts, func(r preview.Rollout, _ int) previewedRollout {
		rollout := previewedRollout{NodePool: r.Pool, Nodes: r.Nodes, AtOnce: r.AtOnce, Budget: r.Budget, Stay: r.Stay}
		if r.Starts.After(now) {
			rollout.Starts = text.Stamp(r.Starts)
		}
		if r.AtOnce > 0 {
			rollout.Takes = cmp.Or(about(r.Takes), "an unknown time")
		}
		return rollout
	})
}

func writeRollouts(p *page, rollouts []previewedRollout) {
	for _, r := range rollouts {
		pace := "not starting"
		if r.AtOnce > 0 {
			pace = joined(fmt.Sprintf("%d at a time", r.AtOnce), lo.Ternary(r.Starts == "", "", "from "+r.Starts), r.Takes, lo.Ternary(r.Stay == 0, "", fmt.Sprintf("stalling with %d left", r.Stay)))
		}
		p.line("Rollout of %s: %s, %s (%s)", r.NodePool, text.Count(r.Nodes, "node"), pace, r.Budget)
	}
}

func previewedNodes(nodes []preview.Node) []previewedNode {
	return lo.Map(nodes, func(n preview.Node, _ int) previewedNode {
		return previewedNode{Node: n.Claim.NodeName, NodeClaim: n.Claim.Name, Cause: n.Cause}
	})
}

func previewedWorkloads(pods []preview.Pods) []previewedPods {
	return lo.Map(pods, func(p preview.Pods, _ int) previewedPods { return previewedPods{Workload: p.Workload, Pods: p.Count} })
}

func previewedPlacementOf(p preview.Placement, _ int) previewedPlacement {
	const shown = 5
	options, origin := p.Claim.Options(), p.Claim.Template.Catalog.Origin()
	placement := previewedPlacement{
		Workload: p.Workload, NodePool: p.Claim.Pool.Name, Nodes: len(p.Nodes), PricePerHour: hourlyPrice(p.Hourly),
		FittingTypes: len(options), Source: "types from " + origin + "; prices unknown",
		Cheapest: lo.Map(lo.Subset(options, 0, shown), func(o simulate.Option, _ int) previewedOffering {
			return previewedOffering{InstanceType: o.Type, CapacityType: o.CapacityType, Zone: o.Zone, PricePerHour: hourlyPrice(o.Price.Hourly)}
		}),
	}
	if len(p.Nodes) > 0 {
		placement.InstanceType = p.Nodes[0].Option.Type
	}
	if priced, found := lo.Find(options, func(o simulate.Option) bool { return o.Price.Known() }); found {
		placement.Source = "types and prices from " + origin
		if priced.Price.Origin() != origin {
			placement.Source = "types from " + origin + "; prices from " + priced.Price.Origin()
		}
	}
	return placement
}

func (a *previewAnswer) write(p *page) {
	for _, c := range a.Changes {
		if c.Field == "" {
			p.line("%s: %s", text.Value(c.Object), c.Action)
		} else {
			p.line("%s %s: %s", text.Value(c.Object), text.Value(c.Field), text.Value(c.step))
		}
	}
	p.field("Resolves", lo.Map(a.Resolves, func(r previewedResolution, _ int) string {
		return string(r.Code) + " of " + text.Value(r.Subject) + mark(r.Confidence == finding.Likely, " (likely)")
	})...)
	writePreviewedNodes(p, "Replaced", a.Replaced)
	writePreviewedNodes(p, "Maybe replaced", a.MaybeReplaced)
	writePreviewedNodes(p, "Already drifted", a.AlreadyDrifted)
	writePreviewedNodes(p, "No longer drifted", a.Undrifted)
	writeRollouts(p, a.Rollouts)
	writePreviewedPods(p, "Pods that move", a.Moving)
	writePreviewedPods(p, "Pods that get no new node", a.Stranded)
	writePreviewedPods(p, "Pods left pending", a.Pending)
	p.field("No ready replica", lo.Map(a.Down, func(d previewedDowntime, _ int) string {
		return text.Value(d.Workload) + " (comes back: " + d.ComesBack + ")"
	})...)
	p.field("Scaled", lo.Map(a.Scaled, func(s previewedScale, _ int) string {
		return fmt.Sprintf("%s (%d → %d)", text.Value(s.Workload), s.From, s.To)
	})...)
	writePreviewedPods(p, "Pending pods that fit", a.NowFitting)
	a.Fleet.write(p)
	for _, placement := range a.Placements {
		placement.write(p)
	}
	p.field("Skipped, as no pool, class, PDB or workload", lo.Map(a.Skipped, func(ref string, _ int) string { return text.Value(ref) })...)
}

func writePreviewedNodes(p *page, label string, nodes []previewedNode) {
	for _, same := range lo.PartitionBy(nodes, func(n previewedNode) string { return n.Cause }) {
		p.field(strings.TrimSuffix(label+" ("+same[0].Cause+")", " ()"), lo.Map(same, func(n previewedNode, _ int) string {
			return strings.TrimSuffix(n.NodeClaim+" ("+n.Node+")", " ()")
		})...)
	}
}

func writePreviewedPods(p *page, label string, workloads []previewedPods) {
	p.field(label, lo.Map(workloads, func(w previewedPods, _ int) string { return fmt.Sprintf("%s (%d)", text.Value(w.Workload), w.Pods) })...)
}

func (placement previewedPlacement) write(p *page) {
	price := func(hourly float64) string { return lo.Ternary(hourly == 0, "", fmt.Sprintf("$%g/h", hourly)) }
	p.paragraph()
	p.line("%s: %s", text.Value(placement.Workload), joined("NodePool "+placement.NodePool,
		lo.Ternary(placement.Nodes == 0, "", text.Count(placement.Nodes, "new node")), lo.Ternary(placement.Nodes > 1 && placement.InstanceType != "", "mostly ", "")+placement.InstanceType, price(placement.PricePerHour)))
	if placement.FittingTypes == 0 {
		p.line("Which types hold one pod is unknown. Source: %s.", placement.Source)
		return
	}
	offerings := lo.Map(placement.Cheapest, func(o previewedOffering, _ int) string {
		return o.InstanceType + " (" + joined(o.CapacityType, o.Zone, price(o.PricePerHour)) + ")"
	})
	p.line("Cheapest of %s that hold one pod: %s. Source: %s.", text.Count(placement.FittingTypes, "type"), cmp.Or(joined(offerings...), "unknown"), placement.Source)
}
