package scheduling

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// fleet is every pool's launcher, in the order in which Karpenter tries them. It lasts while the
// configuration does, and with it what has been worked out about pods.
type fleet struct {
	launchers []*launcher

	mutex     sync.Mutex
	prospects map[prospectKey]*prospect
}

// maxProspects is several times the workloads of the largest cluster.
const maxProspects = 20_000

// roster pairs a fleet with the pools as they are now.
type roster struct {
	*fleet
	pools []*karpenter.Pool
}

func rosterOf(v *diagnose.View) roster {
	type key struct{}
	return diagnose.Once(v, key{}, func() roster {
		pools := v.Pools()
		slices.SortStableFunc(pools, func(a, b *karpenter.Pool) int {
			return cmp.Or(cmp.Compare(b.Weight, a.Weight), strings.Compare(b.Name, a.Name))
		})
		launchers := make([]*launcher, len(pools))
		var version maphash.Hash
		version.SetSeed(seed)
		for i, pool := range pools {
			launchers[i] = launcherOf(v, pool)
			// An address cannot be reused while the remembered fleet holds the launcher.
			maphash.WriteComparable(&version, launchers[i])
		}
		return roster{pools: pools, fleet: state.Remember(v.Cluster, key{}, version.Sum64(), func() *fleet { return &fleet{launchers: launchers} })}
	})
}

var seed = maphash.MakeSeed()

// digest identifies content that was read from a cluster, all of which JSON can encode.
func digest(parts ...any) uint64 {
	encoded, _ := json.Marshal(parts)
	return maphash.Bytes(seed, encoded)
}

// launcherOf keeps a launcher through changes to status that do not bear on it.
func launcherOf(v *diagnose.View, pool *karpenter.Pool) *launcher {
	type poolDigest struct{ kind, name string }
	type key struct{ kind, name string }
	type version struct {
		pool, class, common uint64
		catalog             *catalog.Catalog
	}
	return diagnose.Once(v, key{pool.Type.Kind, pool.Name}, func() *launcher {
		class, types := v.ClassOf(pool), v.Catalog(pool.Template.Class)
		spec := state.Remember(v.Cluster, poolDigest{pool.Type.Kind, pool.Name}, pool, func() uint64 {
			t := &pool.Template
			return digest(t.Class, t.Requirements, t.Labels, t.Taints, t.Kubelet, pool.Replicas, pool.Terminating())
		})
		return state.Remember(v.Cluster, key{pool.Type.Kind, pool.Name}, version{spec, classDigest(v, class), commonDigest(v), types}, func() *launcher {
			return newLauncher(v, pool, class, types)
		})
	})
}

func classDigest(v *diagnose.View, class *karpenter.Class) uint64 {
	if class == nil {
		return 0
	}
	type key struct{ kind, name string }
	return state.Remember(v.Cluster, key{class.Type.Kind, class.Name}, class, func() uint64 {
		// Karpenter reorders subnets as their free addresses change.
		return digest(catalog.ImageFamily(class), class.Kubelet, class.Hardware, class.Images, zonesOf(class), class.Reservations, class.Conditions.Get(karpenter.ConditionReady).Stale)
	})
}

// commonDigest covers what every launcher depends on.
func commonDigest(v *diagnose.View) uint64 {
	type key struct{}
	return diagnose.Once(v, key{}, func() uint64 {
		var common maphash.Hash
		common.SetSeed(seed)
		maphash.WriteComparable(&common, settingsOf(v))
		for _, daemon := range v.DaemonSets() {
			maphash.WriteComparable(&common, daemon.ID())
			maphash.WriteComparable(&common, daemon.Workload)
		}
		maphash.WriteComparable(&common, v.Revision(karpenter.KindNodeOverlay))
		return common.Sum64()
	})
}

// sizesOf shares the sizes among the pools of a class.
func sizesOf(v *diagnose.View, pool *karpenter.Pool, class *karpenter.Class, types *catalog.Catalog) []catalog.Size {
	type key struct {
		class   karpenter.ClassRef
		kubelet uint64
	}
	type version struct {
		class    uint64
		settings settings
		catalog  *catalog.Catalog
	}
	s := settingsOf(v)
	return state.Remember(v.Cluster, key{pool.Template.Class, digest(pool.Template.Kubelet)}, version{classDigest(v, class), s, types}, func() []catalog.Size {
		class := cmp.Or(class, &karpenter.Class{})
		return types.Sizes(catalog.Setup{
			Class: class, Kubelet: cmp.Or(pool.Template.Kubelet, class.Kubelet), MemoryOverhead: s.memoryOverhead, ReservedInterfaces: s.reservedInterfaces,
		})
	})
}
