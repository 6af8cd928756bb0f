package simulate

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// HoldKind is the sort of thing that holds a node.
type HoldKind int

// The kinds.
const (
	HeldByNode    HoldKind = iota // the node's own annotation
	HeldByPod                     // a pod's annotation
	HeldByPDB                     // a PDB that allows no eviction
	HeldByTwoPDBs                 // a pod that several PDBs select
)

// Hold is one annotation or PDB, with the hosts that it holds.
type Hold struct {
	Kind HoldKind
	PDBs []*state.PDB
	// Pod is one of the pods in question; nil for HeldByNode.
	Pod *state.Pod
	// Until is when a timed opt-out ends on the last of its pods; zero if nothing ends the hold.
	Until time.Time
	Hosts []*Candidate
	// Places has that of each host among those that were asked about.
	Places []int32

	// place is its own among the holds. Of the hosts found so far, last is one more than the place of the last.
	place, count, last int32
}

// Holds returns all that keeps Karpenter from picking hosts for a reason, by the number of hosts held.
// With a terminationGracePeriod on its claim, only a node's own annotation holds it against drift.
func Holds(v *view.Reading, hosts []*Candidate, reason Reason) []*Hold {
	g := newGatherer(v, len(hosts))
	for at, p := range hosts {
		if g.at = int32(at); p.OptsOut {
			g.add(g.node)
		}
		if reason != Drifted || !p.HasGracePeriod {
			g.addPods(p)
		}
	}
	return g.ranked(hosts)
}

// DrainHolds returns all that keeps deleted hosts from draining, by the number of hosts held. Here
// the API server's rules for an eviction decide, which are kinder to pods that do not run.
func DrainHolds(v *view.Reading, hosts []*Candidate) []*Hold {
	g := newGatherer(v, len(hosts))
	g.draining = true
	for at, p := range hosts {
		g.at = int32(at)
		g.addPods(p)
	}
	return g.ranked(hosts)
}

// gatherer groups hosts by what holds them.
type gatherer struct {
	view     *view.Reading
	draining bool
	pdbs     []*state.PDB
	closed   *closedSet

	// at is the place of the host that is being looked at.
	at         int32
	held       []heldHost
	all        []*Hold
	node       *Hold
	byPDB      map[int32]*Hold
	byWorkload map[workloadKey]*Hold
	byOverlap  map[[2]int32]*Hold
}

// heldHost has places among the holds and the hosts.
type heldHost struct{ hold, host int32 }

type workloadKey struct {
	namespace string
	state.Workload
}

// ReadHolders asks for the kinds that holds come from, since finding no hold is a conclusion.
func ReadHolders(v *view.Reading, hosts int) {
	if hosts > 0 && v.Read(karpenter.KindPod) {
		v.Read(karpenter.KindPDB)
	}
}

func newGatherer(v *view.Reading, hosts int) *gatherer {
	ReadHolders(v, hosts)
	g := &gatherer{
		view: v, pdbs: v.PDBs(), closed: closedPDBs(v.Cluster), held: make([]heldHost, 0, 2*hosts),
		byPDB: map[int32]*Hold{}, byWorkload: map[workloadKey]*Hold{}, byOverlap: map[[2]int32]*Hold{},
	}
	g.node = g.begin(HeldByNode, nil)
	return g
}

func (g *gatherer) begin(kind HoldKind, pod *state.Pod, pdbs ...int32) *Hold {
	hold := &Hold{Kind: kind, Pod: pod, place: int32(len(g.all))}
	for _, index := range pdbs {
		hold.PDBs = append(hold.PDBs, g.pdbs[index])
	}
	g.all = append(g.all, hold)
	return hold
}

func (g *gatherer) add(h *Hold) {
	if h.last != g.at+1 {
		h.count, h.last, g.held = h.count+1, g.at+1, append(g.held, heldHost{h.place, g.at})
	}
}

