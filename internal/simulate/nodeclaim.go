package simulate

import (
	"cmp"
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// NodeClaim is a node that Karpenter would ask for.
type NodeClaim struct {
	Template *NodeClaimTemplate
	Pool     *karpenter.Pool
	Fit
	// Fault says why the claim will come to nothing. Karpenter tries no other pool then.
	Fault *ClaimFault

	pool int
	// id stands for its hostname.
	id    hostID
	infos []*PodInfo
	load  Load
	// roomiest is a type that holds the load, or -1. While it does, the types are not sorted out, and may be too many.
	roomiest int
	unsorted bool
	// most is at least the free CPU and memory on any of the types, before the load.
	most room
	// counted is what it counts as against its pool's limits.
	counted Load
	// turn orders the claims that have as many pods.
	turn   int
	unsure bool
}

// ClaimFault is a claim's fault.
type ClaimFault struct {
	Kind ClaimFaultKind
	// Unmet is the minValues in question, and Reserved the types that reservations have.
	Unmet    *Obstacle
	Reserved catalog.Set
}

// ClaimFaultKind is the sort of fault.
type ClaimFaultKind int

// The kinds.
const (
	// NarrowedTooFar: the API server refuses a claim with fewer values than its minValues.
	NarrowedTooFar ClaimFaultKind = iota
	// TooFewReserved: Karpenter pins the claim to reservations, whose types then miss the minValues.
	TooFewReserved
	// NoImage: the class has no image for the types, which Karpenter does not check before it launches.
	NoImage
)

// Verdict is Yes when nothing that the claim rests on is unknown.
func (n *NodeClaim) Verdict() Verdict {
	if n.unsure {
		return Maybe
	}
	return n.Fit.Verdict()
}

// Pods are those that it is for.
func (n *NodeClaim) Pods() []*state.Pod { return PodsOf(n.infos) }

// Options are the machines that would hold its pods, cheapest first.
func (n *NodeClaim) Options() []Option { return n.Template.Options(&n.Selection) }

// discard is for a move that nobody keeps. Settling tries thousands, and claims are large.
func (c *Cluster) discard(m *Move) { c.spareClaims = append(c.spareClaims, m.Replacements...) }

func (c *Cluster) spareClaim() *NodeClaim {
	last := len(c.spareClaims) - 1
	if last < 0 {
		return &NodeClaim{}
	}
	n := c.spareClaims[last]
	c.spareClaims = c.spareClaims[:last]
	return n
}

// finish is called once no more pods come.
func (n *NodeClaim) finish() {
	t := n.Template
	if n.unsorted {
		t.carry(&n.Fit, &n.load)
		n.unsorted = false
	}
	if unmet := t.narrowedTooFar(&n.Fit); unmet != nil {
		n.Fault = &ClaimFault{Kind: NarrowedTooFar, Unmet: unmet}
	} else if reserved := n.reserved(); !reserved.Empty() && t.tooFew(&reserved) != nil {
		n.Fault = &ClaimFault{Kind: TooFewReserved, Unmet: t.tooFew(&reserved), Reserved: reserved}
	} else if !n.Open && !n.Types.Meets(&t.imaged) {
		n.Fault = &ClaimFault{Kind: NoImage}
	}
}

// take gives the claim a fit whose types all hold its load, and notes the one with most room for more like a pod.
func (n *NodeClaim) take(f *Fit, pod *Load) {
	t := n.Template
	t.keepMinValues(f)
	n.Fit, n.unsorted, n.roomiest, n.most = *f, false, -1, room{}
	if f.Open {
		n.most = room{catalog.Plenty, catalog.Plenty}
	}
	best := int64(-1)
	for i := range f.Types.All() {
		allocatable, copies := &t.Sizes[i].Allocatable, int64(catalog.Plenty)
		n.most = room{max(n.most.cpu, allocatable[catalog.CPU]), max(n.most.memory, allocatable[catalog.Memory])}
		if free := allocatable[catalog.CPU] - n.load.Amounts[catalog.CPU]; free < best*pod.Amounts[catalog.CPU] {
			continue
		}
		for r, each := range &pod.Amounts {
			if each > 0 {
				copies = min(copies, (allocatable[r]-n.load.Amounts[r])/each)
			}
		}
		if copies > best {
			n.roomiest, best = i, copies
		}
	}
}

// mayHold is a quick test, by CPU and memory, of whether one of the claim's types has room for more.
func (n *NodeClaim) mayHold(more room) bool {
	return n.most.holds(room{n.load.Amounts[catalog.CPU] + more.cpu, n.load.Amounts[catalog.Memory] + more.memory})
}

// roomiestHolds reports that a larger load needs no look at the other types.
func (n *NodeClaim) roomiestHolds(total *Load) bool {
	t := n.Template
	if n.roomiest < 0 || len(t.minValues) > 0 {
		return false
	}
	daemons := &t.DaemonsOn(n.roomiest).Load
	all := total.plus(daemons)
	return !total.clashes(daemons) && t.holds(n.roomiest, &all, 0)
}

// compareClaims is the order in which Karpenter tries them: those with the fewest pods first.
func compareClaims(a, b *NodeClaim) int {
	return cmp.Or(cmp.Compare(len(a.infos), len(b.infos)), cmp.Compare(a.turn, b.turn))
}

// confinement is what rules between pods ask of a new node.
type confinement struct {
	wanted requirement.Set
	// pickOne are the keys of which the node must then have just one value.
	pickOne []string
	// broken is the first rule that leaves no domain, and unsure is set when one may know of more.
	broken *rule
	unsure bool
}

// confine applies a pod's rules at one step to a new node with some requirements.
func (c *Cluster) confine(s *shape, at step, host hostID, node requirement.Set) (to confinement) {
	for _, r := range s.rules {
		if r.until <= at.number {
			continue
		}
		if r.byHost {
			if !r.allowsHost(host) {
				return confinement{broken: r}
			}
			continue
		}
		key := r.canonical
		names, pickOne := c.allowedDomains(r, s.nodeSteps[at.node].required.Get(key), node.Get(key).And(to.wanted.Get(key)))
		to.unsure = to.unsure || r.partial
		switch {
		case len(names) > 0:
			if to.wanted = to.wanted.And(requirement.In(key, names...)); pickOne && len(names) > 1 {
				to.pickOne = append(to.pickOne, key)
			}
		// A domain that we do not know of may be free, or the only one.
		case r.partial && (r.kind != Affinity || r.self) && !node.Has(key):
		default:
			return confinement{broken: r}
		}
	}
	return to
}

// obey narrows a fit to a confinement, and reports whether a machine is left.
func (t *NodeClaimTemplate) obey(f *Fit, to *confinement) bool {
	if to.unsure {
		f.sure = catalog.Set{}
	}
	return len(to.wanted) == 0 || t.require(f, to.wanted) && t.meetsMinValues(f)
}

// keepAvailable leaves the machines that are to be had now, in the first of the tied domains that has one.
func (c *Cluster) keepAvailable(t *NodeClaimTemplate, f *Fit, pickOne []string) bool {
	available := func(f *Fit) bool {
		for _, only := range c.unavailable {
			t.narrow(&f.Selection, only)
		}
		c.ledger.narrow(t, &f.Selection)
		f.keep(new(f.Available()))
		return f.possible() && t.meetsMinValues(f)
	}
	for _, key := range pickOne {
		names, _ := f.Requirements.Get(key).Values()
		if !slices.ContainsFunc(names, func(name string) bool {
			picked := *f
			if !t.require(&picked, requirement.Set{requirement.In(key, name)}) || !available(&picked) {
				return false
			}
			*f = picked
			return true
		}) {
			return false
		}
	}
	return available(f)
}
