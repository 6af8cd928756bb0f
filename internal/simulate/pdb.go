package simulate

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// Needed is how many of a number of pods a PDB keeps. One that sets neither bound keeps them all.
func Needed(pdb *state.PDB, pods int) int {
	if limit := pdb.Spec.MaxUnavailable; limit != nil {
		spare, _ := intstr.GetScaledValueFromIntOrPercent(limit, pods, true)
		return max(pods-spare, 0)
	}
	if floor, err := intstr.GetScaledValueFromIntOrPercent(pdb.Spec.MinAvailable, pods, true); err == nil {
		return floor
	}
	return pods
}

// NeverAllows reports whether a PDB would allow no eviction with all of a number of pods ready.
func NeverAllows(pdb *state.PDB, pods int) bool { return pods > 0 && Needed(pdb, pods) >= pods }

// blocksFully is Karpenter's narrower test, which goes by the spec alone.
func blocksFully(pdb *state.PDB) bool {
	spare, floor := pdb.Spec.MaxUnavailable, pdb.Spec.MinAvailable
	return spare != nil && (spare.String() == "0" || spare.String() == "0%") || floor != nil && floor.String() == "100%"
}

// AlwaysEvictsUnready reports a PDB that does not count for a pod that is not ready.
func AlwaysEvictsUnready(pdb *state.PDB) bool {
	policy := pdb.Spec.UnhealthyPodEvictionPolicy
	return policy != nil && *policy == policyv1.AlwaysAllow
}

// reschedulable reports a pod that Karpenter finds a place for when its node goes. It finds none for
// one that it does not expect to evict: that opts out, or whose PDBs can never allow it.
func (c *Cluster) reschedulable(pod *state.Pod) bool {
	return needsRoom(pod) && c.evictable(pod, c.entryFor(pod.Template))
}

func (c *Cluster) evictable(pod *state.Pod, entry *templateInfo) bool {
	switch rules := c.evictionOf(pod, entry); {
	case rules.optsOut && c.optsOutNow(pod):
		return false
	case len(rules.pdbs) > 1:
		return pod.Terminating()
	}
	return entry.blockedBy == nil || pod.Terminating() || AlwaysEvictsUnready(entry.blockedBy) && pod.Unready
}
