package simulate

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Reason is why Karpenter would take a node, as a budget spells it.
type Reason string

// The reasons.
const (
	Empty         Reason = "Empty"
	Underutilized Reason = "Underutilized"
	Drifted       Reason = "Drifted"
	// Unhealthy is that of a repair, in the releases where that obeys budgets.
	Unhealthy Reason = "Unhealthy"
)

// Reasons lists those that every release has.
var Reasons = []Reason{Empty, Underutilized, Drifted}

// Applies reports whether a budget counts for a reason.
func Applies(budget karpenter.Budget, reason Reason) bool {
	return budget.Reasons == nil || slices.Contains(budget.Reasons, string(reason))
}

// Unlimited is the limit while no budget applies.
const Unlimited = math.MaxInt32

// BudgetLimit is how many nodes a pool's budgets let be disrupted at once.
type BudgetLimit struct {
	Nodes int
	// Entry is the index of the budget that decides, or -1.
	Entry int
	// Err says why that budget cannot be read. One such budget stops all disruption, whatever reasons it names.
	Err error
}

// entry is a budget, read once and scaled to a pool's size.
type entry struct {
	Schedule
	nodes                 int
	counts                bool
	badSchedule, badNodes error
}

type entries []entry

func entriesOf(budgets []karpenter.Budget, reason Reason, size int) entries {
	all := make(entries, len(budgets))
	for i, budget := range budgets {
		e := &all[i]
		e.counts = Applies(budget, reason)
		e.Schedule, e.badSchedule = ScheduleOf(budget)
		amount := intstr.FromString(budget.Nodes)
		if !strings.HasSuffix(budget.Nodes, "%") {
			if count, err := strconv.Atoi(budget.Nodes); err == nil {
				amount = intstr.FromInt32(int32(count))
			}
		}
		var err error
		if e.nodes, err = intstr.GetScaledValueFromIntOrPercent(&amount, size, true); err != nil {
			e.badNodes = errors.New("its nodes is neither a count nor a percentage")
		}
	}
	return all
}

func (all entries) at(moment time.Time) BudgetLimit {
	limit := BudgetLimit{Nodes: Unlimited, Entry: -1}
	for i, e := range all {
		switch {
		case e.badSchedule != nil:
			return BudgetLimit{Entry: i, Err: e.badSchedule}
		case !e.Active(moment):
		case e.badNodes != nil:
			return BudgetLimit{Entry: i, Err: e.badNodes}
		// Of two that allow as many, the one that always applies is the cause.
		case e.counts && (e.nodes < limit.Nodes || e.nodes == limit.Nodes && e.starts == nil):
			limit = BudgetLimit{Nodes: e.nodes, Entry: i}
		}
	}
	return limit
}

// LimitAt applies budgets to a pool of a size at a moment.
func LimitAt(budgets []karpenter.Budget, reason Reason, size int, at time.Time) BudgetLimit {
	return entriesOf(budgets, reason, size).at(at)
}

// Unbroken reports whether a budget applies without a gap for the next eight days.
func Unbroken(budget karpenter.Budget, now time.Time) bool {
	schedule, err := ScheduleOf(budget)
	end := now.AddDate(0, 0, 8)
	return err == nil && schedule.Active(now) && !schedule.nextChange(now, end).Before(end)
}

// Step is a limit and the moment from which it holds.
type Step struct {
	From time.Time
	BudgetLimit
}

// walk visits the limit at a moment and at each later change of it, until visit returns false.
func (all entries) walk(from, to time.Time, visit func(Step) bool) {
	changes, last := make([]time.Time, len(all)), math.MinInt
	for i, e := range all {
		if !all.canDecide(e) {
			changes[i] = to
		}
	}
	for at, turn := from, 0; at.Before(to) && turn < maxStarts; turn++ {
		if limit := all.at(at); limit.Nodes != last {
			if last = limit.Nodes; !visit(Step{at, limit}) {
				return
			}
		}
		next := to
		for i, e := range all {
			if !changes[i].After(at) {
				changes[i] = e.nextChange(at, to)
			}
			next = Earliest(next, changes[i])
		}
		at = next
	}
}

// canDecide reports whether an entry's windows ever change the limit.
func (all entries) canDecide(e entry) bool {
	return !slices.ContainsFunc(all, func(other entry) bool {
		return other.badSchedule != nil || e.badNodes == nil && other.starts == nil && other.counts && other.nodes <= e.nodes
	}) && (e.counts || e.badNodes != nil)
}

// Allowance is a pool's budget for one reason, now.
type Allowance struct {
	Pool   *karpenter.Pool
	Reason Reason
	BudgetLimit
	// Size counts the initialized nodes, of which percentages are taken.
	Size int
	// Leaving and NotReady use the limit up, whatever took them out.
	Leaving, NotReady []state.StateNode

	entries entries
	now     time.Time
}

