package finding

// What has already happened.
var (
	HistoryNodeRemoved = define("history.node_removed",
		"A node was removed, or is being removed. The finding says why, or that no record does.",
		"None needed if the reason is expected.")
	HistoryPodsEvicted = define("history.pods_evicted",
		"Pods of a workload ended because their node was removed.",
		"Give the workload a PodDisruptionBudget and spare replicas, or keep disruption to a window with a budget.")
	HistoryOtherRestart = define("history.other_restart",
		"Pods of a workload were restarted by their kubelet or the scheduler, and not by Karpenter.",
		"Look at the workload itself, with kubectl describe pod.")
	HistoryLaunchLoop = define("history.launch_loop",
		"A pool launched claims in three or more rounds, and none gave a node.",
		"Mend the launch error that the finding names.")
	HistoryDriftLoop = define("history.drift_loop",
		"Three or more generations of a pool's nodes each drifted within half an hour of launch.",
		"Find the requirement that new nodes do not meet, or the writer that keeps editing the pool or class, with show_drift.")
	HistoryConsolidationLoop = define("history.consolidation_loop",
		"Three or more generations of a pool's nodes were each consolidated within half an hour of launch.",
		"Raise consolidateAfter, and look for preferred affinity or spread that consolidation ignores and the scheduler does not.")
)
