package simulate

import (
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
	// ignored is set when Karpenter would launch nothing for such a pod, once it is pending.
	ignored *Ignored
	Load    Load
	rules   []*rule
	tests   *labelTests
	// noRoomAt is one more than how many nodes had launched when none had the room for such a pod.
	noRoomAt int
	// fitting is Fits, once that was asked.
	fitting Verdict
	*Match
}

type shapeKey struct {
	needs                 *state.Needs
	rules, volumes, local string
	unknown               bool
	fault                 VolumeProblem
	attachments           int
}

// plainKey decides the shape of a pod without volumes. It has no template where no rule can bear on that.
type plainKey struct {
	needs    *state.Needs
	template *state.Template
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
	key := plainKey{needs: pod.Needs}
	if c.mayHaveRules(pod.Template) {
		key.template = pod.Template
	}
	if volumes != noVolumes {
		return c.findShape(key, volumes)
	}
	s := c.plainShapes[key]
	if s == nil {
		s = c.findShape(key, volumes)
		c.plainShapes[key] = s
	}
	return s
}

func (c *Cluster) findShape(of plainKey, volumes *Volumes) *shape {
	ruled, known := c.rules[of.template]
	if !known && of.template != nil {
		ruled = c.rulesOf(of.template)
		c.rules[of.template] = ruled
	}
	key := shapeKey{needs: of.needs, rules: ruled.key, volumes: volumes.signature, unknown: volumes.Unknown, attachments: len(volumes.attachments)}
	if volumes.Fault != nil {
		key.fault = volumes.Fault.Problem
	}
	if volumes.Local != nil {
		key.local = volumes.Local.Volume
	}
	s := c.shapes[key]
	if s == nil {
		s = c.newShape(of.needs, ruled.rules, volumes)
		c.shapes[key] = s
	}
	return s
}

func (c *Cluster) newShape(needs *state.Needs, rules []*rule, volumes *Volumes) *shape {
	m := c.pools.match(c.view, needs, volumes)
	s := &shape{Match: m, relaxation: m.relaxation, Load: m.Load, size: room{needs.CPU, needs.Memory}, usesDRA: m.UsesDRA, volumes: volumes, rules: rules, tests: c.labelTestsOf(m.relaxation, volumes)}
	var known bool
	if s.ignored, known = c.ignored[s.nodeRules]; !known {
		s.ignored = IgnoredSpec(c.view, s.PodData)
		c.ignored[s.nodeRules] = s.ignored
	}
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
