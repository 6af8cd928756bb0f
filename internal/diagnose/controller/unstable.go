package controller

import (
	"fmt"
	"strings"
	"time"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

const (
	// lately is how long a restart or a change of leader counts.
	lately = time.Hour
	// tooManyLeaders is more than one rollout of two replicas explains.
	tooManyLeaders = 4
)

func unstable(v *diagnose.View) []finding.Finding {
	c := v.Controller()
	if c.Deployment == nil {
		return nil
	}
	f := finding.Finding{Code: finding.ControllerUnstable, Severity: finding.Warning, Confidence: finding.Confirmed, Subject: subject(c)}
	for _, pod := range c.Pods {
		restarts := pod.Restarts()
		if restarts.Count == 0 || restarts.WaitingReason == "" && v.Now.Sub(restarts.LastEnded) > lately && v.Now.Sub(pod.Created()) > lately {
			continue
		}
		f.Add(pod.Ref(), "restarts", spellRestarts(v, restarts))
		if f.Summary == "" || restarts.LastReason == outOfMemory {
			f.Summary, f.Fix = "Karpenter's controller has restarted in the last hour. It does nothing while it rebuilds its view of the cluster.", restartFix(restarts)
		}
		if restarts.LastReason == outOfMemory {
			f.Summary = "Karpenter's controller was killed for running out of memory."
			f.Add(f.Subject, "limits", text.Resources(c.Container.Resources.Limits))
		}
	}
	if elections := recentElections(v, c); elections >= tooManyLeaders {
		f.Add(leaseRef(c.Lease), "new leaders in the last hour", fmt.Sprint(elections))
		if f.Summary == "" {
			f.Summary = "Karpenter's controller keeps changing leader."
			f.Fix = "Look for lost lease renewals or evictions of its pods: search_controller_logs text=leader"
		}
	}
	if f.Summary == "" {
		return nil
	}
	return []finding.Finding{f}
}

const outOfMemory = "OOMKilled"

func recentElections(v *diagnose.View, c *state.Controller) (elections int) {
	if c.Lease == nil {
		return 0
	}
	for _, event := range v.EventsAbout("Lease", c.Lease.Namespace, c.Lease.Name) {
		if strings.HasSuffix(event.Message, "became leader") && v.Now.Sub(event.Last) <= lately {
			elections++
		}
	}
	if transitions := c.Lease.Spec.LeaseTransitions; transitions != nil && v.Now.Sub(c.Lease.CreationTimestamp.Time) <= lately {
		elections = max(elections, int(*transitions))
	}
	return elections
}

func spellRestarts(v *diagnose.View, restarts state.Restarts) string {
	spelled := fmt.Sprint(restarts.Count)
	if restarts.LastReason != "" {
		spelled += fmt.Sprintf(", the last %s ago (%s, exit code %d)", text.Since(restarts.LastEnded, v.Now), restarts.LastReason, restarts.LastExitCode)
	}
	if restarts.WaitingReason != "" {
		spelled += ", now " + restarts.WaitingReason
	}
	return spelled
}

func restartFix(restarts state.Restarts) string {
	if restarts.LastReason == outOfMemory {
		return "Raise its memory request and limit (controller.resources in the Helm chart)."
	}
	return "Read why it exited: search_controller_logs previous=true"
}
