package simulate

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// NodeClaimTemplate is what a pool can launch by its configuration. It is immutable.
type NodeClaimTemplate struct {
	// Pool and Class are as of when the template was made, so only their specs may be read. The class may be nil.
	Pool     *karpenter.Pool
	Class    *karpenter.Class
	Catalog  *catalog.Catalog
	Sizes    []catalog.Size
	Settings Settings
	// WellKnown is the provider's, bound once.
	WellKnown func(string) bool

	// Declared is the pool's requirements and labels, and Requirements adds the labels that Karpenter sets.
	Declared, Requirements requirement.Set
	// Allowed is the machines that meet the pool's own requirements.
	Allowed Selection
	// OverReserved meet them too, and have a negative allocatable.
	OverReserved catalog.Set
	// Zones and CapacityTypes are the [Selection.Values] of Allowed, which callers share.
	Zones, CapacityTypes func() ([]string, bool)
	// NoTypes says why the pool can launch nothing at all.
	NoTypes *Obstacle

	// shared is what all of the class's machines have, whatever their type, such as their region and system.
	shared    requirement.Set
	offerings []*Offering
	// listPrices are by type.
	listPrices []catalog.Price
	// offered are the types that the provider offers the class.
	offered  catalog.Set
	imaged   catalog.Set
	daemons  []DaemonGroup
	overlays []overlay
	// minValues are the declared constraints that have one.
	minValues requirement.Set
	// smallest and largest bound the capacity of the allowed types, resource by resource.
	smallest, largest catalog.Amounts
	// sizing is the same for templates whose types hold the same pods.
	sizing uint64

	priceRange func() (cheapest, dearest Option)
	domains    *sync.Map // of offeredDomains, by topology key
}

func newTemplate(v *view.Reading, pool *karpenter.Pool, class *karpenter.Class, types *catalog.Catalog) *NodeClaimTemplate {
	t := &NodeClaimTemplate{
		Pool: pool, Class: class, Catalog: types, Sizes: sizesOf(v, pool, class, types), Settings: settingsFor(v, pool.Template.Class), WellKnown: types.Provider.WellKnown,
		Declared: requirement.OfTemplate(&pool.Template), domains: new(sync.Map),
	}
	t.priceRange = sync.OnceValues(t.findPriceRange)
	t.Zones = sync.OnceValues(func() ([]string, bool) { return t.Allowed.Values(corev1.LabelTopologyZone) })
	t.CapacityTypes = sync.OnceValues(func() ([]string, bool) { return t.Allowed.Values(karpenter.LabelCapacityType) })
	t.Requirements = t.Declared.And(requirement.In(pool.Label(), pool.Name))
	if ref := pool.Template.Class; ref.Group != "" && ref.Kind != "" {
		t.Requirements = t.Requirements.And(requirement.In(ref.Group+"/"+strings.ToLower(ref.Kind), ref.Name))
	}
	if v.Has(release.DaemonOverheadByType) {
		t.Requirements = t.Requirements.And(requirement.In(karpenter.LabelRegistered, "true"), requirement.In(karpenter.LabelInitialized, "true"))
	}
	t.offered, t.offerings, t.shared = types.For(class), t.findOfferings(), t.sharedLabels()
	t.listPrices, t.overlays = types.Prices("", catalog.OnDemand), t.findOverlays(v)
	t.reserveHugePages()
	t.findAllowed()
	t.imaged, t.daemons = t.findImaged(), t.groupDaemons(v)
	t.sizing = t.digestSizing()
	return t
}

func (t *NodeClaimTemplate) digestSizing() uint64 {
	if len(t.overlays)+len(t.minValues) > 0 || len(t.Sizes) == 0 {
		return maphash.Comparable(seed, t)
	}
	var sizing maphash.Hash
	sizing.SetSeed(seed)
	maphash.WriteComparable(&sizing, &t.Sizes[0]) // They are shared, and of one catalog.
	for _, group := range t.daemons {
		maphash.WriteComparable(&sizing, group.types)
		for _, daemon := range group.Daemons {
			maphash.WriteComparable(&sizing, daemon.ID())
		}
	}
	return sizing.Sum64()
}