func (g *gatherer) addPods(p *Candidate) {
	for _, pod := range p.OptOuts {
		if !g.draining || g.view.Has(release.OptOutsBlockDrain) && Drained(g.view, pod.Template) {
			g.addOptOut(pod)
		}
	}
	for _, o := range p.overlaps {
		if g.draining && !o.pod.Running {
			continue
		}
		pair := [2]int32(o.pdbs)
		if g.byOverlap[pair] == nil {
			g.byOverlap[pair] = g.begin(HeldByTwoPDBs, o.pod, o.pdbs...)
		}
		g.add(g.byOverlap[pair])
	}
	for _, guard := range g.closed.guardsOf(p) {
		if !g.refuses(guard) {
			continue
		}
		hold := g.byPDB[guard.pdb]
		if hold == nil {
			hold = g.begin(HeldByPDB, guard.pod, guard.pdb)
			g.byPDB[guard.pdb] = hold
		}
		g.add(hold)
	}
}

func (g *gatherer) addOptOut(pod *state.Pod) {
	end := OptOutOf(g.view, pod.Template).End(pod)
	if !end.IsZero() && !end.After(g.view.Now) {
		return
	}
	workload := workloadKey{pod.Namespace, pod.Workload}
	hold := g.byWorkload[workload]
	if hold == nil {
		hold = g.begin(HeldByPod, pod)
		hold.Until, g.byWorkload[workload] = end, hold
	}
	if !hold.Until.IsZero() && (end.IsZero() || end.After(hold.Until)) {
		hold.Pod, hold.Until = pod, end
	}
	g.add(hold)
}

// refuses reports whether a PDB that allows no eviction stops this pod's.
func (g *gatherer) refuses(guard guard) bool {
	pdb, pod := g.pdbs[guard.pdb], guard.pod
	switch {
	case guard.shared && !NeverAllows(pdb, int(pdb.Status.ExpectedPods)):
		// Kubernetes updates only one of a pod's PDBs, so this zero may be a symptom of the overlap.
		return false
	case !g.draining:
		return !AlwaysEvictsUnready(pdb) || !pod.Unready
	case pod.Ready:
		return true
	}
	undisturbed := pdb.Status.DesiredHealthy > 0 && pdb.Status.CurrentHealthy >= pdb.Status.DesiredHealthy
	return pod.Running && !AlwaysEvictsUnready(pdb) && !undisturbed
}

func (g *gatherer) ranked(hosts []*Candidate) []*Hold {
	for _, h := range g.all {
		h.Hosts, h.Places = make([]*Candidate, 0, h.count), make([]int32, 0, h.count)
	}
	for _, held := range g.held {
		h := g.all[held.hold]
		h.Hosts, h.Places = append(h.Hosts, hosts[held.host]), append(h.Places, held.host)
	}
	holds := slices.DeleteFunc(g.all, func(h *Hold) bool { return len(h.Hosts) == 0 })
	slices.SortStableFunc(holds, func(a, b *Hold) int { return cmp.Compare(len(b.Hosts), len(a.Hosts)) })
	return holds
}

// heldUntil reports whether opt-outs or PDBs keep Karpenter from picking a node, and until when; zero for no known end.
func heldUntil(v *view.Reading, p *Candidate, reason Reason) (until time.Time, held bool) {
	if !p.MayBeHeld() {
		return until, false
	}
	if p.OptsOut || len(p.overlaps) > 0 && (reason != Drifted || !p.HasGracePeriod) {
		return until, true
	}
	if reason == Drifted && p.HasGracePeriod {
		return until, false
	}
	type key struct{}
	g := view.Once(v, key{}, func() *gatherer { return newGatherer(v, 1) })
	if slices.ContainsFunc(g.closed.guardsOf(p), g.refuses) {
		return until, true
	}
	for _, pod := range p.OptOuts {
		end := OptOutOf(v, pod.Template).End(pod)
		if end.IsZero() {
			return end, true
		}
		until = lo.Latest(until, end)
	}
	return until, until.After(v.Now)
}
