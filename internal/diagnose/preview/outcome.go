package preview

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/history"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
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
	Moving   []Pods
	Rollouts []Rollout
	// Stranded run now, and would get no new node. Pending would wait for their first, and Freed wait now and would get one.
	Stranded, Pending, Freed []Pods
	Down                     []Downtime
	Placements               []Placement
	Scaled                   []Scaled
	Resolves                 []Resolved
	// Fleet is nil when the change cannot affect placement, or when pods or nodes were not read.
	Fleet *Fleets

	// again are those of AlreadyDrifted that the proposal would drift by itself.
	again       []state.StateNode
	origins     origins
	unvalidated []string
	refused     int
	// unplaced counts the workloads that no pool would launch for, though none of their pods waits.
	unplaced int
	// unadvertised counts those that would get a machine whose accelerators nothing advertises.
	unadvertised int
	// firstCause is why the first of the pending workloads gets no node.
	firstCause string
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

// Node is a node with the code of its drift, or "deleted", "lost" or "consolidated".
type Node struct {
	state.StateNode
	Cause string
}

// Pods counts some pods of a workload.
type Pods struct {
	Workload string
	Count    int

	sample *state.Pod
}

// Rollout is how a pool would replace its drifted nodes.
type Rollout struct {
	Pool  string
	Nodes int
	// AtOnce is how many may go together from Starts on, which is zero for never.
	AtOnce int
	Budget string
	Starts time.Time
	// Takes is a rough time from Starts; 0 if it is unknown. Stay counts the nodes that are left after it.
	Takes time.Duration
	Stay  int

	label state.PoolLabel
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

func (t *trial) conclude() {
	t.Findings = finding.Distinct(t.Findings)
	for i := range t.Findings {
		if t.doubted[t.Findings[i].Subject] && t.Findings[i].Code != finding.PreviewInvalid {
			t.Findings[i].Confidence = finding.Likely
		}
	}
	finding.Sort(t.Findings)
	t.settleResolves()
	const mostNotes = 6
	if more := len(t.Notes) - mostNotes; more > 1 {
		t.Notes = append(t.Notes[:mostNotes], fmt.Sprintf("%d more notes: preview fewer objects at a time to see them.", more))
	}
	if t.Unvalidated = len(t.unvalidated) > 0; t.Unvalidated {
		t.note("Not validated, since no CRD could be read for %s; the defaults that we know were applied.", listed(lo.Uniq(t.unvalidated)))
	}
	t.Summary = strings.Join(lo.Compact([]string{t.sayRefused(), t.sayNodes(), t.sayPods(), t.sayPlaced(), t.sayFleet()}), " ")
	if t.Summary == "" {
		t.Summary = t.sayNothing()
	}
}