func (t *NodeClaimTemplate) findAllowed() {
	t.Allowed, t.NoTypes = t.everything(), nil
	t.minValues = lo.Filter(t.Declared, func(c requirement.Constraint, _ int) bool { return c.MinValues > 0 })
	for _, c := range t.Declared {
		if !t.narrowAmong(&t.Allowed, c, t.Declared) && t.NoTypes == nil {
			t.NoTypes = t.excluding(t.Declared)
		}
	}
	if t.NoTypes == nil {
		t.NoTypes = t.dropOverReserved()
	}
	if t.NoTypes == nil {
		t.NoTypes = t.tooFew(&t.Allowed.Types)
	}
	t.smallest, t.largest = t.capacityRange(&t.Allowed.Types)
}

func (t *NodeClaimTemplate) capacityRange(types *catalog.Set) (smallest, largest catalog.Amounts) {
	first := true
	for i := range types.All() {
		for r, amount := range &t.Sizes[i].Capacity {
			if first || amount < smallest[r] {
				smallest[r] = amount
			}
			largest[r] = max(largest[r], amount)
		}
		first = false
	}
	return smallest, largest
}

// Allowing is the template with more values in one of its lists, or else with that requirement replaced.
func (t *NodeClaimTemplate) Allowing(c requirement.Constraint) *NodeClaimTemplate {
	before := t.Declared.Get(c.Key)
	own, listed := before.Values()
	if more, finite := c.Values(); listed && finite && len(more) > 0 {
		c = requirement.In(c.Key, slices.Concat(own, more)...)
		c.MinValues = before.MinValues
	}
	other := *t
	other.domains = new(sync.Map)
	other.Declared, other.Requirements = t.Declared.Without(c.Key).And(c), t.Requirements.Without(c.Key).And(c)
	other.findAllowed()
	return &other
}

// launchesForPods is false for a pool that takes no part in provisioning, whatever its status.
func (t *NodeClaimTemplate) launchesForPods() bool {
	return !t.Pool.Static() && !t.Pool.Terminating() && t.NoTypes == nil
}

var windowsBuilds = map[string]string{"windows2019": "10.0.17763", "windows2022": "10.0.20348", "windows2025": "10.0.26100"}

func (t *NodeClaimTemplate) sharedLabels() requirement.Set {
	var shared requirement.Set
	p := t.Catalog.Provider
	if t.Catalog.Region != "" {
		shared = shared.And(requirement.In(corev1.LabelTopologyRegion, t.Catalog.Region))
	}
	if p.TenancyLabel != "" {
		shared = shared.And(requirement.In(p.TenancyLabel, "default", "dedicated"))
	}
	if t.Class == nil || p.Cloud == "" {
		return shared
	}
	shared = shared.And(requirement.FromLabels(p.FixedLabels[catalog.ImageFamily(t.Class)])...)
	if build, windows := windowsBuilds[catalog.ImageFamily(t.Class)]; windows {
		return shared.And(requirement.In(corev1.LabelOSStable, "windows"), requirement.In(corev1.LabelWindowsBuild, build))
	}
	return shared.And(requirement.In(corev1.LabelOSStable, "linux"), requirement.In(corev1.LabelWindowsBuild))
}

// findImaged returns the types for which the class has an image: all, while it has resolved none.
func (t *NodeClaimTemplate) findImaged() (imaged catalog.Set) {
	if t.Class == nil || len(t.Class.Images) == 0 || t.Class.Conditions.Get(karpenter.ConditionReady).Stale {
		return t.Catalog.All
	}
	for _, image := range t.Class.Images {
		types := t.Catalog.MayMeet(requirement.New(image.Requirements...))
		imaged.Join(&types)
	}
	return imaged
}
