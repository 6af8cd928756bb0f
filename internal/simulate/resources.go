package simulate

import (
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// Load is what pods take of a machine.
type Load struct {
	Amounts catalog.Amounts
	Devices map[corev1.ResourceName]int64
	Ports   []corev1.ContainerPort
}

func loadOf(needs *state.Needs) Load {
	l := Load{Amounts: catalog.AmountsOf(needs.Requests, catalog.Amounts{}), Devices: devicesIn(needs.Requests), Ports: needs.HostPorts}
	l.Amounts[catalog.Pods] = 1
	return l
}

func devicesIn(resources corev1.ResourceList) (devices map[corev1.ResourceName]int64) {
	for name, quantity := range resources {
		if !slices.Contains(catalog.Resources[:], name) && !quantity.IsZero() {
			if devices == nil {
				devices = map[corev1.ResourceName]int64{}
			}
			devices[name] = catalog.Amount(name, quantity)
		}
	}
	return devices
}

func (l Load) plus(other *Load) Load {
	for r := range l.Amounts {
		l.Amounts[r] = min(l.Amounts[r]+other.Amounts[r], catalog.Plenty)
	}
	if len(other.Devices) > 0 {
		devices := maps.Clone(other.Devices)
		for name, count := range l.Devices {
			devices[name] += count
		}
		l.Devices = devices
	}
	if len(other.Ports) > 0 {
		l.Ports = append(slices.Clip(l.Ports), other.Ports...)
	}
	return l
}

// Names lists the resources of a load, extended ones first.
func (l *Load) Names() []corev1.ResourceName {
	return append(slices.Sorted(maps.Keys(l.Devices)), catalog.Resources[:]...)
}

// Of is how much of a resource the load takes.
func (l *Load) Of(name corev1.ResourceName) int64 {
	if r := slices.Index(catalog.Resources[:], name); r >= 0 {
		return l.Amounts[r]
	}
	return l.Devices[name]
}

// set gives a load an amount of a resource that it has none of.
func (l *Load) set(name corev1.ResourceName, amount int64) {
	if r := slices.Index(catalog.Resources[:], name); r >= 0 {
		l.Amounts[r] = amount
	} else if amount > 0 {
		l.Devices = lo.Assign(l.Devices, map[corev1.ResourceName]int64{name: amount})
	}
}

// memoryDoubt is the share of a machine's memory by which our figure may differ from Karpenter's, which
// remembers the real size of nodes that are gone.
const memoryDoubt = 0.08

// Holding returns the types with room for a load beside their DaemonSets.
func (t *NodeClaimTemplate) Holding(among *catalog.Set, pods *Load) catalog.Set {
	return t.holding(among, pods, 0)
}

// holding is Holding, were the memory of each type larger by a share. With less, unknown devices count as none.
func (t *NodeClaimTemplate) holding(among *catalog.Set, pods *Load, moreMemory float64) (types catalog.Set) {
	for g := range t.daemons {
		group := &t.daemons[g]
		if pods.clashes(&group.Load) {
			continue
		}
		candidates, total := group.types, pods.plus(&group.Load)
		candidates.Keep(among)
		for i := range candidates.All() {
			if t.holds(i, &total, moreMemory) {
				types.Add(i)
			}
		}
	}
	return types
}

// holds takes a load that includes the DaemonSets.
func (t *NodeClaimTemplate) holds(i int, total *Load, moreMemory float64) bool {
	size := &t.Sizes[i]
	room, needed := &size.Allocatable, &total.Amounts
	return needed[catalog.CPU] <= room[catalog.CPU] && needed[catalog.Storage] <= room[catalog.Storage] && needed[catalog.Pods] <= room[catalog.Pods] &&
		needed[catalog.Memory] <= room[catalog.Memory]+int64(moreMemory*float64(size.Capacity[catalog.Memory])) &&
		(len(total.Devices) == 0 || t.hasDevices(i, total.Devices, moreMemory >= 0))
}

func (t *NodeClaimTemplate) hasDevices(i int, wanted map[corev1.ResourceName]int64, ifUnknown bool) bool {
	for name, count := range wanted {
		if has := t.Devices(i, name); has == catalog.Unknown && !ifUnknown || has != catalog.Unknown && has < count {
			return false
		}
	}
	return true
}

// Free is how much of a resource a type leaves for pods after its DaemonSets.
func (t *NodeClaimTemplate) Free(i int, name corev1.ResourceName) int64 {
	daemons := &t.DaemonsOn(i).Load
	if r := slices.Index(catalog.Resources[:], name); r >= 0 {
		return max(t.Sizes[i].Allocatable[r]-daemons.Amounts[r], 0)
	}
	if devices := t.Devices(i, name); devices != catalog.Unknown {
		return max(devices-daemons.Devices[name], 0)
	}
	return catalog.Plenty
}

// carry keeps the machines that have room for a load, and reports whether enough are left.
func (t *NodeClaimTemplate) carry(f *Fit, pods *Load) bool {
	f.Types = t.holding(&f.Types, pods, 0)
	f.sure.Keep(&f.Types)
	f.sure = t.holding(&f.sure, pods, -memoryDoubt/2)
	return f.possible() && t.meetsMinValues(f)
}
