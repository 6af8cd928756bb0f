// Package scheduling puts the simulator's provisioning into words: what a pool may launch, and why a
// pending pod gets no node.
package scheduling

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/controller"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Workload is whose pods a finding is about.
type Workload struct {
	*state.Template
	// Others counts more workloads whose pods no rule tells from its own.
	Others int
	// Pending names its pods that wait, if there are any yet.
	Pending []string
}

func (w Workload) name() string {
	if w.Others > 0 {
		return fmt.Sprintf("%s, like %s,", w.WorkloadKey(), text.Count(w.Others, "other "+w.Workload.Kind))
	}
	return w.WorkloadKey()
}

// Waiting is pending pods that are alike, and why they have no node. They are of one workload, or of
// many that each make a few, as the jobs of a CI system do.
type Waiting struct {
	Pods []*state.Pod
	// Since is when the oldest was made.
	Since time.Time
	// Findings have the root cause first. There is at least one.
	Findings []finding.Finding

	workload Workload
	// infos are the pods, as the simulator takes them.
	infos  []*simulate.PodInfo
	oldest *state.Pod
	// choice is for the pods that get a node, and refusal for the failing ones. Both are nil if Karpenter does not get as far as pools.
	choice, refusal *simulate.Choice
	failing         int
	nominations     *nominations
	// roomOn is a node that is ready, and has room for one of them.
	roomOn *simulate.ExistingNode
}

// Workloads counts those that the pods belong to.
func (w *Waiting) Workloads() int { return 1 + w.workload.Others }

// Pool is the pool that takes the pods, or comes closest; nil if Karpenter does not get as far as pools.
func (w *Waiting) Pool() *karpenter.Pool {
	if w.choice == nil {
		return nil
	}
	return lead(cmp.Or(w.refusal, w.choice))
}

// Fits reports whether the configuration of [Waiting.Pool] takes the pods.
func (w *Waiting) Fits() bool { return w.choice != nil && w.choice.Fits() }

// OtherPools says in a few lines why no other pool takes the pods. It is empty when one does.
func (w *Waiting) OtherPools() []string {
	if w.Pool() == nil || w.refusal == nil || w.refusal.Claim != nil {
		return nil
	}
	return otherPools(w.refusal)
}

// Explain takes pods that are not bound to a node, in order of name, and explains each group of alike ones.
// The worst come first, and then the largest.
func Explain(v *diagnose.View, pods []*state.Pod) []*Waiting {
	if len(pods) == 0 {
		return nil
	}
	cluster, claims := simulate.NewCluster(v.Reading, simulate.ProvisionWork), &nominator{view: v}
	all := group(cluster, pods)
	var tried []*Waiting
	for _, w := range all {
		choice := cluster.Choose(w.Pods[0])
		if own := w.ownFault(v, choice); own != nil {
			w.Findings = covering(w.Pods, *own)
			continue
		}
		w.choice, w.nominations, tried = choice, claims.nominate(choice, w.Pods), append(tried, w)
		if v.Context.Err() != nil {
			return nil
		}
	}
	raises := provision(v, cluster, tried, len(pods) == v.PendingCount())
	for _, w := range tried {
		if v.Context.Err() != nil {
			return nil
		}
		w.explain(v, raises)
	}
	for _, w := range all {
		w.markCauses(v)
	}
	slices.SortStableFunc(all, func(a, b *Waiting) int {
		return cmp.Or(cmp.Compare(a.Findings[0].Severity.Rank(), b.Findings[0].Severity.Rank()), cmp.Compare(len(b.Pods), len(a.Pods)))
	})
	return all
}

// provision places the groups' pods together with the others that compete with them, and notes which of them fail.
func provision(v *diagnose.View, cluster *simulate.Cluster, groups []*Waiting, everyPod bool) Raises {
	var batch [][]*simulate.PodInfo
	competes := false
	for _, w := range groups {
		if w.choice.Fits() && len(w.nominations.withoutClaim) > 0 {
			competes = competes || w.choice.Competes()
		}
		if w.choice.Fits() {
			batch = append(batch, w.infos)
		}
	}
	if competes && !everyPod {
		batch = append(batch[:0], cluster.Describe(lo.Filter(v.Pending(""), func(pod *state.Pod, _ int) bool { return simulate.Provisionable(pod) && cluster.Fits(pod) })))
	}
	left := cluster.Provision(slices.Concat(batch...))
	var refusals []*simulate.Choice
	for _, w := range groups {
		if w.noteOutcome(cluster); w.refusal != nil {
			refusals = append(refusals, w.refusal)
		}
	}
	return RaisesFor(cluster, left, refusals)
}

