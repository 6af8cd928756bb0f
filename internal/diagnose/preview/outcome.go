package preview

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/history"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Outcome is what would follow from a proposal.
type Outcome struct {
	Summary string
	// Findings are worst first.
	Findings []finding.Finding
	Notes    []string
	Objects  []Object
	// Skipped are the objects that have no bearing on Karpenter.
	Skipped []string
	// Unvalidated is set when a manifest of a kind without a readable CRD was taken on trust.
	Unvalidated bool

	// Replaced are the nodes that would newly drift, or be deleted. Whether MaybeReplaced would depends
	// on what the cluster does not show. AlreadyDrifted stay drifted, and Undrifted cease to be.
	Replaced, MaybeReplaced, AlreadyDrifted, Undrifted []Node
	// Moving has the pods on the nodes that the proposal drifts or deletes, by workload, most first.
	Moving     []Pods
	Rollouts   []Rollout
	Stranded   []Pods
	Freed      []Pods
	Placements []Placement

	// again are those of AlreadyDrifted that the proposal would drift by itself.
	again       []state.Host
	unvalidated []string
	refused     int
	unplaced    int
	// leaving counts nodes that would go though none can be named, or though they drifted before.
	leaving int
}

// Action is what a proposal does to an object.
type Action string

// The actions.
const (
	Created   Action = "create"
	Edited    Action = "edit"
	Unchanged Action = "unchanged"
	Deleted   Action = "delete"
)

// Object is one that the cluster would accept.
type Object struct {
	Ref     string
	Action  Action
	Changes []history.Change
}

// Node is a node with the code of its drift, or "deleted".
type Node struct {
	state.Host
	Cause string
}

// Pods counts some pods of a workload.
type Pods struct {
	Workload string
	Count    int
}

// Rollout is how a pool would replace its drifted nodes, if no pod holds one.
type Rollout struct {
	Pool  string
	Nodes int
	// AtOnce is how many may go together from Starts on, which is zero for never.
	AtOnce int
	Budget string
	Starts time.Time
	// Takes is a rough time from Starts; 0 if it is over a month.
	Takes time.Duration
}

// Placement is where a workload's pods would go.
type Placement struct {
	scheduling.Placement
	Workload string
	Replicas int
	// Room is how many of the pods the present nodes have room for.
	Room int
}

func (o *Outcome) note(format string, arguments ...any) {
	if note := fmt.Sprintf(format, arguments...); !slices.Contains(o.Notes, note) {
		o.Notes = append(o.Notes, note)
	}
}

// listed spells the first few of some names or fields that the user wrote.
func listed(items []string) string {
	const most = 3
	return text.List(lo.Map(items, func(item string, _ int) string { return text.Value(item) }), most)
}

func total(pods []Pods) int { return lo.SumBy(pods, func(p Pods) int { return p.Count }) }

func (t *trial) conclude() {
	t.Findings = finding.Distinct(t.Findings)
	for i := range t.Findings {
		if t.doubted[t.Findings[i].Subject] && t.Findings[i].Code != finding.PreviewInvalid {
			t.Findings[i].Confidence = finding.Likely
		}
	}
	finding.Sort(t.Findings)
	const mostNotes = 6
	if more := len(t.Notes) - mostNotes; more > 1 {
		t.Notes = append(t.Notes[:mostNotes], fmt.Sprintf("%d more notes: preview fewer objects at a time to see them.", more))
	}
	if t.Unvalidated = len(t.unvalidated) > 0; t.Unvalidated {
		t.note("Not validated, since no CRD could be read for %s; the defaults that we know were applied.", listed(lo.Uniq(t.unvalidated)))
	}
	t.Summary = strings.Join(lo.Compact([]string{t.sayRefused(), t.sayNodes(), t.sayPods(), t.sayPlaced()}), " ")
	if t.Summary == "" {
		t.Summary = "Nothing here bears on Karpenter: give pools, classes, overlays or workloads."
	}
}

func (t *trial) sayRefused() string {
	if t.refused == 0 {
		return ""
	}
	return "The cluster would refuse " + text.Count(t.refused, "object") + "."
}

func (t *trial) sayNodes() string {
	if len(t.edits)+len(t.proposal.Delete) == 0 {
		return ""
	}
	unread := lo.SomeBy(t.edits, func(e edit) bool { return e.role == karpenter.KindNodeClass && !t.before.Read(e.role) })
	if unread || !t.before.Read(karpenter.KindNodePool) || !t.before.Read(karpenter.KindNodeClaim) {
		return "Which nodes would be replaced is unknown, since part of the cluster was not read."
	}
	var parts []string
	add := func(count int, words string) {
		if count > 0 {
			parts = append(parts, text.Count(count, "node")+words)
		}
	}
	moving := ""
	if len(t.Moving) > 0 {
		moving = ", moving " + text.Count(total(t.Moving), "pod")
	}
	if len(t.again) > 0 {
		moving = fmt.Sprintf(" (%d drifted already)%s", len(t.again), moving)
	}
	add(len(t.Replaced)+len(t.again)+t.leaving, " would be "+lo.Ternary(len(t.Rollouts) == 0, "removed", "replaced")+moving)
	add(len(t.MaybeReplaced), " may be replaced, which the cluster does not show")
	switch {
	case len(parts) > 0:
	case len(t.doubted) == 0 && lo.EveryBy(t.Objects, func(o Object) bool { return o.Action == Unchanged }):
		return "No change: the cluster has this already."
	default:
		parts = append(parts, "No node would be replaced"+lo.Ternary(len(t.AlreadyDrifted) > 0, " but those that have drifted already", ""))
	}
	add(len(t.Undrifted), " would no longer be drifted")
	return strings.Join(parts, "; ") + "."
}

func (t *trial) sayPods() string {
	var sentences []string
	if len(t.Stranded) > 0 {
		sentences = append(sentences, text.Count(len(t.Stranded), "running workload")+" would fit no pool.")
	}
	if len(t.Freed) > 0 {
		sentences = append(sentences, text.Count(len(t.Freed), "pending workload")+" would now fit.")
	}
	return strings.Join(sentences, " ")
}

func (t *trial) sayPlaced() string {
	switch placed := len(t.Placements); {
	case t.unplaced > 0:
		return fmt.Sprintf("Karpenter would launch no node for %d of %s.", t.unplaced, text.Count(placed+t.unplaced, "workload"))
	case placed == 1:
		return fmt.Sprintf("%s fits NodePool %s.", text.Value(t.Placements[0].Workload), t.Placements[0].Pool.Name)
	case placed > 1:
		return fmt.Sprintf("All %d workloads fit a pool.", placed)
	case len(t.workloads) > 0:
		return "A DaemonSet gets no nodes of its own, and takes room on the others."
	}
	return ""
}
