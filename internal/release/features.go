package release

import (
	"slices"

	"github.com/samber/lo"
)

// Feature is a behaviour that only some releases have.
type Feature struct {
	// removed is the first release without it; zero while the newest has it.
	first, removed Number
	set            Features
}

// Features is a set of features.
type Features uint64

// defined counts the features, each of which takes a bit of a set.
var defined int

func between(first, removed Number) Feature {
	defined++
	return Feature{first, removed, 1 << (defined - 1)}
}

func since(major, minor uint) Feature { return between(At(major, minor), 0) }

func before(removed Number) Feature { return between(0, removed) }

// In reports whether a release has the feature.
func (f Feature) In(n Number) bool { return n >= f.first && (f.removed == 0 || n < f.removed) }

// Change is the release that brought the feature or, if it is gone, the one that removed it.
func (f Feature) Change() Number { return max(f.first, f.removed) }

// Set holds the feature alone.
func (f Feature) Set() Features { return f.set }

// The API and the controller's settings.
var (
	// V1API is the karpenter.sh/v1 generation, with objects stored in it.
	V1API = since(1, 0)
	// SettingsInEnvironment takes settings from variables and flags, not from a ConfigMap.
	SettingsInEnvironment = since(0, 33)
	// ClassConditions gives a class a Ready condition, and launches nothing from one without it.
	ClassConditions = since(0, 37)
	// DriftGate is a feature gate that can turn drift off.
	DriftGate = before(At(1, 0))
	// DriftByDefault detects drift unless told not to.
	DriftByDefault = since(0, 33)
	// ReservedCapacity launches into capacity reservations, behind a feature gate.
	ReservedCapacity = since(1, 3)
	// ReservedCapacityByDefault has the ReservedCapacity feature gate on unless told otherwise.
	ReservedCapacityByDefault = since(1, 6)
	// PreferencePolicy is the setting PREFERENCE_POLICY.
	PreferencePolicy = since(1, 4)
	// MinValuesPolicy is the setting MIN_VALUES_POLICY.
	MinValuesPolicy = since(1, 6)
	// NodeOverlays change prices and capacity, behind a feature gate.
	NodeOverlays = since(1, 7)
	// SchedulerConfig is the setting SCHEDULER_CONFIG, which gives pods a default topology spread.
	SchedulerConfig = since(1, 15)
)

// Scheduling.
var (
	// ListedLabels has no well-known label but those that package provider lists.
	ListedLabels = between(At(0, 33), Newest+1)
	// KubernetesLabels lets a pod or a pool use any label under kubernetes.io and k8s.io. Earlier releases ignore
	// the pod, and refuse the pool, for most of them.
	KubernetesLabels = since(1, 9)
	// CapacityTypeChecked ignores a pod that asks only for capacity types that there are not.
	CapacityTypeChecked = since(1, 5)
	// PreferencesChecked ignores a pod for a restricted label in a preferred node affinity too.
	PreferencesChecked = before(At(1, 5))
	// SkipsDRA launches nothing for a pod with resource claims. Earlier releases overlook the claims.
	SkipsDRA = since(1, 7)
	// SoftEvictionReserved takes the larger of evictionHard and evictionSoft off allocatable.
	SoftEvictionReserved = before(At(1, 9))
	// KubeletInAnnotation takes the kubelet's settings from a converted pool's annotation, if it has one.
	KubeletInAnnotation = before(At(1, 1))
	// BottlerocketSoftEviction passes evictionSoft on to Bottlerocket.
	BottlerocketSoftEviction = since(1, 5)
	// NodeLimit stops at limits.nodes in a pool without replicas. Earlier releases stop only once past it, or never.
	NodeLimit = since(1, 11)
	// AllVolumeTerms reads every alternative of a volume's topology, not only the first.
	AllVolumeTerms = since(1, 13)
	// DaemonOverheadByType counts a DaemonSet only on the instance types that it can run on, not on all of a pool's.
	DaemonOverheadByType = since(1, 14)
	// SpreadsByTolerations counts a spread apart for each set of tolerations, and so anew once a pod is made to tolerate PreferNoSchedule.
	SpreadsByTolerations = since(1, 3)
)

