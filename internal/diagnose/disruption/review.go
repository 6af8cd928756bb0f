package disruption

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/controller"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Depth says how much of a host's way out to examine.
type Depth int

// The depths.
const (
	DriftOnly Depth = iota // replacement of the hosts that have drifted
	Quick                  // consolidation too, without asking whether it would pay
	Simulated              // and where the pods would go, at what price
)

// Review is every blocker of a set of hosts.
type Review struct {
	// Findings are the worst first, and then by the number of hosts held.
	Findings []finding.Finding
	Hosts    []Status
	// Unsimulated counts the hosts for which the work that one question may take ran out.
	Unsimulated int

	// assumed is what the simulation took for granted, and stranding has the first move that goes although a pod would get no node.
	assumed   simulate.Assumptions
	stranding *simulate.Move
	view      *diagnose.View
	depth     Depth
	// pools groups the hosts that are not leaving.
	pools    []poolHosts
	settings []*sharedSetting
	// folded are the holds that share one finding.
	folded []*countedHold
}

type countedHold struct {
	*simulate.Hold
	tally
}

type poolHosts struct {
	pool  *karpenter.Pool
	hosts []*Status
}

// Findings returns what keeps drifted and empty nodes from going, where that calls for someone to act.
func Findings(v *diagnose.View) []finding.Finding {
	return slices.DeleteFunc(Examine(v, simulate.Due(v.Reading), Quick).Findings, func(f finding.Finding) bool { return f.Severity == finding.Info })
}

// Halted says why Karpenter disrupts nothing at all in some pools.
func Halted(v *diagnose.View, pools []*karpenter.Pool) []finding.Finding {
	managed := func(pool *karpenter.Pool) bool { return len(controller.DownFor(v, pool.Template.Class)) == 0 }
	if down := controller.Down(v); len(down) > 0 && (len(pools) == 0 || !lo.EveryBy(pools, managed)) {
		return down
	}
	for _, pool := range pools {
		if stalled := controller.Stalls(v, pool); len(stalled) > 0 {
			return stalled
		}
	}
	return nil
}

// Examine finds every blocker of some hosts.
func Examine(v *diagnose.View, hosts []*simulate.Candidate, depth Depth) *Review {
	return StartExamining(v, hosts, depth)()
}

// StartExamining is [Examine] for a caller that has other work while the longest simulation runs.
func StartExamining(v *diagnose.View, hosts []*simulate.Candidate, depth Depth) (finish func() *Review) {
	r := &Review{view: v, depth: depth}
	if len(hosts) == 0 {
		return func() *Review { return r }
	}
	merge := r.startMerge(hosts)
	return func() *Review {
		r.examine(hosts, merge)
		return r
	}
}

func (r *Review) examine(hosts []*simulate.Candidate, merge func() *simulate.Move) {
	r.Hosts = make([]Status, len(hosts))
	r.group(hosts)
	for _, group := range r.pools {
		r.checkPolicy(group)
	}
	r.reportSettings()
	noteMoves := r.startMoves(merge)
	holds, mayBeHeld := r.findHolds()
	// The rest judge their severity by whether a host would otherwise go.
	noteMoves()
	r.checkHolds(holds, mayBeHeld)
	for _, group := range r.pools {
		r.checkBudgets(group)
	}
	slices.SortStableFunc(r.Findings, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.Severity.Rank(), b.Severity.Rank()), cmp.Compare(b.Count, a.Count))
	})
}

func (r *Review) group(hosts []*simulate.Candidate) {
	index := map[state.PoolLabel]int{}
	var label state.PoolLabel
	at, expiryWaits := -1, r.view.Has(release.GracefulExpiry)
	for i, p := range hosts {
		if at < 0 || p.PoolLabel() != label {
			var known bool
			label = p.PoolLabel()
			if at, known = index[label]; !known {
				at, index[label] = len(r.pools), len(r.pools)
				r.pools = append(r.pools, poolHosts{simulate.PoolOf(r.view.Reading, p), make([]*Status, 0, inOnePool(hosts[i:]))})
			}
		}
		r.Hosts[i].Candidate, r.Hosts[i].Pool = p, r.pools[at].pool
		if expiryWaits {
			expiry := waitingExpiry(r.view, p.Claim)
			r.Hosts[i].expired = !expiry.IsZero() && !expiry.After(r.view.Now)
		}
		if !p.Leaving {
			r.pools[at].hosts = append(r.pools[at].hosts, &r.Hosts[i])
		}
	}
	r.pools = slices.DeleteFunc(r.pools, func(group poolHosts) bool { return len(group.hosts) == 0 })
}

// inOnePool counts the hosts up to the first of another pool.
func inOnePool(hosts []*simulate.Candidate) (count int) {
	for count < len(hosts) && hosts[count].PoolLabel() == hosts[0].PoolLabel() {
		count++
	}
	return count
}

// tally counts the hosts that one blocker holds, each under the most pressing reason.
type tally struct {
	hosts                         []*simulate.Candidate
	drifted, expired, empty, idle int
	// wanted counts those that Karpenter has a reason to take.
	wanted int
}

