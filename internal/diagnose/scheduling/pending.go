package scheduling

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/controller"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Waiting is the pending pods of one workload that are alike, and why they have no node.
type Waiting struct {
	Pods []*state.Pod
	// Since is when the oldest was made.
	Since time.Time
	// Findings have the root cause first. There is at least one.
	Findings []finding.Finding

	choice *choice
}

// Pool is the pool that takes the pods, or comes closest; nil if Karpenter does not get as far as pools.
func (w *Waiting) Pool() *karpenter.Pool {
	if w.choice == nil {
		return nil
	}
	return w.choice.lead()
}

// Fits reports whether the configuration of [Waiting.Pool] takes the pods.
func (w *Waiting) Fits() bool { return w.choice != nil && w.choice.first >= 0 }

// OtherPools says in a few lines why no other pool takes the pods. It is empty when one does.
func (w *Waiting) OtherPools() []string {
	if w.Pool() == nil || w.choice.pool != nil {
		return nil
	}
	return w.choice.others()
}

// likeness is what pending pods with one explanation have in common.
type likeness struct {
	needs     *state.Needs
	namespace string
	workload  state.Workload
	// reason is the scheduler's.
	reason         string
	preempting     bool
	volumes, fault string
}

// Explain groups pods that are not bound to a node, and explains each group. The worst come first, and then the largest.
func Explain(v *diagnose.View, pods []*state.Pod) []*Waiting {
	var (
		all     []*Waiting
		groups  = map[likeness]*Waiting{}
		last    likeness
		current *Waiting
	)
	for _, pod := range pods {
		if pod.Terminating() {
			continue
		}
		if alike := likenessOf(v, pod); current == nil || alike != last {
			if last, current = alike, groups[alike]; current == nil {
				current = &Waiting{Since: pod.Created()}
				groups[alike], all = current, append(all, current)
			}
		}
		if current.Pods = append(current.Pods, pod); pod.Created().Before(current.Since) {
			current.Since = pod.Created()
		}
	}
	seating := &seating{view: v}
	for _, w := range all {
		w.explain(v, seating)
	}
	shareRaises(all)
	slices.SortStableFunc(all, func(a, b *Waiting) int {
		return cmp.Or(cmp.Compare(a.Findings[0].Severity.Rank(), b.Findings[0].Severity.Rank()), cmp.Compare(len(b.Pods), len(a.Pods)))
	})
	return all
}

func likenessOf(v *diagnose.View, pod *state.Pod) likeness {
	waiting, volumes := pod.Waiting(), volumesOf(v, PodOf(pod))
	alike := likeness{needs: pod.Needs, namespace: pod.Namespace, workload: pod.Workload, reason: waiting.Reason, preempting: waiting.NominatedNode != "", volumes: volumes.signature}
	if volumes.fault != nil {
		alike.fault = volumes.fault.cause
	} else if volumes.home != nil {
		alike.fault = volumes.home.volume
	}
	return alike
}

func (w *Waiting) explain(v *diagnose.View, seating *seating) {
	sample := w.Pods[0]
	pod := PodOf(sample)
	volumes := volumesOf(v, pod)
	if own := ownFault(v, sample, volumes); own != nil {
		w.Findings = covering(w.Pods, *own)
		return
	}
	w.choice = choose(v, pod, volumes, true)
	seats := seating.seat(w.choice, w.Pods)
	if len(seats.standing) > 0 {
		w.Findings = covering(seats.standing, w.withoutClaim(v, seats)...)
	}
	if len(seats.seated) > 0 {
		seated := covering(seats.seated, w.withClaim(v, seats)...)
		// A claim that is stuck is the root of whatever else ails pods that could have a node, such as the stall that it causes.
		if w.choice.pool != nil && seated[0].Severity != finding.Info {
			w.Findings = append(seated, w.Findings...)
		} else {
			w.Findings = append(w.Findings, seated...)
		}
	}
	if pool := w.Pool(); pool != nil {
		w.Findings = append(w.Findings, controller.DownFor(v, pool.Template.Class)...)
	} else {
		w.Findings = append(w.Findings, controller.Down(v)...)
	}
}

