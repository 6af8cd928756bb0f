package history

// Reasons are those of the events that tell of something that happened to a machine or its pods.
// Karpenter's other events repeat a state, which the objects show better.
var Reasons = []string{
	"InsufficientCapacityError", "NodeClassNotReady", "AsyncProvisioningError",
	"DisruptionTerminating", "DeprovisioningTerminating",
	"SpotInterrupted", "SpotRebalanceRecommendation", "InstanceStopping", "InstanceTerminating", "InstanceUnhealthy",
	"CapacityReservationInstanceInterrupted", "TerminatingOnInterruption",
	"Launched", "Registered", "Finalized",
	"Evicted", "Disrupted", "Preempted",
}
