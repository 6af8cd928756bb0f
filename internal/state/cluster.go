// Package state is the indexed cluster. A [Store] takes changes and publishes immutable generations
// that share structure; a question reads one [Cluster], and a preview forks it.
//
// Everything that a Cluster returns is shared between questions and must not be changed.
// Lists come in a fixed order, and a lookup gives nil for what is not there.
package state

import (
	"iter"
	"maps"
	"slices"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Cluster is one generation: every object as it was at one moment.
type Cluster struct {
	tables
	remembered *remembered
}

type tables struct {
	// Karpenter's objects are keyed by name and then kind, since two generations or providers may share a name.
	pools     table[*karpenter.Pool]
	claims    table[*karpenter.Claim]
	classes   table[*karpenter.Class]
	overlays  table[*karpenter.Overlay]
	manifests table[manifest]

	nodes             table[*Node]
	nodesByProviderID table[*Node]
	nodesOfNoPool     table[*Node]

	claimsByAlias table[*karpenter.Claim]
	starting      table[*karpenter.Claim]
	hosts         table[StateNode]
	hostsByPool   table[StateNode]
	hostsByType   table[StateNode]
	groups        table[Group]

	pods           index[*Pod]
	podsByTemplate index[*Pod]
	loads          table[*Load]
	pending        table[*Pod]
	notRunning     table[*Pod]
	templates      table[Replicas]
	antiAffine     table[*Template]
	daemonSets     table[*Template]

	events         index[*Event]
	eventsByObject index[*Event]
	eventsByReason index[*Event]
	nominations    index[*Event]

	pdbs           table[*PDB]
	autoscalers    table[*Autoscaler]
	namespaces     table[*corev1.Namespace]
	volumes        table[*Volume]
	volumeClaims   table[*VolumeClaim]
	storageClasses table[*storagev1.StorageClass]
	attachments    table[*Attachment]
	csiNodes       table[*CSINode]
	deployments    table[*appsv1.Deployment]
	leases         table[*coordinationv1.Lease]

	revisions map[karpenter.Kind]uint64
	forked    bool
}

func newTables() tables {
	return tables{
		pods: newIndex(ByName), podsByTemplate: newIndex(comparePodsByTemplate),
		events: newIndex(compareEvents), eventsByObject: newIndex(compareEventsByObject), eventsByReason: newIndex(compareEventsByReason),
		nominations: newIndex(compareEventsByObject), revisions: map[karpenter.Kind]uint64{},
	}
}

// share must name every table.
func (t *tables) share() {
	for _, each := range []interface{ share() }{
		&t.pools, &t.claims, &t.classes, &t.overlays, &t.manifests, &t.nodes, &t.nodesByProviderID, &t.nodesOfNoPool,
		&t.claimsByAlias, &t.starting, &t.hosts, &t.hostsByPool, &t.hostsByType, &t.groups,
		&t.pods, &t.podsByTemplate, &t.loads, &t.pending, &t.notRunning, &t.templates, &t.antiAffine, &t.daemonSets,
		&t.events, &t.eventsByObject, &t.eventsByReason, &t.nominations, &t.pdbs, &t.autoscalers, &t.namespaces,
		&t.volumes, &t.volumeClaims, &t.storageClasses, &t.attachments, &t.csiNodes, &t.deployments, &t.leases,
	} {
		each.share()
	}
	t.revisions = maps.Clone(t.revisions)
}

// Revision changes whenever an object of one of the kinds does, and differs between forks.
func (c *Cluster) Revision(kinds ...karpenter.Kind) uint64 {
	var latest uint64
	for _, kind := range kinds {
		latest = max(latest, c.revisions[kind])
	}
	return latest
}

// Beside the kinds, [Cluster.Revision] takes these, which change less often than the kinds behind them.
const (
	// TemplateSet changes when a template gets its first pod, or loses its last.
	TemplateSet karpenter.Kind = "templates"
	// AntiAffinities changes when [Cluster.AntiAffine] does.
	AntiAffinities karpenter.Kind = "anti-affinities"
	// Launches changes with an event of a claim's launch or of its registration.
	Launches karpenter.Kind = "launches"
	// PDBSelectors changes when a PDB comes, goes or selects other pods.
	PDBSelectors karpenter.Kind = "selectors"
)

// clock numbers the changes of all stores, so that forks never share a revision by chance.
var clock atomic.Uint64

func (t *tables) revise(kind karpenter.Kind) { t.revisions[kind] = clock.Add(1) }

// Pools returns every pool, by name.
func (c *Cluster) Pools() []*karpenter.Pool { return c.pools.values() }

// Pool returns the pool of a name: the NodePool, where a Provisioner has the name too.
func (c *Cluster) Pool(name string) *karpenter.Pool { return first(c.pools.under(name + separator)) }

// Claims returns every claim, by name.
func (c *Cluster) Claims() []*karpenter.Claim {
	type all struct{}
	return Remember(c, all{}, c.Revision(karpenter.KindNodeClaim), c.claims.values)
}

// Starting returns the claims that have not passed every stage, by name.
func (c *Cluster) Starting() []*karpenter.Claim { return c.starting.values() }

// Claim returns the claim of a name.
func (c *Cluster) Claim(name string) *karpenter.Claim { return first(c.claims.under(name + separator)) }

// ClaimsNamed returns the NodeClaim and the Machine of a name.
func (c *Cluster) ClaimsNamed(name string) []*karpenter.Claim {
	return slices.Collect(c.claims.under(name + separator))
}

// Classes returns every class, by name.
func (c *Cluster) Classes() []*karpenter.Class { return c.classes.values() }

// Overlays returns every NodeOverlay, by name.
func (c *Cluster) Overlays() []*karpenter.Overlay { return c.overlays.values() }

// PoolOf returns the pool that a claim belongs to.
func (c *Cluster) PoolOf(claim *karpenter.Claim) *karpenter.Pool {
	return find(c.pools.under(claim.Pool.Name+separator), claim.BelongsTo)
}

// ClassOf returns the class that a pool names.
func (c *Cluster) ClassOf(pool *karpenter.Pool) *karpenter.Class {
	return find(c.classes.under(pool.Template.Class.Name+separator), pool.Uses)
}

// ClassOfClaim returns the class that a claim was launched from.
func (c *Cluster) ClassOfClaim(claim *karpenter.Claim) *karpenter.Class {
	return find(c.classes.under(claim.Class.Name+separator), claim.Uses)
}

// PoolsUsing returns the pools that name a class.
func (c *Cluster) PoolsUsing(class *karpenter.Class) []*karpenter.Pool {
	return slices.DeleteFunc(c.Pools(), func(pool *karpenter.Pool) bool { return !pool.Uses(class) })
}

// Namespace returns a namespace with its labels.
func (c *Cluster) Namespace(name string) *corev1.Namespace { return c.namespaces.get(name) }

// Namespaces returns every namespace.
func (c *Cluster) Namespaces() []*corev1.Namespace { return c.namespaces.values() }

func first[V any](values iter.Seq[V]) V { return find(values, func(V) bool { return true }) }

func find[V any](values iter.Seq[V], wanted func(V) bool) (none V) {
	for value := range values {
		if wanted(value) {
			return value
		}
	}
	return none
}