// The life of a claim.
var (
	// VolumeDetachWait keeps a drained machine until its volumes are detached.
	VolumeDetachWait = since(1, 0)
	// NodeRepair replaces unhealthy nodes, behind a feature gate.
	NodeRepair = since(1, 1)
	// RepairsAgentConditions repairs for the conditions of the node monitoring agent too, not only for Ready=False.
	RepairsAgentConditions = since(1, 2)
	// RepairObeysBudgets makes repair a disruption: it needs a budget for Unhealthy and a replacement, and
	// honours do-not-repair. The setting LEGACY_NODE_REPAIR turns that off.
	RepairObeysBudgets = since(1, 15)
	// LaunchTimeout deletes a claim that has not launched, without waiting for the registration timeout.
	LaunchTimeout = since(1, 7)
)

// Disruption.
var (
	// Budgets limit how many of a pool's nodes are disrupted at once.
	Budgets = since(0, 34)
	// SpotToSpot replaces a spot node with a cheaper one, behind a feature gate.
	SpotToSpot = since(0, 34)
	// GracefulExpiry applies the pool's present expiry to its nodes, and waits for budgets, PDBs and opt-outs.
	GracefulExpiry = before(At(1, 0))
	// OldOptOuts honours do-not-evict and do-not-consolidate, and a node's do-not-disrupt whatever its value.
	OldOptOuts = before(At(1, 0))
	// EmptyCondition counts consolidateAfter from a claim's Empty condition.
	EmptyCondition = before(At(1, 0))
	// DisruptedTaint taints with karpenter.sh/disrupted, not karpenter.sh/disruption=disrupting.
	DisruptedTaint = since(1, 0)
	// OptOutsBlockDrain does not evict a do-not-disrupt pod from a terminating node.
	OptOutsBlockDrain = since(1, 0)
	// TwoPDBsBlock does not disrupt a node with a pod that more than one PDB selects.
	TwoPDBsBlock = since(1, 7)
	// KubeletHashedApart keeps the hash of the kubelet's settings out of an EC2NodeClass's, in an annotation of each claim.
	KubeletHashedApart = between(firstV1, At(1, 1))
	// ClassHashHasCA hashes the cluster's certificate authority with an EC2NodeClass.
	ClassHashHasCA = since(1, 12)
	// TimedOptOuts accepts a duration as the value of do-not-disrupt.
	TimedOptOuts = since(1, 12)
	// DisruptionCost reads a pod's karpenter.sh/disruption-cost before its pod-deletion-cost.
	DisruptionCost = since(1, 15)
	// TerminateFirst may delete a drifted node whose replacement cannot launch first, behind a feature gate.
	TerminateFirst = since(1, 15)
	// EmptyByCost takes a node for empty when its pods cost nothing to evict.
	EmptyByCost = since(1, 14)
	// ConsolidateAfterOnTargets moves no pod to a node that is still within its consolidateAfter.
	ConsolidateAfterOnTargets = since(1, 14)
)

// labels are the well-known labels that some releases lack.
var labels = map[string]Feature{
	"karpenter.k8s.aws/instance-cpu-manufacturer":              since(0, 36),
	"karpenter.k8s.aws/instance-ebs-bandwidth":                 since(0, 37),
	"karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz": since(1, 1),
	"karpenter.k8s.aws/capacity-reservation-id":                since(1, 3),
	"karpenter.k8s.aws/capacity-reservation-type":              since(1, 6),
	"karpenter.k8s.aws/instance-capability-flex":               since(1, 7),
	"karpenter.k8s.aws/instance-tenancy":                       since(1, 9),
	"karpenter.k8s.aws/capacity-reservation-interruptible":     since(1, 10),
	"karpenter.k8s.aws/placement-group-id":                     placementGroups,
	"karpenter.k8s.aws/placement-group-partition":              placementGroups,
}

var placementGroups = since(1, 11)

// Label returns the feature that makes a label well known, if some releases lack it.
func Label(key string) (Feature, bool) {
	f, found := labels[key]
	return f, found
}

// LabelsIn lists the labels that some features make well known.
func LabelsIn(features Features) []string {
	keys := lo.Keys(lo.PickBy(labels, func(_ string, f Feature) bool { return features&f.set != 0 }))
	slices.Sort(keys)
	return keys
}
