package history

import "slices"

// The reasons of the events that tell of something that happened. Karpenter's other events repeat a
// state, which the objects show better.
var (
	// LaunchFailureReasons outlive a claim whose launch failed.
	LaunchFailureReasons = []string{"InsufficientCapacityError", "NodeClassNotReady", "AsyncProvisioningError"}
	// MachineReasons are about claims and nodes.
	MachineReasons = slices.Concat(LaunchFailureReasons, []string{
		"DisruptionTerminating", "DeprovisioningTerminating",
		"SpotInterrupted", "SpotRebalanceRecommendation", "InstanceStopping", "InstanceTerminating", "InstanceUnhealthy",
		"CapacityReservationInstanceInterrupted", "TerminatingOnInterruption",
		"Launched", "Registered", "Finalized",
	})
	// PodReasons are those with which Karpenter, a kubelet or the scheduler ends a pod.
	PodReasons = []string{"Evicted", "Disrupted", "Preempted"}
	// Reasons are all of them.
	Reasons = slices.Concat(MachineReasons, PodReasons)
)
