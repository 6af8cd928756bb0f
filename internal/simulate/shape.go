package simulate

import (
	"hash/maphash"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// shape is what pods have in common that no rule tells apart, whoever owns them.
type shape struct {
	// size, the relaxation, Load and usesDRA repeat the match's. A large fleet moves thousands of
	// shapes in turn, and a visit to each match costs more than placing its pod.
	size room
	*relaxation
	// progress is that of the last pass that had such a pod, and may since be another shape's.
	progress *progress
	pass     int
	usesDRA  bool
	// volumes are those of one of the pods.
	volumes *Volumes
	*nodeTests
	Load  Load
	rules []*rule
	// noRoomAt is one more than how many nodes had launched when none had the room for such a pod.
	noRoomAt int
	// machine is at most the least that such a pod gets. It is exact once one of them has found no pool.
	machine      room
	machineExact bool
	// fitting is Fits, once that was asked.
	fitting Verdict
	*Match
}

// shapeKey is small, since most pods have no rule and no volume.
type shapeKey struct {
	needs *state.Needs
	// more stands for the rules and the volumes, and is zero without any.
	more uint64
}

// templateRules are the rules that bear on a template's pods.
type templateRules struct {
	rules []*rule
	// key is the same for the same rules.
	key string
}

func (c *Cluster) volumesOf(pod *state.Pod) *Volumes {
	if len(pod.Volumes()) == 0 {
		return noVolumes
	}
	if c.volumes[pod] == nil {
		c.volumes[pod] = VolumesOf(c.view, pod)
		c.work += fitWork
	}
	return c.volumes[pod]
}

// shapeOf looks a pod up by as little as decides its shape. Where each pod has a template of its own, that is the needs alone.
func (c *Cluster) shapeOf(pod *state.Pod, volumes *Volumes) *shape {
	var ruled templateRules
	if c.mayHaveRules(pod.Template) {
		var known bool
		if ruled, known = c.rules[pod.Template]; !known {
			ruled = c.rulesOf(pod.Template)
			c.rules[pod.Template] = ruled
		}
	}
	key := shapeKey{needs: pod.Needs}
	if len(ruled.rules) > 0 || volumes != noVolumes {
		key.more = digestBeyondNeeds(ruled.key, volumes)
	}
	s := c.shapes[key]
	if s == nil {
		s = c.newShape(pod.Needs, ruled.rules, volumes)
		c.shapes[key] = s
	}
	return s
}

func digestBeyondNeeds(rules string, volumes *Volumes) uint64 {
	more := struct {
		rules, volumes, local string
		unknown               bool
		fault                 VolumeProblem
		attachments           int
	}{rules: rules, volumes: volumes.signature, unknown: volumes.Unknown, attachments: len(volumes.attachments)}
	if volumes.Fault != nil {
		more.fault = volumes.Fault.Problem
	}
	if volumes.Local != nil {
		more.local = volumes.Local.Volume
	}
	return lo.Ternary(lo.IsEmpty(more), 0, maphash.Comparable(seed, more))
}

func (c *Cluster) newShape(needs *state.Needs, rules []*rule, volumes *Volumes) *shape {
	m := c.pools.match(c.view, needs, volumes)
	s := c.shapeSpace.new(shape{Match: m, relaxation: m.relaxation, Load: m.Load, size: room{needs.CPU, needs.Memory}, machine: m.Load.room(), usesDRA: m.UsesDRA, volumes: volumes, rules: rules, nodeTests: c.nodeTestsOf(m.PodData, volumes)})
	c.work += 2 * podWork
	return s
}

// Kind is the same for pods that no rule tells apart. It can be compared, within one cluster.
type Kind struct{ *shape }

// KindOf returns a pod's kind.
func (c *Cluster) KindOf(pod *state.Pod) Kind { return Kind{c.shapeOf(pod, c.volumesOf(pod))} }

// Kind returns the pod's.
func (p *PodInfo) Kind() Kind { return Kind{p.shape} }

// tolerates spares the usual node a visit to the match.
func (s *shape) tolerates(taints []corev1.Taint, lenient bool) bool {
	return len(taints) == 0 || s.Tolerates(taints, lenient)
}

// hasRulesThatOpen reports a pod that others, once placed, can make a place for.
func (s *shape) hasRulesThatOpen() bool { return slices.ContainsFunc(s.rules, (*rule).opens) }

func (s *shape) fits() bool {
	if s.fitting == No {
		s.fitting = lo.Ternary(s.ignored == nil && s.Fits(), Yes, Maybe)
	}
	return s.fitting == Yes
}

// Fits reports whether Karpenter looks at a pod's spec, and some pool's configuration takes it.
func (c *Cluster) Fits(pod *state.Pod) bool { return c.KindOf(pod).fits() }
