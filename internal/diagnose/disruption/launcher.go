package disruption

import (
	"slices"
	"sync"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// launcher says whether Karpenter could launch a node for a pod of one pool's hosts.
type launcher struct {
	view *diagnose.View
	// own is the pool, if it can launch. Being at its limit is no obstacle, since Karpenter leaves
	// the node to be replaced out of the count; being over it is.
	own        *karpenter.Pool
	plain      map[*state.Needs]bool
	withVolume map[zonedNeeds]bool
	suited     *suitedHosts
	tried      bool
}

// suitedHosts are those whose pods all fit their own pool, kept across generations.
type suitedHosts struct {
	sync.Mutex
	known map[*Profile]bool
}

// zonedNeeds stands for the pods of a workload whose volumes are in one zone.
type zonedNeeds struct {
	needs *state.Needs
	zone  string
}

func newLauncher(v *diagnose.View, pool *karpenter.Pool) *launcher {
	l := &launcher{view: v, plain: map[*state.Needs]bool{}, withVolume: map[zonedNeeds]bool{}}
	if !pool.Terminating() && scheduling.PastLimit(v, pool) == "" && len(nodeclass.Blocking(v, pool)) == 0 {
		l.own = pool
	}
	return l
}

// suitsAll is a shortcut for the usual host, whose pods have no volumes and fit its own pool.
func (l *launcher) suitsAll(s *Status) bool {
	if l.own == nil {
		return false
	}
	unsuited := func(pod *state.Pod) bool {
		return len(pod.Volumes()) > 0 || scheduling.FitsPool(l.view, scheduling.PodOf(pod), l.own) == scheduling.No
	}
	if l.suited == nil {
		l.suited = suitedHostsOf(l.view, l.own)
	}
	// One pod is always tried, so that a warm answer names the same gaps as a cold one.
	for i := 0; !l.tried && i < len(s.kinds); i++ {
		if l.tried = len(s.kinds[i].Volumes()) == 0; l.tried {
			unsuited(s.kinds[i])
		}
	}
	l.suited.Lock()
	defer l.suited.Unlock()
	suits, known := l.suited.known[s.Profile]
	if !known {
		if len(l.suited.known) > 2*len(ProfilesOf(l.view, l.own)) {
			clear(l.suited.known)
		}
		suits = !slices.ContainsFunc(s.kinds, unsuited)
		l.suited.known[s.Profile] = suits
	}
	return suits
}

func suitedHostsOf(v *diagnose.View, pool *karpenter.Pool) *suitedHosts {
	type key struct{ kind, name string }
	type version struct {
		pool    *karpenter.Pool
		catalog *catalog.Catalog
		others  uint64
	}
	current := version{pool, v.Catalog(pool.Template.Class), v.Revision(karpenter.KindNodeClass, karpenter.KindDaemonSet, karpenter.KindNodeOverlay, karpenter.KindDeployment)}
	return state.Remember(v.Cluster, key{pool.Type.Kind, pool.Name}, current, func() *suitedHosts { return &suitedHosts{known: map[*Profile]bool{}} })
}

func (l *launcher) takes(pod *state.Pod, zone string) bool {
	if len(pod.Volumes()) == 0 {
		return cached(l.plain, pod.Needs, l, pod)
	}
	return cached(l.withVolume, zonedNeeds{pod.Needs, zone}, l, pod)
}

// outgrows reports a pod that only its own pool would take, on a machine that the pool's limits leave no room for.
func outgrows(v *diagnose.View, s *Status, pod *state.Pod) bool {
	wanted := scheduling.PodOf(pod)
	return scheduling.OutgrowsLimit(v, s.Pool, s.Claim, wanted) != "" && scheduling.CanLaunch(v, wanted) == scheduling.No
}

// leavesItsZone reports a drifted host in a zone where its pool no longer launches.
func leavesItsZone(v *diagnose.View, s *Status) bool {
	if !s.IsDrifted || s.Claim.Zone == "" {
		return false
	}
	type key struct{ *karpenter.Pool }
	zones := diagnose.Once(v, key{s.Pool}, func() []string { return scheduling.Allowed(v, s.Pool).Zones })
	return len(zones) > 0 && !slices.Contains(zones, s.Claim.Zone)
}

func cached[K comparable](known map[K]bool, key K, l *launcher, pod *state.Pod) bool {
	takes, found := known[key]
	if !found {
		wanted := scheduling.PodOf(pod)
		takes = l.own != nil && scheduling.FitsPool(l.view, wanted, l.own) != scheduling.No || scheduling.CanLaunch(l.view, wanted) != scheduling.No
		known[key] = takes
	}
	return takes
}
