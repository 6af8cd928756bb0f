package scheduling

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// obstacle is one thing in a pool's configuration that keeps a pod off it.
type obstacle struct {
	kind obstacleKind
	// certain is unset where the catalog or a setting that we cannot see could overturn it.
	certain bool
	// wanted is the constraint that is not met, and byVolume says that it is a volume's.
	wanted   requirement.Constraint
	byVolume bool
	// offered is the pool's side of a conflict; values are those that its machines can have.
	offered requirement.Constraint
	values  []string
	taint   corev1.Taint
	// types are those that were left when the obstacle was met.
	types *catalog.Set
}

// orElse ends a fix that changes the pool or its class with what else could change.
func (o *obstacle) orElse() string {
	return lo.Ternary(o.byVolume, ": a volume cannot leave its zone.", ", or change the pod.")
}

type obstacleKind int

const (
	labelUndefined obstacleKind = iota
	labelConflict
	taintNotTolerated
	valueNotOffered
	poolTerminating
	poolBarren
	portTaken
	tooLarge
	minValuesUnmet
	poolStatic
	termSkipped
)

// miss is how a pool fails a pod.
type miss struct {
	*launcher
	obstacles []obstacle
	// distance is lower the smaller the change that would make the pod fit.
	distance int
	// whole is set once the machines have been judged too.
	whole bool
}

func (m *miss) certain() bool {
	return slices.ContainsFunc(m.obstacles, func(o obstacle) bool { return o.certain })
}

// Distances. Someone who names a pool's label, or tolerates its taint, means that pool, and would
// sooner mend it than move to another.
const (
	distanceOtherPool = 100
	distanceNoDevice  = 25
	distanceTaint     = 15
	distanceUnusable  = 14
	distanceLabel     = 12
	distanceSize      = 10
	// One patch adds all the tolerations.
	distanceNextTaint = 1
	distanceIntended  = -4
)

func (m *miss) add(distance int, o obstacle) {
	m.distance += distance
	m.obstacles = append(m.obstacles, o)
}

// judgeLabels finds the obstacles that need no catalog, and returns the constraints that are none.
func (l *launcher) judgeLabels(d *demand, term, place requirement.Set) (m miss, met requirement.Set) {
	m.launcher = l
	for _, c := range term {
		met = m.judgeLabel(met, c, false)
	}
	for _, c := range place {
		met = m.judgeLabel(met, c, true)
	}
	distance := distanceTaint
	for _, taint := range l.pool.Template.Taints {
		switch {
		case !d.toleratesTaint(&taint, true):
			m.add(distance, obstacle{kind: taintNotTolerated, taint: taint, certain: true})
			distance = distanceNextTaint
		case slices.ContainsFunc(d.Tolerations, func(t corev1.Toleration) bool { return t.Key == taint.Key }):
			m.distance += distanceIntended
		}
	}
	switch {
	case l.pool.Terminating():
		m.add(distanceUnusable, obstacle{kind: poolTerminating, certain: true})
	case l.pool.Static():
		m.add(distanceUnusable, obstacle{kind: poolStatic, certain: true})
	}
	return m, met
}

func (m *miss) judgeLabel(met requirement.Set, c requirement.Constraint, byVolume bool) requirement.Set {
	offered, defined := m.requirements.Get(c.Key), m.requirements.Has(c.Key)
	namesPool := c.Key == m.pool.Label() || !m.wellKnown(c.Key)
	switch {
	case !defined && namesPool && !c.AllowsAbsent():
		m.add(distanceOtherPool+1, obstacle{kind: labelUndefined, wanted: c, byVolume: byVolume, certain: !m.mayBeWellKnown(c.Key)})
	case defined && !offered.Agrees(c):
		distance := distanceLabel
		if namesPool {
			distance = distanceOtherPool
		}
		m.add(distance, obstacle{kind: labelConflict, wanted: c, offered: offered, byVolume: byVolume, certain: true})
	default:
		if !c.AllowsAbsent() && c.Key != corev1.LabelOSStable && !byVolume && m.isMadeFor(c, offered) {
			m.distance += distanceIntended
		}
		return met.And(c)
	}
	return met
}

// isMadeFor reports that a constraint which the pool meets singles it out: the pool has that one value,
// or is tainted and has only the families or the rarer architecture that are named, or has the accelerators that are asked for.
func (l *launcher) isMadeFor(c, offered requirement.Constraint) bool {
	if values, finite := offered.Values(); finite && len(values) == 1 {
		return true
	}
	if len(l.pool.Template.Taints) == 0 || !l.catalog.Describes(c.Key) {
		return false
	}
	meet, _ := l.catalog.Matching(c)
	if !meet.Meets(&l.allowed.types) {
		return false
	}
	others := l.allowed.types
	others.Drop(&meet)
	_, listed := c.Values()
	named := c.Key == corev1.LabelInstanceTypeStable || strings.HasSuffix(c.Key, "/instance-family") || c.Key == corev1.LabelArchStable && !c.Allows("amd64")
	if listed && named && others.Empty() {
		return true
	}
	for i := range meet.All() {
		if !l.catalog.Accelerated(i) {
			return false
		}
	}
	return true
}

