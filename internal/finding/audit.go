package finding

// Settings that will hurt later.
var (
	AuditImageLatest = define("audit.image_latest",
		"A class follows the newest image, so each release replaces its nodes, untested.",
		"Pin the image that the nodes run now, and raise it on purpose.")
	AuditSpotFewTypes = define("audit.spot_few_types",
		"A spot pool allows fewer than five instance types, so one shortage can take most of it.",
		"Allow more instance families and sizes.")
	AuditSpotOneZone = define("audit.spot_one_zone",
		"A spot pool launches in one zone only.",
		"Allow more zones, and select subnets in them.")
	AuditNoInterruptionQueue = define("audit.no_interruption_queue",
		"Spot nodes are reclaimed without a drain, because Karpenter gets no warning.",
		"Set the controller's interruption queue.")
	AuditNoLimits = define("audit.no_limits",
		"Nothing bounds how much a pool launches.",
		"Set spec.limits.")
	AuditLimitNear = define("audit.limit_near",
		"A pool uses 90% or more of a limit, past which it can neither grow nor replace a node.",
		"Raise the limit.")
	AuditBudgetNeverAllows = define("audit.budget_never_allows",
		"A pool's budgets allow no node to be disrupted for some reason, at any time.",
		"Allow at least one node, within a window if need be.")
	AuditBudgetUnlimited = define("audit.budget_unlimited",
		"A pool's budgets leave a reason unlimited, outside their windows or always. The default of 10% applies only when there are none.",
		"Add a budget without a schedule.")
	AuditPDBNeverAllows = define("audit.pdb_never_allows",
		"A PDB, or two over one pod, can never allow an eviction from Karpenter's nodes.",
		"Let one pod go at a time.")
	AuditExpiryWithoutGrace = define("audit.expiry_without_grace",
		"Nodes will expire under pods that block a drain, and nothing bounds the drain.",
		"Set terminationGracePeriod on the pool.")
	AuditPoolsOverlap = define("audit.pools_overlap",
		"Pools of equal weight can launch the same node for the same pods, so their names decide.",
		"Give the preferred pool a higher weight, or taint the special one.")
	AuditRequirementUnmeetable = define("audit.requirement_unmeetable",
		"New nodes do not meet their own pool's requirements, which replaces them for ever.",
		"Remove the requirement, or the label that contradicts it.")
	AuditControllerOnOwnNode = define("audit.controller_on_own_node",
		"The controller runs on a node that it manages, and may remove the last one that it can run on.",
		"Run it on a node group or on Fargate.")
	AuditAPIRemoved = define("audit.api_removed",
		"An API or setting in use is removed by a later release of Karpenter or Kubernetes.",
		"Migrate before the upgrade.")
	AuditVersionTooOld = define("audit.version_too_old",
		"This release of Karpenter does not support this release of Kubernetes.",
		"Upgrade Karpenter.")
)