// ownFault is what keeps Karpenter from trying any pool.
func ownFault(v *diagnose.View, sample *state.Pod, volumes *volumes) *finding.Finding {
	pod, said := PodOf(sample), sample.Waiting().Message
	if f := cmp.Or(ignoredForStatus(v, sample), ignoredForSpec(v, pod)); f != nil {
		return f
	}
	var f finding.Finding
	switch {
	case volumes.fault != nil:
		f = volumes.fault.finding(pod)
	case volumes.home != nil && !declaredByAPool(v, volumes.home.node.Key) && v.Read(karpenter.KindNode):
		f = volumes.home.finding(v, pod)
	case volumes.unknown && strings.Contains(strings.ToLower(said), "persistentvolumeclaim"):
		f = aboutPod(pod, finding.PodVolumeUnresolved, true, "has a volume claim that the scheduler cannot use. Karpenter ignores the pod until that is mended.")
		f.Add(pod.Ref(), "volume claims", text.List(lo.Map(pod.Volumes, func(volume state.PodVolume, _ int) string { return volume.Claim }), 3))
	default:
		return nil
	}
	f.Add(sample.Ref(), "PodScheduled", said)
	return &f
}

// covering counts pods in copies of the findings that do not count something else.
func covering(pods []*state.Pod, findings ...finding.Finding) []finding.Finding {
	findings = slices.Clone(findings)
	names := lo.Map(pods[:min(len(pods), finding.MaxAffected)], func(pod *state.Pod, _ int) string { return pod.Key() })
	for i := range findings {
		if f := &findings[i]; countsPods(f) {
			f.Count, f.Affected = len(pods), names
		}
	}
	return findings
}

func countsPods(f *finding.Finding) bool {
	family, _, _ := strings.Cut(string(f.Code), ".")
	return family == "pod" || family == "nodepool" || family == "nodeclass" || family == "image"
}

// Causes gives one finding for each cause among the groups: their roots first, in the groups' order.
func Causes(groups []*Waiting) []finding.Finding {
	type cause struct {
		code             finding.Code
		subject, summary string
	}
	var all []finding.Finding
	index := make(map[cause]int, len(groups))
	add := func(f *finding.Finding) {
		key := cause{f.Code, f.Subject, f.Summary}
		at, repeated := index[key]
		switch {
		case !repeated:
			index[key], all = len(all), append(all, *f)
			return
		case countsPods(f):
			all[at].Count += f.Count
			if room := finding.MaxAffected - len(all[at].Affected); room > 0 {
				all[at].Affected = slices.Concat(all[at].Affected, f.Affected[:min(len(f.Affected), room)])
			}
		}
		if f.Confidence == finding.Confirmed {
			all[at].Confidence = finding.Confirmed
		}
	}
	for _, w := range groups {
		add(&w.Findings[0])
	}
	for _, w := range groups {
		for i := range w.Findings[1:] {
			add(&w.Findings[i+1])
		}
	}
	if len(groups) > 1 {
		finding.Sort(all)
	}
	return all
}

// Findings explains every pending pod, and every pool that can launch nothing. It leaves out that a
// pool has no offering where a failed launch says why: Karpenter avoids the offerings that failed.
func Findings(v *diagnose.View) []finding.Finding {
	groups := Explain(v, v.Pending(""))
	for _, w := range groups {
		if w.Findings[0].Code.Family() == "launch" {
			w.Findings = lo.Reject(w.Findings, func(f finding.Finding, _ int) bool { return f.Code == finding.PodNoOffering })
		}
	}
	findings := Causes(groups)
	for _, pool := range v.Pools() {
		for _, own := range PoolFindings(v, pool) {
			if own.Code == finding.NodePoolNoInstanceTypes && launcherOf(v, pool).barren == nil && len(troubleOf(v, pool).failures) > 0 {
				continue
			}
			if !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Code == own.Code && f.Subject == own.Subject }) {
				findings = append(findings, own)
			}
		}
	}
	return findings
}
