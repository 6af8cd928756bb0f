package timeline

import (
	"cmp"
	"strings"
)

// Cause is why a machine was removed.
type Cause string

// The causes. Karpenter may name others, which are passed on in lower case.
const (
	Drifted                 Cause = "drifted"
	Empty                   Cause = "empty"
	Underutilized           Cause = "underutilized"
	Expired                 Cause = "expired"
	Unhealthy               Cause = "unhealthy"
	SpotInterruption        Cause = "spot_interruption"
	ReservationInterruption Cause = "reservation_interruption"
	BlockEnded              Cause = "capacity_block_ended"
	Maintenance             Cause = "maintenance"
	InstanceStopped         Cause = "instance_stopped"
	Interruption            Cause = "interruption"
	InstanceGone            Cause = "instance_gone"
	NeverJoined             Cause = "registration_timeout"
	NeverLaunched           Cause = "launch_timeout"
	PoolDeleted             Cause = "nodepool_deleted"
	ScaledDown              Cause = "scaled_down"
	Unknown                 Cause = "unknown"
)

// causes complete "was removed because ...", and say what keeps it from hurting again.
var causes = map[Cause]struct{ because, fix string }{
	Drifted:                 {"it had drifted", "To choose when drift replaces nodes, give the pool a budget for Drifted with a schedule."},
	Empty:                   {"it was empty", "To keep empty nodes for longer, raise the pool's consolidateAfter."},
	Underutilized:           {"Karpenter consolidated it", "To consolidate less, raise the pool's consolidateAfter or give it a budget for Underutilized; karpenter.sh/do-not-disrupt on a pod keeps its node."},
	Expired:                 {"it reached its expireAfter", "Raise the pool's expireAfter. Budgets do not hold back expiry."},
	Unhealthy:               {"it was unhealthy for too long, and Karpenter repaired it", "Find why the node became unhealthy; explain_nodeclaim shows any that is now."},
	SpotInterruption:        {"the cloud took back the spot instance", "Run what cannot move within two minutes on on-demand nodes, and allow more instance types to be interrupted less."},
	ReservationInterruption: {"the cloud took back its capacity reservation", "Allow the pool on-demand or spot capacity to fall back on."},
	BlockEnded:              {"its capacity block was about to end", "Extend the next block in time; explain_nodeclass shows when each ends."},
	Maintenance:             {"the cloud reported it unhealthy or due for maintenance", "None: the cloud caused it."},
	InstanceStopped:         {"its instance was stopped or terminated from outside", "The cloud's audit log shows who did it."},
	Interruption:            {"the cloud sent an interruption notice", "None: the cloud caused it."},
	InstanceGone:            {"its instance no longer existed in the cloud", "The cloud's audit log shows who ended it. If it was spot, give Karpenter an interruption queue so that it drains first."},
	NeverJoined:             {"its node never joined the cluster", "Read the boot log of the pool's next stuck claim; explain_nodeclaim gives the command."},
	NeverLaunched:           {"it did not launch in time", "Read the cloud's error with search_controller_logs level=error."},
	PoolDeleted:             {"its pool was deleted", "None needed if that was meant."},
	ScaledDown:              {"its pool had more nodes than replicas", "None needed if replicas was lowered on purpose."},
}

func (c Cause) because() string { return cmp.Or(causes[c].because, "Karpenter disrupted it") }

// voluntary reports whether Karpenter may still call the removal off.
func (c Cause) voluntary() bool { return c == Drifted || c == Empty || c == Underutilized }

// causeNamed takes a disruption's reason in the words of any release: "Underutilized/Delete", "drift".
func causeNamed(reason string) Cause {
	reason, _, _ = strings.Cut(strings.ToLower(reason), "/")
	switch reason {
	case "drift":
		return Drifted
	case "emptiness":
		return Empty
	case "consolidation":
		return Underutilized
	case "expiration":
		return Expired
	}
	if reason == "" || len(reason) > 30 || strings.Trim(reason, "abcdefghijklmnopqrstuvwxyz") != "" {
		return "disrupted"
	}
	return Cause(reason)
}

// causeOfInterruption takes the kind of a message in the queue: "spot_interrupted", "SpotInterruptionKind".
func causeOfInterruption(kind string) Cause {
	switch kind = strings.ToLower(kind); {
	case strings.HasPrefix(kind, "spot"):
		return SpotInterruption
	case strings.Contains(kind, "reservation"):
		return ReservationInterruption
	case strings.HasPrefix(kind, "scheduled"), strings.HasSuffix(kind, "_status"):
		return Maintenance
	case strings.HasPrefix(kind, "statechange"), strings.HasPrefix(kind, "instance_"):
		return InstanceStopped
	}
	return Interruption
}
