package simulate

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Candidate is what disruption needs of a node, apart from the time and the status of PDBs. It is
// worked out again only when the claim, the node or one of its pods changes.
type Candidate struct {
	// The fields that a question reads of every node come first.
	// Leaving is set from the moment Karpenter picks the node, before it is deleted.
	Leaving bool
	// Empty is set when no pod needs another node.
	Empty, IsDrifted bool

	NodeInitialized, ClaimInitialized bool
	// OptsOut is the node's own annotation.
	OptsOut, HasGracePeriod bool

	notReady, instanceTerminating, doNotConsolidate bool
	pool                                            state.PoolLabel
	// Fullness is the larger of the shares of CPU and memory that are requested.
	Fullness float64
	// suited is the last template that was found to take all of its kinds.
	suited atomic.Pointer[NodeClaimTemplate]
	closed atomic.Pointer[closedGuards]
	podSummary
	// QuietSince is what consolidateAfter counts from.
	QuietSince time.Time
	// Lifetime is the claim's own say on its expiry.
	Lifetime Lifetime

	state.StateNode
	name, zone string
	ratio      atomic.Pointer[keptRatio]
	// capacity is what it adds to its pool's usage.
	capacity room
	// kinds has one of each sort of the movers.
	kinds []*state.Pod
	// Drift is the claim's Drifted condition.
	Drift karpenter.Condition
}

// podSummary is what a node's pods mean for its disruption.
type podSummary struct {
	// Movers counts the pods that need another node, and OptOuts are the pods with an annotation against that.
	Movers  int
	OptOuts []*state.Pod

	// cost is that of evicting the pods, and 1 for the node.
	cost     float64
	guards   []guard
	overlaps []overlap
}

// guard is a PDB over a pod that a drain would evict. The PDB is a place in the cluster's list.
type guard struct {
	pdb    int32
	shared bool // another PDB selects the pod too
	pod    *state.Pod
}

type overlap struct {
	pdbs []int32
	pod  *state.Pod
}

// Initialized goes by the node's label, as Karpenter does, and by the claim where nodes were not read.
func (p *Candidate) Initialized(nodesRead bool) bool {
	return p.NodeInitialized || !nodesRead && p.ClaimInitialized
}

func (b *rulebook) candidate(c *state.Cluster, host state.StateNode) *Candidate {
	p := b.withoutPods(host)
	p.kinds = make([]*state.Pod, 0, max(len(host.Load.Pods)-host.Load.Daemons, 0))
	for _, pod := range host.Load.Pods {
		if last := len(p.kinds) - 1; needsRoom(pod) && (last < 0 || p.kinds[last].Needs != pod.Needs || len(pod.Volumes()) != len(p.kinds[last].Volumes())) {
			p.kinds = append(p.kinds, pod)
		}
	}
	for _, pod := range host.Load.Pods {
		p.add(pod, b.rulesOf(c, pod.Template), needsRoom(pod), pod.Terminating())
	}
	p.Empty = b.isEmpty(p)
	return p
}

func (b *rulebook) withoutPods(host state.StateNode) *Candidate {
	claim := host.Claim
	initialized := claim.Conditions.Get(karpenter.ConditionInitialized)
	p := &Candidate{
		StateNode: host, Drift: claim.Conditions.Get(karpenter.ConditionDrifted), IsDrifted: claim.Drifted(),
		Leaving: leaving(host, b.release),
		name:    host.Name(), zone: claim.Zone, pool: host.PoolLabel(),
		ClaimInitialized: initialized.True(), instanceTerminating: claim.Conditions.Get(karpenter.ConditionInstanceTerminating).True(),
		OptsOut: nodeOptsOut(b.release, host), HasGracePeriod: claim.TerminationGracePeriod != nil, QuietSince: claim.LastPodEvent, podSummary: podSummary{cost: 1},
	}
	p.capacity = room{capacityOf(host, corev1.ResourceCPU), capacityOf(host, corev1.ResourceMemory)}
	p.Lifetime = LifetimeOf(claim)
	if p.QuietSince.IsZero() {
		p.QuietSince = initialized.Since
	}
	if emptied := claim.Conditions.Get("Empty"); b.release.Has(release.EmptyCondition) && emptied.True() {
		p.QuietSince = emptied.Since
	}
	if node := host.Node; node != nil {
		p.NodeInitialized, p.notReady, p.doNotConsolidate = node.Initialized, !node.Ready, node.Annotations[DoNotConsolidate] == "true"
		p.Fullness = max(float64(host.Load.CPU)/float64(max(node.CPU, 1)), float64(host.Load.Memory)/float64(max(node.Memory, 1)))
	}
	return p
}

func (b *rulebook) isEmpty(p *Candidate) bool {
	return !b.blind && (p.Movers == 0 || b.release.Has(release.EmptyByCost) && p.cost <= 1)
}

