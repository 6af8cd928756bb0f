package disruption

import (
	"cmp"
	"slices"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/scheduling"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// One question simulates the emptiest hosts, up to these bounds. They count work and not time, so
// that the same cluster gives the same answer.
const (
	maxAppraisals = 30
	maxEffort     = 6_000_000
)

// simulation asks where the pods of hosts would go.
type simulation struct {
	*Review
	packer *packer
	groups moveGroups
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
		usual, outgrown := newLauncher(r.view, group.pool), newLauncher(r.view, nil)
		for _, s := range group.hosts {
			forCost := r.depth == Simulated && !s.Empty && !s.ForCost.Off
			if !s.nodeInitialized || !forCost && !s.IsDrifted {
				continue
			}
			launcher := usual
			if s.IsDrifted && scheduling.OutgrowsLimit(r.view, group.pool, s.Claim) != "" {
				launcher = outgrown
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
	cannotLaunch := func(pod *state.Pod) bool { return !launcher.takes(pod, s.Claim.Zone) }
	if launcher.suitsAll(s) || !slices.ContainsFunc(s.kinds, cannotLaunch) {
		if event := heardOf(sim.view).unplacedOn(s); event != nil {
			sim.groups.add(sim.Review, s, &Move{verdict: event}, false, true)
		}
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

func (h heard) unplacedOn(s *Status) *state.Event {
	if len(h.unplaced) == 0 || !s.IsDrifted {
		return nil
	}
	return h.unplaced[s.Name()]
}

func (sim *simulation) forcedOff(s *Status, pod *state.Pod) bool {
	return s.hasGracePeriod && slices.Contains(s.optOuts, pod)
}

func (sim *simulation) appraiseEmptiest(candidates []*Status) {
	slices.SortStableFunc(candidates, func(a, b *Status) int { return cmp.Compare(a.fullness, b.fullness) })
	sim.Unsimulated += max(len(candidates)-maxAppraisals, 0)
	for _, s := range candidates[:min(len(candidates), maxAppraisals)] {
		packed, done := sim.pack(s, moversOf(s.Profile, func(*state.Pod) bool { return true }), Underutilized)
		if !done {
			continue
		}
		s.Move = &Move{packing: packed, verdict: verdictOn(sim.view, s.Profile)}
		s.Move.appraise(sim.view, s)
		sim.groups.add(sim.Review, s, s.Move, true, false)
	}
}
