package simulate

import (
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Cluster is the simulator's own model of the nodes, their pods and the pools' usage. It starts as a
// view, reads only the parts that it needs, and keeps its changes to itself. It is for one goroutine.
type Cluster struct {
	// Assumed gathers what its results took for granted.
	Assumed Assumptions

	view  *view.Reading
	pools poolSet
	now   time.Time
	usage poolUsage
	// ready and exemptions are by pool, and filled on first use.
	ready      []Verdict
	exemptions []PoolExemptions
	// book and closed are the view's, and filled on first use too.
	book   *rulebook
	closed *closedSet
	// unavailable leave out what the cloud is taken not to have.
	unavailable requirement.Set
	// ledger is nil unless launches must stay within an account.
	ledger *ledger

	// groups are those of the view, then that of the nodes that no pool made, then one for each pool that has launched.
	groups         []*nodeGroup
	launchedGroups map[int]*nodeGroup
	// size counts the view's nodes, once there are groups.
	size       int
	launched   []*ExistingNode
	capacities map[catalog.Amounts]corev1.ResourceList
	gone       map[*state.Node]bool
	typeLabels map[typeKey]map[string]string

	moved movedPods
	// templates lacks those that nothing counts, and of which no pod may move.
	templates map[*state.Template]*templateInfo
	rules     map[*state.Template]templateRules
	shapes    map[shapeKey]*shape
	volumes   map[*state.Pod]*Volumes
	// runs counts those of pods in order of name that were described.
	runs     int32
	topology topology

	labelTests  map[labelTestKey]*labelTest
	testsOfPods map[nodeTestsKey]*nodeTests

	waiting waitingPods
	// stuck are the nodes that are overdue to be initialized, and stuckTakes says for which pods one has room.
	stuck      []*ExistingNode
	stuckTakes map[*state.Needs]bool
	// unbound are the pods that a change has left without a node, until started is set.
	unbound []*state.Pod
	started bool
	// recounted is set once Karpenter has lost count of a spread. Each later time would only launch a node that it then removes.
	recounted bool
	// sizes has by how many nodes each pool has grown.
	sizes map[int]int
	// launches is space that each appraisal reuses, and moving that of each move.
	moving   []*PodInfo
	launches []Option
	fitSpace Fit
	passSpace
	nodeSpace     space[ExistingNode]
	shapeSpace    space[shape]
	entrySpace    space[templateInfo]
	spareClaims   []*NodeClaim
	feasibleSpace [nodesToScore]*ExistingNode
	passes        int
	// nextToScore is where kube-scheduler would resume its walk over the nodes.
	nextToScore int
	// work counts steps of about a tenth of a microsecond, and not time, so that a cluster always gives the same answer.
	work, maxWork, nextCheck int
}

// Bounds on the work of one [Cluster].
const (
	// QuestionWork is for an answer that should come at once.
	QuestionWork = 60_000
	// ProvisionWork places every pod that the largest cluster could have pending.
	ProvisionWork = 10_000_000
	// SettleWork settles the largest cluster.
	SettleWork = 120_000_000
)

// What the steps cost.
const (
	nodeWork = 2
	podWork  = 5
	fitWork  = 40
	// mergeWork is for one pod in all the tries of a merge.
	mergeWork = 200
	// roomsPerWork is how many nodes are passed over, for their free CPU and memory alone, in one step.
	roomsPerWork = 32
	// groupsPerWork is the same for groups that have no such node.
	groupsPerWork = 8
	// workPerCheck is done between two looks at the context.
	workPerCheck = 1_000
)

// NewCluster models a view, with a bound on the work that may be done on it.
func NewCluster(v *view.Reading, maxWork int) *Cluster {
	pools := poolsOf(v)
	return &Cluster{
		view: v, pools: pools, now: v.Now, maxWork: maxWork, usage: newPoolUsage(len(pools.pools)), ready: make([]Verdict, len(pools.pools)),
		exemptions:     make([]PoolExemptions, len(pools.pools)),
		launchedGroups: map[int]*nodeGroup{}, gone: map[*state.Node]bool{}, typeLabels: map[typeKey]map[string]string{},
		moved: movedPods{byNode: map[string]podsOfNode{}, others: map[*state.Pod]*whereabouts{}}, rules: map[*state.Template]templateRules{}, shapes: map[shapeKey]*shape{}, volumes: map[*state.Pod]*Volumes{},
		sizes: map[int]int{}, passSpace: passSpace{savedLimits: map[int]*Limits{}}, capacities: map[catalog.Amounts]corev1.ResourceList{}, labelTests: map[labelTestKey]*labelTest{}, testsOfPods: map[nodeTestsKey]*nodeTests{},
		topology: topology{counters: map[counterKey]*counter{}, ofOwners: map[*antiAffinity]*counter{}}, templates: map[*state.Template]*templateInfo{},
	}
}

// Expect spares the maps their growth, for a question that knows whose pods it will move.
func (c *Cluster) Expect(nodes []*Candidate) {
	if len(c.templates)+len(c.shapes) == 0 {
		count := lo.SumBy(nodes, func(p *Candidate) int { return len(p.kinds) }) / 2 // Nodes share workloads.
		c.templates, c.shapes = make(map[*state.Template]*templateInfo, count), make(map[shapeKey]*shape, count)
	}
}

// Exhausted reports that the work has run out, or the caller has gone. Results from then on are incomplete.
func (c *Cluster) Exhausted() bool {
	if c.work >= c.nextCheck {
		if c.nextCheck = c.work + workPerCheck; c.view.Context.Err() != nil {
			c.maxWork = -1
		}
	}
	return c.work > c.maxWork
}

// abandoned is [Cluster.Exhausted] for the caller having gone.
func (c *Cluster) abandoned() bool { return c.Exhausted() && c.maxWork < 0 }

// Work is how much has been done.
func (c *Cluster) Work() int { return c.work }

// Allow sets how much more work may be done.
func (c *Cluster) Allow(work int) {
	if c.maxWork >= 0 {
		c.maxWork = c.work + work
	}
}

// MakeUnavailable has the cloud launch only machines that meet a constraint.
func (c *Cluster) MakeUnavailable(only requirement.Constraint) {
	c.unavailable = c.unavailable.And(only)
}

func (c *Cluster) poolAt(pool *karpenter.Pool) int { return c.pools.places[pool] }

func (c *Cluster) readyAt(pool int) bool {
	if c.ready[pool] == No {
		c.ready[pool] = lo.Ternary(Ready(c.view, c.pools.pools[pool]), Yes, Maybe)
	}
	return c.ready[pool] == Yes
}

func (c *Cluster) rulebook() *rulebook {
	if c.book == nil {
		c.book = rulebookOf(c.view)
	}
	return c.book
}

func (c *Cluster) closedPDBs() *closedSet {
	if c.closed == nil {
		c.closed = closedPDBs(c.view.Cluster)
	}
	return c.closed
}