// Allow works out a pool's allowance.
func Allow(v *view.Reading, pool *karpenter.Pool, reason Reason) Allowance {
	type key struct{ pool *karpenter.Pool }
	allowance := view.Once(v, key{pool}, func() Allowance { return countUse(v, pool) })
	if allowance.Reason = reason; reason == Unhealthy {
		allowance.NotReady = nil // or they would keep their own repair from beginning
	}
	if v.Has(release.Budgets) {
		allowance.entries = entriesOf(pool.Disruption.Budgets, reason, allowance.Size)
	}
	for i, e := range allowance.entries {
		if e.starts != nil {
			type written string
			allowance.entries[i].starts = view.Once(v, written(pool.Disruption.Budgets[i].Schedule), func() knownStarts { return knownStarts{e.starts, map[int64]time.Time{}} })
		}
	}
	allowance.BudgetLimit = allowance.entries.at(v.Now)
	return allowance
}

func countUse(v *view.Reading, pool *karpenter.Pool) Allowance {
	s, nodesRead := surveyOf(v, state.LabelOf(pool)), v.Read(karpenter.KindNode)
	allowance := Allowance{Pool: pool, Size: len(s.candidates) - len(s.unsettled), now: v.Now}
	for _, p := range s.unsettled {
		if !p.Initialized(nodesRead) || p.instanceTerminating {
			continue
		}
		allowance.Size++
		switch {
		case p.Leaving:
			allowance.Leaving = append(allowance.Leaving, p.StateNode)
		case p.notReady:
			allowance.NotReady = append(allowance.NotReady, p.StateNode)
		}
	}
	return allowance
}

// Used is how much of the limit is taken.
func (a *Allowance) Used() int { return len(a.Leaving) + len(a.NotReady) }

// Left is how many more nodes may be disrupted now, or [Unlimited].
func (a *Allowance) Left() int {
	if a.Nodes == Unlimited {
		return Unlimited
	}
	return max(a.Nodes-a.Used(), 0)
}

// Steps returns the limit now and each change of it within a span, if the pool keeps its size.
func (a *Allowance) Steps(span time.Duration) []Step {
	var steps []Step
	a.Walk(span, func(step Step) bool { steps = append(steps, step); return true })
	return steps
}

// NextChange is when a window next changes the limit. From is zero if none does within a year.
func (a *Allowance) NextChange() Step {
	return a.firstStep(a.now, func(step Step) bool { return step.Nodes != a.Nodes })
}

// NextAbove is when the limit is next more than a number: now, if it is already. From is zero if it is not within a year.
func (a *Allowance) NextAbove(nodes int) Step { return a.Above(nodes, a.now) }

// Above is [Allowance.NextAbove] from a later moment.
func (a *Allowance) Above(nodes int, from time.Time) Step {
	for _, e := range a.entries {
		if e.starts == nil && e.counts && e.nodes <= nodes {
			return Step{}
		}
	}
	return a.firstStep(from, func(step Step) bool { return step.Nodes > nodes })
}

func (a *Allowance) firstStep(from time.Time, wanted func(Step) bool) (found Step) {
	a.entries.walk(from, from.AddDate(1, 0, 1), func(step Step) bool {
		if wanted(step) {
			found = step
		}
		return found.From.IsZero()
	})
	return found
}

// EverLimits reports whether, at some time in the year from a moment, budgets give a pool of a size a limit that is wanted.
func EverLimits(budgets []karpenter.Budget, reason Reason, size int, from time.Time, wanted func(nodes int) bool) bool {
	allowance := Allowance{entries: entriesOf(budgets, reason, size)}
	return !allowance.firstStep(from, func(step Step) bool { return wanted(step.Nodes) }).From.IsZero()
}

// Walk visits the limit now and at each change of it within a span, until visit returns false.
func (a *Allowance) Walk(span time.Duration, visit func(Step) bool) {
	a.entries.walk(a.now, a.now.Add(span), visit)
}

// Scheduled reports whether one of the budgets has a schedule, and whether that ever fires.
func (a *Allowance) Scheduled(entry int) (scheduled, fires bool) {
	starts := a.entries[entry].starts
	return starts != nil, starts != nil && !starts.Next(a.now).IsZero()
}

// Binding returns the budget that decides, with the others that always apply and would keep the limit where it is.
func (a *Allowance) Binding() (places []int) {
	for i, e := range a.entries {
		if i == a.Entry || e.counts && e.starts == nil && e.nodes <= max(a.Nodes, a.Used()) {
			places = append(places, i)
		}
	}
	return places
}

// DrainPatience is how long a rollout or a drain may take before it counts as stuck.
const DrainPatience = 10 * time.Minute

// LastingUse counts the nodes that use the limit up and are not about to give it back.
func (a *Allowance) LastingUse() int {
	return len(a.NotReady) + lo.CountBy(a.Leaving, func(host state.StateNode) bool { return drainIsStuck(host, a.now) })
}

func drainIsStuck(host state.StateNode, now time.Time) bool {
	return host.Claim != nil && host.Claim.Terminating() && now.Sub(host.Claim.Deleted) > DrainPatience
}
