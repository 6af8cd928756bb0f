// Package scheduling applies Karpenter's provisioning rules: what a pool may launch, which pool
// takes a pod, and why a pending pod gets no node.
//
// What follows from configuration alone is worked out once and kept in a fleet of launchers, one a
// pool. What changes by the second (readiness, limits, where other pods are) is added for each question.
package scheduling

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// Pod is a template with the volumes of one of its pods, which need not exist.
type Pod struct {
	*state.Template
	Volumes []state.PodVolume
	// Anew says that the pod takes the place of its workload's present ones, which its rules then do not count.
	Anew bool
}

// PodOf describes a pod that exists.
func PodOf(pod *state.Pod) Pod { return Pod{Template: pod.Template, Volumes: pod.Volumes()} }

// demand is a pod's needs in the form that is matched against pools.
type demand struct {
	*state.Needs
	// terms are the node selector with each alternative of the required affinity.
	terms []requirement.Set
	// steps are what Karpenter tries, in order, each against every pool.
	steps []step
	load  load
}

type step struct {
	// required is a term, and wanted adds a preference to it.
	required, wanted requirement.Set
	// lenient is set once PreferNoSchedule taints are tolerated.
	lenient bool
}

func demandOf(v *diagnose.View, needs *state.Needs) *demand {
	type key [32]byte
	ignore := settingsOf(v).ignorePreferences
	return state.Remember(v.Cluster, key(needs.ID()), ignore, func() *demand { return newDemand(needs, ignore) })
}

// newDemand relaxes in Karpenter's order: it gives up required terms before preferences, and never
// goes back, so only the last term is tried without them.
func newDemand(needs *state.Needs, ignorePreferences bool) *demand {
	d := &demand{Needs: needs, load: loadOf(needs)}
	selector := requirement.FromLabels(needs.NodeSelector)
	for _, term := range requiredTerms(needs) {
		d.terms = append(d.terms, selector.And(requirement.FromExpressions(term.MatchExpressions)...))
	}
	if len(d.terms) == 0 {
		d.terms = []requirement.Set{selector}
	}
	var preferences []requirement.Set
	if !ignorePreferences {
		preferences = preferencesOf(needs)
	}
	preferences = append(preferences, nil)
	last := d.terms[len(d.terms)-1]
	for _, term := range d.terms[:len(d.terms)-1] {
		d.steps = append(d.steps, step{required: term, wanted: term.And(preferences[0]...)})
	}
	for _, preference := range preferences {
		d.steps = append(d.steps, step{required: last, wanted: last.And(preference...)})
	}
	d.steps = append(d.steps, step{required: last, wanted: last, lenient: true})
	return d
}

func requiredTerms(needs *state.Needs) []corev1.NodeSelectorTerm {
	if a := needs.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// preferencesOf is heaviest first.
func preferencesOf(needs *state.Needs) (preferences []requirement.Set) {
	if needs.Affinity == nil || needs.Affinity.NodeAffinity == nil {
		return nil
	}
	terms := slices.Clone(needs.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	slices.SortStableFunc(terms, func(a, b corev1.PreferredSchedulingTerm) int { return cmp.Compare(b.Weight, a.Weight) })
	for _, term := range terms {
		preferences = append(preferences, requirement.FromExpressions(term.Preference.MatchExpressions))
	}
	return preferences
}

func (d *demand) toleratesTaint(taint *corev1.Taint, lenient bool) bool {
	if lenient && taint.Effect == corev1.TaintEffectPreferNoSchedule {
		return true
	}
	for i := range d.Tolerations {
		if d.Tolerations[i].ToleratesTaint(klog.Logger{}, taint, true) {
			return true
		}
	}
	return false
}

func (d *demand) tolerates(taints []corev1.Taint, lenient bool) bool {
	for i := range taints {
		if !d.toleratesTaint(&taints[i], lenient) {
			return false
		}
	}
	return true
}

func (d *demand) selects(labels map[string]string) bool {
	return slices.ContainsFunc(d.terms, func(term requirement.Set) bool { return term.MetBy(labels) })
}

// load is what pods take of a machine.
type load struct {
	amounts catalog.Amounts
	devices map[corev1.ResourceName]int64
	ports   []corev1.ContainerPort
}

func loadOf(needs *state.Needs) load {
	l := load{amounts: catalog.AmountsOf(needs.Requests, catalog.Amounts{}), ports: needs.HostPorts}
	l.amounts[catalog.Pods] = 1
	for name, quantity := range needs.Requests {
		if !slices.Contains(catalog.Resources[:], name) && !quantity.IsZero() {
			if l.devices == nil {
				l.devices = map[corev1.ResourceName]int64{}
			}
			l.devices[name] = catalog.Amount(name, quantity)
		}
	}
	return l
}

func (l load) plus(other load) load {
	for r := range l.amounts {
		l.amounts[r] = min(l.amounts[r]+other.amounts[r], catalog.Plenty)
	}
	if len(other.devices) > 0 {
		devices := maps.Clone(other.devices)
		for name, count := range l.devices {
			devices[name] += count
		}
		l.devices = devices
	}
	l.ports = append(slices.Clip(l.ports), other.ports...)
	return l
}

// clash returns a host port that both loads need.
func (l load) clash(other load) (corev1.ContainerPort, bool) {
	return state.PortClash(l.ports, other.ports)
}
