package disruption

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// One question simulates the emptiest hosts, up to these bounds. They count work and not time, so
// that the same cluster gives the same answer.
const (
	maxAppraisals = 30
	maxEffort     = 6_000_000
	maxTrials     = 50
)

// simulation asks where the pods of hosts would go.
type simulation struct {
	*Review
	packer *packer
	groups moveGroups
	// trials counts the drifted hosts that were packed only because some node is stuck.
	trials int
}

func (r *Review) checkMoves() {
	if !r.view.Read(karpenter.KindPod) || !r.view.Read(karpenter.KindNode) {
		return
	}
	sim := &simulation{Review: r}
	var candidates []*Status
	for _, group := range r.pools {
		if group.pool == nil || group.pool.Static() {
			continue
		}
		launcher := newLauncher(r.view, group.pool)
		for _, s := range group.hosts {
			forCost := r.depth == Simulated && !s.Empty && !s.ForCost.Off
			if !s.nodeInitialized || !forCost && !s.IsDrifted {
				continue
			}
			if sim.checkStranded(s, launcher, forCost); forCost && s.Move == nil {
				candidates = append(candidates, s)
			}
		}
	}
	sim.appraiseEmptiest(candidates)
	for _, group := range sim.groups.all {
		r.report(group.describe(r.view), &group.tally)
	}
}

func (sim *simulation) pack(s *Status, pods []*state.Pod, reason Reason) (packing, bool) {
	if sim.packer == nil {
		sim.packer = newPacker(sim.view)
	}
	if sim.packer.effort > maxEffort {
		sim.Unsimulated++
		return packing{}, false
	}
	sim.packer.effort += len(pods) * labelsEffort
	return sim.packer.pack(s.Profile, pods, reason), true
}

// checkStranded looks for pods that no pool would launch a node for, and no other node has room for.
func (sim *simulation) checkStranded(s *Status, launcher *launcher, forCost bool) {
	v := sim.view
	tight, displaced := s.IsDrifted && scheduling.NearLimit(v, s.Pool, s.Claim), leavesItsZone(v, s)
	cannotLaunch := func(pod *state.Pod) bool {
		return !launcher.takes(pod, s.Claim.Zone) || tight && outgrows(v, s, pod) || displaced && scheduling.Unspread(v, pod) != nil
	}
	if !tight && !displaced && launcher.suitsAll(s) || !slices.ContainsFunc(s.kinds, cannotLaunch) {
		sim.checkOtherwiseStuck(s)
		return
	}
	// Drift has more nodes to choose from, and leaves out the pods that it will have to force off.
	pods := moversOf(s.Profile, func(pod *state.Pod) bool { return cannotLaunch(pod) && (forCost || !sim.forcedOff(s, pod)) })
	packed, done := sim.pack(s, pods, Drifted)
	move := &Move{packing: packed, outcome: stranded}
	switch {
	case !done:
		s.Move = &Move{}
	case len(packed.left) > 0:
		stopsDrift := slices.ContainsFunc(packed.left, func(pod *state.Pod) bool { return !sim.forcedOff(s, pod) })
		s.Move, move.verdict = move, heardOf(sim.view).unplacedOn(s)
		sim.groups.add(sim.Review, s, move, true, stopsDrift)
	}
}

// checkOtherwiseStuck is for a host whose pods all have a pool.
func (sim *simulation) checkOtherwiseStuck(s *Status) {
	if !s.IsDrifted {
		return
	}
	var packed packing
	if sim.depth != Quick && unreadyTaker(sim.view, s.kinds) != nil {
		if sim.trials++; sim.trials > maxTrials {
			sim.Unsimulated++
		} else {
			packed, _ = sim.pack(s, moversOf(s.Profile, func(pod *state.Pod) bool { return !sim.forcedOff(s, pod) }), Drifted)
		}
	}
	if verdict := heardOf(sim.view).unplacedOn(s); verdict != nil || packed.unready != nil {
		sim.groups.add(sim.Review, s, &Move{packing: packed, verdict: verdict, outcome: lo.Ternary(packed.unready != nil, ontoUnready, unknown)}, false, true)
	}
}

func (h heard) unplacedOn(s *Status) *state.Event {
	if len(h.unplaced) == 0 || !s.IsDrifted {
		return nil
	}
	return h.unplaced[s.Name()]
}

// forcedOff reports a pod for which Karpenter finds no place, since it does not expect to evict it before the grace period ends.
func (sim *simulation) forcedOff(s *Status, pod *state.Pod) bool {
	if !s.hasGracePeriod {
		return false
	}
	if slices.Contains(s.optOuts, pod) {
		return true
	}
	pdbs := rulebookOf(sim.view).rulesOf(sim.view.Cluster, pod.Template).pdbs
	if len(pdbs) != 1 {
		return len(pdbs) > 1
	}
	pdb := sim.view.PDBs()[pdbs[0]]
	return blocksFully(pdb) && (!alwaysEvictsUnready(pdb) || !pod.Unready)
}

func (sim *simulation) appraiseEmptiest(candidates []*Status) {
	slices.SortStableFunc(candidates, func(a, b *Status) int { return cmp.Compare(a.fullness, b.fullness) })
	sim.Unsimulated += max(len(candidates)-maxAppraisals, 0)
	for _, s := range candidates[:min(len(candidates), maxAppraisals)] {
		pods := moversOf(s.Profile, func(*state.Pod) bool { return true })
		packed, done := sim.pack(s, pods, Underutilized)
		if !done {
			continue
		}
		s.Move = &Move{packing: packed, verdict: verdictOn(sim.view, s.Profile)}
		if s.Move.appraise(sim.view, s); sim.packer.metQuiet && !s.Move.Pays() {
			later := &Move{packing: sim.packer.packLater(s.Profile, pods)}
			if later.appraise(sim.view, s); later.Pays() && !later.from.IsZero() {
				s.Move = later
			}
		}
		sim.groups.add(sim.Review, s, s.Move, true, false)
	}
}