func (w *Waiting) noteOutcome(cluster *simulate.Cluster) {
	waiting := len(w.nominations.withoutClaim)
	if waiting == 0 {
		return
	}
	unplaced := 0
	var launched *simulate.NodeClaim
	for _, p := range lo.Ternary(w.choice.Fits(), w.infos, nil) {
		switch n := cluster.NodeOfDescribed(p); {
		case n == nil:
			unplaced++
		case n.From != nil:
			launched = cmp.Or(launched, n.From)
		case n.Initialized():
			w.roomOn = cmp.Or(w.roomOn, n)
		}
	}
	if launched != nil {
		w.choice, w.roomOn = new(*w.choice), nil
		w.choice.Claim = launched
	}
	if !w.choice.Launches() {
		// The scheduler has found no room, whatever we may have, so the cause is that there is no new node.
		w.refusal, w.failing = w.choice, waiting
	} else if unplaced > 0 {
		if after := cluster.Choose(w.Pods[0]); !after.Launches() {
			w.refusal, w.failing = after, min(unplaced, waiting)
		}
	}
}

func (w *Waiting) explain(v *diagnose.View, raises Raises) {
	s := *w.nominations
	failing, others := s.withoutClaim[len(s.withoutClaim)-w.failing:], s.withoutClaim[:len(s.withoutClaim)-w.failing]
	if s.withoutClaim = failing; len(failing) > 0 {
		w.Findings = covering(failing, w.refused(v, w.refusal, &s, raises)...)
	}
	if s.withoutClaim = others; len(others) > 0 {
		w.Findings = append(w.Findings, covering(others, w.withoutClaim(v, &s)...)...)
	}
	if len(s.withClaim) > 0 {
		nominated := covering(s.withClaim, w.withClaim(v, &s)...)
		// A claim that is stuck is the root of whatever else holds pods that could have a node, such as the stall that it causes.
		if w.choice.Claim != nil && nominated[0].Severity != finding.Info {
			w.Findings = append(nominated, w.Findings...)
		} else {
			w.Findings = append(w.Findings, nominated...)
		}
	}
	if len(failing) == 0 && w.choice.Launches() {
		w.checkNewNodes(v)
	}
	w.checkEarlierLaunches(v)
	if pool := w.Pool(); pool != nil {
		w.Findings = append(w.Findings, controller.DownFor(v, pool.Template.Class)...)
	} else {
		w.Findings = append(w.Findings, controller.Down(v)...)
	}
}

// checkNewNodes holds the pods against the nodes that their pool has made. If such a node would not take them, neither
// waiting for the next nor any other fault is the cause.
func (w *Waiting) checkNewNodes(v *diagnose.View) {
	f := w.launchesWithoutLabel(v)
	if f == nil {
		f = w.launchesTooSmall(v)
	}
	if f == nil {
		w.Findings = append(w.Findings, w.sharedDevicesFor(v)...)
		return
	}
	w.Findings = append(covering(w.Pods, *f), lo.Reject(w.Findings, func(other finding.Finding, _ int) bool { return onlyWaits(other) })...)
}

// ownFault is what keeps Karpenter from trying any pool.
func (w *Waiting) ownFault(v *diagnose.View, c *simulate.Choice) *finding.Finding {
	pod, sample := w.workload, w.Pods[0]
	if f := ignoredForStatus(v, pod, w.Pods); f != nil {
		return f
	}
	if c.Ignored != nil {
		return new(ignoredForSpec(v, pod, c.Ignored))
	}
	f, said := volumeFault(v, pod, c.Volumes), sample.Waiting().Message
	if f == nil && c.Volumes.Unknown && strings.Contains(strings.ToLower(said), "persistentvolumeclaim") {
		f = new(aboutPod(pod, finding.PodVolumeUnresolved, true, "has a volume claim that the scheduler cannot use. Karpenter ignores the pod until that is fixed."))
		f.Add(pod.Ref(), "volume claims", text.List(lo.Map(sample.Volumes(), func(volume state.PodVolume, _ int) string { return volume.Claim }), 3))
	}
	if f != nil {
		f.Add(sample.Ref(), "PodScheduled", said)
	}
	return f
}