// mayBeWellKnown reports whether a label could be one of the provider's that we do not know of.
func (l *launcher) mayBeWellKnown(key string) bool {
	p := l.catalog.Provider
	domain, _, qualified := strings.Cut(key, "/")
	return qualified && !p.LabelsComplete && !slices.Contains(p.ForeignLabels, key) && (p.Cloud == "" || strings.Contains(domain, string(p.Cloud)))
}

// judgeMachines adds what would still be in the way once the labels and taints were mended.
func (m *miss) judgeMachines(d *demand, met, term requirement.Set) {
	if m.barren != nil {
		m.add(distanceUnusable, obstacle{kind: poolBarren, certain: m.barren.certain})
		return
	}
	s := m.allowed
	for _, c := range met {
		next := s
		if m.narrow(&next, m.requirements.Get(c.Key).And(c)) {
			s = next
			continue
		}
		o := m.notOffered(&s, c, m.declared.And(met...))
		o.byVolume = !term.Has(c.Key)
		m.add(distanceLabel, *o)
	}
	if !s.open {
		m.judgeRoom(d, new(s.types), m.catalog.Lists(m.declared.And(met...)))
	}
}

func (m *miss) judgeRoom(d *demand, types *catalog.Set, listed bool) {
	generous := func() *catalog.Set { return new(m.holding(types, &d.load, memoryDoubt)) }
	if roomy := m.holding(types, &d.load, 0); !roomy.Empty() {
		if few := m.tooFew(&roomy); few != nil {
			few.certain = few.certain && m.tooFew(generous()) != nil
			m.add(distanceSize, *few)
		}
		return
	}
	if len(d.load.ports) > 0 {
		if anyPort := m.holding(types, &load{amounts: d.load.amounts, devices: d.load.devices}, 0); !anyPort.Empty() {
			m.add(distanceLabel, obstacle{kind: portTaken, types: &anyPort, certain: listed || len(m.daemons) == 1})
			return
		}
	}
	distance := distanceSize
	if len(d.load.devices) > 0 && new(types.Where(func(i int) bool { return m.hasDevices(i, d.load.devices, true) })).Empty() {
		distance = distanceNoDevice
	}
	certain := (listed && m.class != nil || m.capsCPUBelow(d.load.amounts[catalog.CPU])) && generous().Empty()
	m.add(distance, obstacle{kind: tooLarge, types: types, certain: certain})
}

// capsCPUBelow reports whether the pool's own bound on CPUs rules out a request, whatever types exist.
func (l *launcher) capsCPUBelow(milli int64) bool {
	return slices.ContainsFunc([]string{"/instance-cpu", "/sku-cpu"}, func(name string) bool {
		key := l.catalog.Provider.Group + name
		enough := requirement.Of(karpenter.Requirement{Key: key, Operator: requirement.OpGte, Values: []string{text.Cores((milli + 999) / 1000 * 1000)}})
		return l.declared.Has(key) && !l.declared.Get(key).Overlaps(enough)
	})
}

// notOffered describes a constraint that none of a selection's machines meets.
func (l *launcher) notOffered(s *selection, c requirement.Constraint, all requirement.Set) *obstacle {
	o := &obstacle{kind: valueNotOffered, wanted: c, certain: !l.catalog.Describes(c.Key) || l.catalog.Lists(all)}
	if l.ofMarket(c.Key) {
		o.values, _ = valuesIn(s.markets, c.Key)
	} else {
		o.values, _ = l.valuesOf(c.Key, &s.types)
	}
	return o
}

// excluding finds the requirement of a pool to blame when no machine meets them all: one that none
// meets by itself, or else the one that rules out the last.
func (l *launcher) excluding(requirements requirement.Set) *obstacle {
	for _, together := range []bool{false, true} {
		s := l.everything()
		for _, c := range requirements {
			next := s
			if !l.narrow(&next, c) {
				return l.notOffered(&s, c, requirements)
			}
			if together {
				s = next
			}
		}
	}
	return nil
}

// judge returns how a pool fails a pod, by the alternative that comes closest. Unless it is to be
// thorough, it stops at the labels and taints where those rule the pool out for certain.
func (l *launcher) judge(d *demand, places []requirement.Set, thorough bool) miss {
	var best miss
	certain := true
	for _, term := range d.terms {
		for _, place := range places {
			m, met := l.judgeLabels(d, term, place)
			if m.whole = thorough || !m.certain(); m.whole {
				m.judgeMachines(d, met, term)
			}
			if len(m.obstacles) == 0 {
				m.add(1, obstacle{kind: termSkipped})
			}
			certain = certain && m.certain()
			if best.launcher == nil || m.distance < best.distance {
				best = m
			}
		}
	}
	// What marks the pod as meant for another pool is the cause, and the rest follows from it.
	slices.SortStableFunc(best.obstacles, func(a, b obstacle) int { return cmp.Compare(a.kind, b.kind) })
	for i := range best.obstacles {
		best.obstacles[i].certain = best.obstacles[i].certain && certain
	}
	return best
}
