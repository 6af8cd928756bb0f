package scheduling

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

func (l *launcher) daemonsOn(i int) *daemonGroup {
	return &l.daemons[slices.IndexFunc(l.daemons, func(g daemonGroup) bool { return g.types.Has(i) })]
}

// free is how much of a resource a type leaves for pods after its DaemonSets.
func (l *launcher) free(i int, name corev1.ResourceName) int64 {
	daemons := &l.daemonsOn(i).load
	if r := slices.Index(catalog.Resources[:], name); r >= 0 {
		return max(l.sizes[i].Allocatable[r]-daemons.amounts[r], 0)
	}
	if devices := l.devices(i, name); devices != catalog.Unknown {
		return max(devices-daemons.devices[name], 0)
	}
	return catalog.Plenty
}

// names lists the resources of a load, extended ones first.
func (l *load) names() []corev1.ResourceName {
	return append(slices.Sorted(maps.Keys(l.devices)), catalog.Resources[:]...)
}

func (l *load) of(name corev1.ResourceName) int64 {
	if r := slices.Index(catalog.Resources[:], name); r >= 0 {
		return l.amounts[r]
	}
	return l.devices[name]
}

// copies is how many pods of a load fit on a type.
func (l *launcher) copies(i int, pod *load, names []corev1.ResourceName) int {
	most := int64(catalog.Plenty)
	for _, name := range names {
		if needed := pod.of(name); needed > 0 {
			most = min(most, l.free(i, name)/needed)
		}
	}
	return int(most)
}

func spellAmount(name corev1.ResourceName, amount int64) string {
	switch {
	case name == corev1.ResourceCPU:
		return text.Cores(amount)
	case inBytes(name):
		return text.Bytes(amount)
	}
	return strconv.FormatInt(amount, 10)
}