// count notes a host whose consolidation, or replacement, the blocker holds up.
func (r *Review) count(t *tally, s *Status, cost, drift bool) {
	switch {
	case drift && s.IsDrifted:
		t.drifted++
		t.wanted++
	case drift && s.expired && r.depth != DriftOnly:
		t.expired++
		t.wanted++
		t.hosts = append(t.hosts, s.Candidate)
		return
	case !cost || r.depth == DriftOnly:
		return
	case s.Empty:
		t.empty++
	default:
		t.idle++
	}
	if (!drift || !s.IsDrifted) && !s.ForCost.Off && (s.Empty || s.Move.Pays()) {
		t.wanted++
	}
	t.hosts = append(t.hosts, s.Candidate)
}

// effect ends a sentence that starts "It keeps".
func (t *tally) effect() string {
	var parts []string
	if t.drifted > 0 {
		parts = append(parts, text.Count(t.drifted, "drifted node")+" from being replaced")
	}
	if t.expired > 0 {
		parts = append(parts, text.Count(t.expired, "expired node")+" from being replaced")
	}
	if t.empty > 0 {
		parts = append(parts, text.Count(t.empty, "empty node")+" from being removed")
	}
	if t.idle > 0 {
		parts = append(parts, text.Count(t.idle, "node")+" from being consolidated")
	}
	return strings.Join(parts, " and ")
}

// report adds a finding whose summary states a cause, without a full stop.
func (r *Review) report(f finding.Finding, t *tally) {
	Cover(&f, t.hosts)
	f.Summary += ". This keeps " + t.effect() + "."
	r.Findings = append(r.Findings, f)
}

// findHolds returns them with the hosts that their places are among.
func (r *Review) findHolds() (_ []*simulate.Hold, among []*Status) {
	simulate.ReadHolders(r.view.Reading, len(r.Hosts))
	among = make([]*Status, 0, len(r.Hosts))
	for _, group := range r.pools {
		for _, s := range group.hosts {
			if s.MayBeHeld() {
				among = append(among, s)
			}
		}
	}
	return simulate.Holds(r.view.Reading, lo.Map(among, func(s *Status, _ int) *simulate.Candidate { return s.Candidate }), simulate.Underutilized), among
}

func (r *Review) checkHolds(found []*simulate.Hold, among []*Status) {
	var holds []*countedHold
	for _, hold := range found {
		c, code := &countedHold{Hold: hold, tally: tally{hosts: hold.Hosts[:0]}}, codesOf(HoldCode(hold))
		for _, at := range hold.Places {
			s := among[at]
			until := holdEnd(r.view, hold, s.Candidate)
			stopsDrift := hold.Kind == simulate.HeldByNode || !s.HasGracePeriod
			s.ForCost.block(code, until)
			if stopsDrift {
				s.ForDrift.block(code, until)
			}
			r.count(&c.tally, s, true, stopsDrift)
		}
		if hold.Hosts = c.hosts; len(c.hosts) > 0 {
			holds = append(holds, c)
		}
	}
	slices.SortStableFunc(holds, func(a, b *countedHold) int {
		return cmp.Or(cmp.Compare(min(b.wanted, 1), min(a.wanted, 1)), cmp.Compare(len(b.hosts), len(a.hosts)))
	})
	r.reportHolds(holds, MaxHolds)
}

// WithMoreHolds returns the findings, with one each for up to so many of the holds that they fold into one.
func (r *Review) WithMoreHolds(most int) []finding.Finding {
	more := &Review{view: r.view, Findings: lo.Filter(r.Findings, func(f finding.Finding, _ int) bool { return f.Count > 0 })}
	more.reportHolds(r.folded, most)
	return more.Findings
}

func (r *Review) reportHolds(holds []*countedHold, most int) {
	shown := min(len(holds), most)
	for _, c := range holds[:shown] {
		r.reportHold(c.Hold, &c.tally)
	}
	if r.folded = holds[shown:]; len(r.folded) > 0 {
		folded := FoldHolds(lo.Map(r.folded, func(c *countedHold, _ int) *simulate.Hold { return c.Hold }), "hold")
		folded.Count, folded.Affected = 0, nil // it must not outrank the holds that are shown
		r.Findings = append(r.Findings, folded)
	}
}

// holdEnd is when a hold lets go of one host; zero if that is unknown.
func holdEnd(v *diagnose.View, h *simulate.Hold, p *simulate.Candidate) (last time.Time) {
	if h.Kind != simulate.HeldByPod {
		return last
	}
	for _, pod := range p.OptOuts {
		if pod.Namespace != h.Pod.Namespace || pod.Workload != h.Pod.Workload {
			continue
		}
		end := simulate.OptOutOf(v.Reading, pod.Template).End(pod)
		if end.IsZero() {
			return end
		}
		if end.After(last) {
			last = end
		}
	}
	return last
}

func (r *Review) reportHold(hold *simulate.Hold, t *tally) {
	f := DescribeHold(r.view, hold)
	// An opt-out is a choice, and a PDB that stays closed is a fault.
	if chosen := hold.Kind == simulate.HeldByNode || hold.Kind == simulate.HeldByPod; HoldMayPass(r.view, hold) || chosen && t.wanted == 0 {
		f.Severity = finding.Info
	}
	if hold.Kind == simulate.HeldByTwoPDBs && !r.view.Has(release.TwoPDBsBlock) {
		f.Summary += " (this release does not check, so it may delete a node whose drain then never ends)"
	}
	r.report(f, t)
}