func (p *Candidate) add(pod *state.Pod, rules *podRules, moves, terminating bool) {
	if moves {
		p.Movers++
		p.cost += rules.cost
	}
	if terminating {
		return
	}
	if rules.optsOut {
		p.OptOuts = append(p.OptOuts, pod)
	}
	shared := len(rules.pdbs) > 1
	if shared {
		p.overlaps = append(p.overlaps, overlap{rules.pdbs, pod})
	}
	for _, pdb := range rules.pdbs {
		// Replicas lie side by side, and a ready one is held whenever any other is.
		if last := len(p.guards) - 1; last >= 0 && p.guards[last].pdb == pdb && p.guards[last].shared == shared && p.guards[last].pod.Ready {
			continue
		}
		if p.guards == nil {
			p.guards = make([]guard, 0, cap(p.kinds))
		}
		p.guards = append(p.guards, guard{pdb, shared, pod})
	}
}

// Name is that of the host, without a visit to it.
func (p *Candidate) Name() string { return p.name }

func (p *Candidate) capacityOf(name corev1.ResourceName) int64 {
	switch name {
	case corev1.ResourceCPU:
		return p.capacity.cpu
	case corev1.ResourceMemory:
		return p.capacity.memory
	default:
		return capacityOf(p.StateNode, name)
	}
}

// PoolLabel is the label by which the node counts towards a pool.
func (p *Candidate) PoolLabel() state.PoolLabel { return p.pool }

// MayBeHeld is false for a node with no opt-out and no PDB.
func (p *Candidate) MayBeHeld() bool { return p.OptsOut || len(p.OptOuts)+len(p.guards) > 0 }

// CostReason is the reason for which the node would be consolidated.
func (p *Candidate) CostReason() Reason {
	if p.Empty {
		return Empty
	}
	return Underutilized
}

// MovingPods are those that need another node.
func (p *Candidate) MovingPods() []*state.Pod {
	return lo.Filter(p.Load.Pods, func(pod *state.Pod, _ int) bool { return needsRoom(pod) })
}

// QuietUntil is when the node's consolidateAfter ends; zero if it has none.
func (p *Candidate) QuietUntil(pool *karpenter.Pool) time.Time {
	if !p.ClaimInitialized {
		return time.Time{}
	}
	return quietUntil(p.QuietSince, pool)
}

func quietUntil(since time.Time, pool *karpenter.Pool) time.Time {
	if pool == nil || lo.FromPtr(pool.Disruption.ConsolidateAfter) == 0 {
		return time.Time{}
	}
	return since.Add(*pool.Disruption.ConsolidateAfter)
}

// candidateOf describes a node with the pods that are on it now.
func (c *Cluster) candidateOf(n *ExistingNode) *Candidate {
	switch {
	case n.behind:
		c.catchUp(n)
	case n.candidate == nil:
		n.candidate = CandidateOf(c.view, n.StateNode)
	}
	return n.candidate
}

// catchUp adds to a node's candidate the pods that it has gained; one that loses a pod loses its candidate.
// The result is the cluster's own, and has only what decides whether and when the node may go.
func (c *Cluster) catchUp(n *ExistingNode) {
	book, closed, p := c.rulebook(), c.closedPDBs(), n.candidate
	if p == nil || p.Load == n.Load {
		own := book.withoutPods(state.StateNode{Claim: n.Claim, Node: n.Node, Load: &state.Load{}})
		if p != nil {
			own.podSummary = podSummary{Movers: p.Movers, cost: p.cost, OptOuts: slices.Clip(p.OptOuts), overlaps: slices.Clip(p.overlaps), guards: slices.Clone(closed.guardsOf(p))}
			own.Load.Pods = p.Load.Pods
		}
		p = own
	}
	for pod, info := range n.described(len(p.Load.Pods), p.Movers) {
		if c.work++; info != nil {
			p.add(pod, c.evictionOf(pod, c.ownEntry(info)), true, info.terminating)
		} else {
			p.add(pod, c.evictionOf(pod, c.entryFor(pod.Template)), needsRoom(pod), pod.Terminating())
		}
	}
	p.Load.Pods, p.Empty = slices.Clip(n.pods), book.isEmpty(p)
	p.closed.Store(nil)
	p.QuietSince, p.ClaimInitialized, p.NodeInitialized = n.lastPodEvent, n.initialized, n.initialized && !c.view.Unread(karpenter.KindNode)
	n.candidate, n.behind = p, false
}

func (c *Cluster) poolOf(n *ExistingNode) *karpenter.Pool {
	if n.group.pool < 0 {
		return nil
	}
	return c.pools.pools[n.group.pool]
}

// quietUntil is when a node may be given pods for the sake of consolidation; zero for at any time.
func (c *Cluster) quietUntil(n *ExistingNode) time.Time {
	switch pool := c.poolOf(n); {
	case pool == nil || !c.view.Has(release.ConsolidateAfterOnTargets) || lo.FromPtr(pool.Disruption.ConsolidateAfter) == 0:
		return time.Time{}
	case n.changed:
		return quietUntil(n.lastPodEvent, pool)
	default:
		return c.candidateOf(n).QuietUntil(pool)
	}
}