func inBytes(name corev1.ResourceName) bool {
	return name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// shortfall narrows types by one resource after another, and returns the first that none has enough
// of, the type that has most of it, and the resources that had narrowed the choice by then.
func (l *launcher) shortfall(types catalog.Set, pod *load) (short corev1.ResourceName, best int, given []string) {
	for _, name := range pod.names() {
		enough := types.Where(func(i int) bool { return l.free(i, name) >= pod.of(name) })
		if short = name; enough.Empty() {
			break
		}
		if enough != types && pod.devices[name] > 0 {
			given = append(given, text.Value(string(name)))
		}
		types = enough
	}
	best = -1
	for i := range types.All() {
		if best < 0 || l.free(i, short) > l.free(best, short) {
			best = i
		}
	}
	return short, best, given
}

func (l *launcher) describeSize(d *demand, o *obstacle) finding.Finding {
	pool := l.pool
	short, best, given := l.shortfall(*o.types, &d.load)
	daemons, name := l.daemonsOn(best), text.Value(string(short))
	f := finding.Finding{Code: finding.PodTooLarge, Summary: fmt.Sprintf("requests %s %s, ", name, spellAmount(short, d.load.of(short)))}
	f.Add("", "requests", text.Resources(d.Requests))
	switch {
	case l.free(best, short) >= d.load.of(short):
		f.Summary = fmt.Sprintf("fits no machine of NodePool %s beside the DaemonSets, which ask for more than the machines have.", pool.Name)
	case d.load.devices[short] > 0 && l.devices(best, short) == 0:
		f.Summary += fmt.Sprintf("and no machine that NodePool %s may launch for it has any.", pool.Name)
	default:
		among := lo.Ternary(len(given) > 0, " with "+strings.Join(given, " and "), "")
		f.Summary += fmt.Sprintf("and the most that a machine%s of NodePool %s has free is %s (%s).", among, pool.Name, spellAmount(short, l.free(best, short)), l.catalog.Types[best].Name)
	}
	if r := slices.Index(catalog.Resources[:], short); r >= 0 {
		size := &l.sizes[best]
		f.Add(l.catalog.Types[best].Name, string(short), fmt.Sprintf("%s, less %s reserved and %s for %s", spellAmount(short, size.Capacity[r]),
			spellAmount(short, size.Capacity[r]-size.Allocatable[r]), spellAmount(short, daemons.load.amounts[r]), text.Count(len(daemons.daemons), "DaemonSet")))
	}
	f.Add(pool.Ref(), "requirements", l.spellTypeRequirements())
	l.addOrigin(&f)
	f.Fix = l.sizeFix(d, short)
	return f
}

func (l *launcher) sizeFix(d *demand, short corev1.ResourceName) string {
	class := text.Value(l.pool.Template.Class.String())
	switch {
	case short == corev1.ResourceEphemeralStorage:
		return "Give the nodes a larger disk in " + class + ", or lower the request."
	case short == corev1.ResourcePods:
		return "Raise the kubelet's maxPods in " + class + ", or allow larger types."
	case short == corev1.ResourceCPU && d.load.amounts[catalog.CPU] >= 1e9:
		return "Check the request's unit: M is a million, and m a thousandth."
	}
	roomy := l.holding(&l.catalog.All, &d.load, 0)
	roomy.Keep(new(l.catalog.MayMeet(d.terms[0])))
	if ordinary := roomy.Where(l.ordinary); !ordinary.Empty() {
		roomy = ordinary
	}
	switch {
	case !roomy.Empty():
		i, excluding := l.nearestType(&roomy)
		if len(excluding) == 0 {
			return "Lower the requests, or allow more zones and capacity types: " + l.catalog.Types[i].Name + " would hold the pod."
		}
		return fmt.Sprintf("Lower the requests, or allow a type such as %s, which the pool's %s rules out.", l.catalog.Types[i].Name, text.Value(strings.Join(excluding, "; ")))
	case d.load.devices[short] > 0 && !lo.SomeBy(slices.Collect(l.catalog.All.All()), func(i int) bool { return l.devices(i, short) > 0 }):
		return "Karpenter knows of no machine with that resource. If a device plugin or the node's set-up provides it, declare it as capacity in a NodeOverlay."
	}
	return "Lower the requests or widen the pod's selector: no type that it allows in " + l.catalog.Origin() + " would hold it."
}

// nearestType returns the cheapest of the types that break the fewest of the pool's requirements, and those that it breaks.
func (l *launcher) nearestType(among *catalog.Set) (nearest int, excluding []string) {
	meeting := lo.Map(l.declared, func(c requirement.Constraint, _ int) catalog.Set { return l.catalog.MayMeet(requirement.Set{c}) })
	// A pod that names no architecture may still have images for only the pool's.
	architectures, _ := l.catalog.Values(corev1.LabelArchStable, &l.allowed.types)
	alike, prices := l.catalog.MayMeet(requirement.Set{requirement.In(corev1.LabelArchStable, architectures...)}), l.catalog.Prices("", catalog.OnDemand)
	best := math.Inf(1)
	for i := range among.All() {
		const broken = 1e6 // outweighs any price
		score := lo.Ternary(prices[i].Known(), prices[i].Hourly, float64(l.catalog.Types[i].CPUs)) + lo.Ternary(alike.Has(i), 0, broken)
		for c := range meeting {
			score += lo.Ternary(meeting[c].Has(i), 0, broken)
		}
		if score < best {
			nearest, best = i, score
		}
	}
	for c := range meeting {
		if !meeting[c].Has(nearest) {
			excluding = append(excluding, l.spellOwn(l.declared[c].Key))
		}
	}
	return nearest, excluding
}

func (l *launcher) describePort(d *demand, o *obstacle) finding.Finding {
	f := finding.Finding{Code: finding.PodRequirementConflict, Fix: "Give the pod another host port, or keep the DaemonSet off the pool."}
	for i := range o.types.All() {
		for _, daemon := range l.daemonsOn(i).daemons {
			if port, clash := d.load.clash(load{ports: daemon.HostPorts}); clash {
				f.Summary = fmt.Sprintf("needs host port %d, which the DaemonSet %s takes on every node of NodePool %s.", port.HostPort, daemon.WorkloadKey(), l.pool.Name)
				f.Add(daemon.Ref(), "hostPort", strconv.Itoa(int(port.HostPort)))
				return f
			}
		}
	}
	return f
}
