package simulate

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// templateSet is every pool's template, in the order in which Karpenter tries them. It lasts while
// the configuration does, and with it what has been worked out about pods.
type templateSet struct {
	all []*NodeClaimTemplate
	// softTaints is set when a pool has a PreferNoSchedule taint, without which Karpenter never overlooks one.
	softTaints bool

	mutex     sync.RWMutex
	matches   map[matchKey]*Match
	admitting map[*relaxation][][]int
	keptFits  atomic.Int64
}

// poolSet pairs the templates with the pools as they are now.
type poolSet struct {
	*templateSet
	pools  []*karpenter.Pool
	places map[*karpenter.Pool]int
}

func poolsOf(v *view.Reading) poolSet {
	type key struct{}
	return view.Once(v, key{}, func() poolSet {
		pools := v.Pools()
		slices.SortStableFunc(pools, func(a, b *karpenter.Pool) int {
			return cmp.Or(cmp.Compare(b.Weight, a.Weight), strings.Compare(b.Name, a.Name))
		})
		set := &templateSet{all: make([]*NodeClaimTemplate, len(pools))}
		places := make(map[*karpenter.Pool]int, len(pools))
		var version maphash.Hash
		version.SetSeed(seed)
		maphash.WriteComparable(&version, settingsOf(v))
		for i, pool := range pools {
			set.all[i], places[pool] = TemplateOf(v, pool), i
			set.softTaints = set.softTaints || slices.ContainsFunc(pool.Template.Taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectPreferNoSchedule })
			// An address cannot be reused while the remembered set holds the template.
			maphash.WriteComparable(&version, set.all[i])
		}
		return poolSet{pools: pools, places: places, templateSet: state.Remember(v.Cluster, key{}, version.Sum64(), func() *templateSet { return set })}
	})
}

// Templates returns every pool's template, in the order in which Karpenter tries them.
func Templates(v *view.Reading) []*NodeClaimTemplate { return poolsOf(v).all }

var seed = maphash.MakeSeed()

// digest identifies content that was read from a cluster, all of which JSON can encode.
func digest(parts ...any) uint64 {
	encoded, _ := json.Marshal(parts)
	return maphash.Bytes(seed, encoded)
}

// TemplateOf returns a pool's template, which outlasts changes to status that do not bear on it.
func TemplateOf(v *view.Reading, pool *karpenter.Pool) *NodeClaimTemplate {
	type key struct{ kind, name string }
	type objects struct {
		pool    *karpenter.Pool
		class   *karpenter.Class
		common  uint64
		catalog *catalog.Catalog
	}
	type specs struct {
		pool, class, common uint64
		catalog             *catalog.Catalog
	}
	type keyOfSpecs key
	name := key{pool.Type.Kind, pool.Name}
	return view.Once(v, name, func() *NodeClaimTemplate {
		now := objects{pool, v.ClassOf(pool), commonDigest(v), v.Catalog(pool.Template.Class)}
		return state.Remember(v.Cluster, name, now, func() *NodeClaimTemplate {
			return state.Remember(v.Cluster, keyOfSpecs(name), specs{poolDigest(pool), classDigest(v, now.class), now.common, now.catalog}, func() *NodeClaimTemplate {
				return newTemplate(v, pool, now.class, now.catalog)
			})
		})
	})
}

func poolDigest(pool *karpenter.Pool) uint64 {
	t := &pool.Template
	return digest(t.Class, t.Requirements, t.Labels, t.Taints, t.Kubelet, pool.Replicas, pool.Terminating())
}

func classDigest(v *view.Reading, class *karpenter.Class) uint64 {
	if class == nil {
		return 0
	}
	type key struct{ kind, name string }
	return state.Remember(v.Cluster, key{class.Type.Kind, class.Name}, class, func() uint64 {
		// Karpenter reorders subnets as their free addresses change.
		return digest(catalog.ImageFamily(class), class.Kubelet, class.Hardware, class.Images, zonesOf(class), class.Reservations, class.Conditions.Get(karpenter.ConditionReady).Stale)
	})
}

// commonDigest covers what every template depends on.
func commonDigest(v *view.Reading) uint64 {
	type key struct{}
	return view.Once(v, key{}, func() uint64 {
		var common maphash.Hash
		common.SetSeed(seed)
		maphash.WriteComparable(&common, settingsOf(v))
		for _, d := range daemonsOf(v) {
			maphash.WriteComparable(&common, d.ID())
			maphash.WriteComparable(&common, d.Workload)
			maphash.WriteComparable(&common, d.Load.Amounts)
		}
		maphash.WriteComparable(&common, v.Revision(karpenter.KindNodeOverlay))
		return common.Sum64()
	})
}

// sizesOf shares the sizes among the pools that set their machines up alike.
func sizesOf(v *view.Reading, pool *karpenter.Pool, class *karpenter.Class, types *catalog.Catalog) []catalog.Size {
	type key struct {
		provider string
		setup    uint64
	}
	setup := setupOf(pool, class, settingsFor(v, pool.Template.Class))
	alike := digest(catalog.ImageFamily(setup.Class), setup.Class.Hardware, setup.Kubelet, setup.MemoryOverhead, setup.ReservedInterfaces)
	return state.Remember(v.Cluster, key{types.Provider.Group, alike}, types, func() []catalog.Size { return types.Sizes(setup) })
}
