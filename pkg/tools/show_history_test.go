package tools

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
)

// night is a story that starts at 03:00, told by events and the log and asked about at 04:00.
type night struct{ objects, log []string }

func nightAt(second int) string {
	return time.Date(2026, 1, 2, 3, 0, second, 0, time.UTC).Format(time.RFC3339)
}

func (n *night) logs(second int, message, fields string) {
	n.log = append(n.log, fmt.Sprintf(`{"level":"INFO","time":%q,"message":%q,%s}`, nightAt(second), message, fields))
}

func (n *night) event(second int, kind, name, reason, message string) {
	n.objects = append(n.objects, fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: e.%d, namespace: apps}, source: {component: karpenter},
  involvedObject: {kind: %s, name: %s, namespace: %q}, reason: %s, message: %q, firstTimestamp: %q}`,
		len(n.objects), kind, name, map[string]string{"Pod": "apps"}[kind], reason, message, nightAt(second)))
}

// life logs node n-ID of claim web-ID, from its launch to its removal.
func (n *night) life(id string, from, to int, reason string) {
	names := fmt.Sprintf(`"NodeClaim":{"name":"web-%s"},"Node":{"name":"n-%[1]s"}`, id)
	n.logs(from, "launched nodeclaim", names)
	if reason != "" {
		n.logs(to, "disrupting node(s)", fmt.Sprintf(`"command":"%s/1: delete","disrupted-nodes":[{%s}]`, reason, names))
	}
	n.logs(to, "tainted node", names)
	n.logs(to+30, "deleted nodeclaim", names)
}

func (n *night) ask(t *testing.T, arguments ...any) reply {
	t.Helper()
	pool := `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: web}, spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, name: default}}}}}`
	source := kube.Options{Snapshots: filesOf(t, []string{"---\n" + strings.Join(append(n.objects, pool), "\n---\n")}), Now: time.Date(2026, 1, 2, 4, 0, 0, 0, time.UTC)}
	if n.log != nil {
		source.Logs = filesOf(t, []string{strings.Join(n.log, "\n")})[0]
	}
	return mustCall(t, toolboxOn(t, source), "show_history", arguments...)
}

func TestHistoryTiesAGonePodToAGoneNodeByEventsAlone(t *testing.T) {
	var n night
	n.event(0, "Node", "n-1", "DisruptionTerminating", "Disrupting Node: Underutilized")
	n.event(0, "NodeClaim", "web-x7k2p", "DisruptionTerminating", "Disrupting NodeClaim: Underutilized")
	n.event(1, "Pod", "checkout-5d8f7c9b6d-x2x7k", "Evicted", "Evicted pod: Underutilized")
	n.event(1, "Pod", "checkout-api-5d8f7c9b6d-x2x7k", "Evicted", "Evicted pod: Underutilized")
	n.event(9, "NodeClaim", "web-x7k2p", "InstanceTerminating", "Status condition transitioned, Type: InstanceTerminating, Status: Unknown -> True")
	assert.Contains(t, n.ask(t).Summary, "1 node removed (1 underutilized)")
	assert.Contains(t, n.ask(t, "name", "n-1").finding(t, finding.HistoryNodeRemoved).Summary, "web-x7k2p")
	answer := n.ask(t, "workload", "apps/checkout", "since", "03:00", "until", "03:00")
	assert.Regexp(t, "^1 pod of apps/checkout .*Node n-1 was removed because Karpenter consolidated it", answer.finding(t, finding.HistoryPodsEvicted).Summary)
	assert.Contains(t, answer.Text, "Gap: Log")
}

func TestHistoryDoesNotBlameKarpenterForAKubeletsEviction(t *testing.T) {
	var n night
	n.life("1", 0, 60, "Drifted")
	n.event(61, "Pod", "db-0", "Evicted", "The node was low on resource: memory.")
	assert.Equal(t, []finding.Code{finding.HistoryOtherRestart}, n.ask(t, "workload", "db").codes())
}

func TestHistoryOnlySuggestsWhatTimesAloneShow(t *testing.T) {
	var n night
	n.life("1", 0, 60, "Drifted")
	n.objects = append(n.objects, `{apiVersion: v1, kind: Pod, metadata: {name: db, namespace: apps, creationTimestamp: "`+nightAt(62)+`"}}`)
	assert.Equal(t, finding.Likely, n.ask(t, "workload", "db").finding(t, finding.HistoryPodsEvicted).Confidence)
	n.life("2", 0, 55, "Drifted")
	answer := n.ask(t, "workload", "db")
	assert.Empty(t, answer.codes())
	assert.Contains(t, answer.Summary, "Any of the removals below")
}

func TestHistoryDoesNotTakeAnAbandonedDisruptionForTheCause(t *testing.T) {
	var n night
	nodes := `"disrupted-nodes":[{"NodeClaim":{"name":"web-1"}}]`
	n.logs(10, "disrupting node(s)", `"reason":"drifted",`+nodes)
	n.logs(610, "failed terminating nodes while executing a disruption command", nodes)
	n.life("1", 0, 900, "")
	assert.Contains(t, n.ask(t, "name", "n-1").finding(t, finding.HistoryNodeRemoved).Summary, "not on record")
	n.logs(900, "initiating delete from interruption message", `"NodeClaim":{"name":"web-1"},"messageKind":"spot_interrupted"`)
	assert.Contains(t, n.ask(t, "name", "n-1").finding(t, finding.HistoryNodeRemoved).Summary, "took back the spot instance")
}

func TestHistoryKnowsTheRemovalsThatOnlyTheLogStates(t *testing.T) {
	for message, want := range map[string]string{
		"initiating delete for capacity block expiration": "its capacity block was about to end",
		"deleting nodeclaim":                              "more nodes than replicas",
		"deleting expired nodeclaim":                      "reached its expireAfter",
	} {
		var n night
		n.logs(900, message, `"NodeClaim":{"name":"web-1"}`)
		n.life("1", 0, 900, "")
		removed := n.ask(t, "name", "n-1").finding(t, finding.HistoryNodeRemoved)
		assert.Contains(t, removed.Summary, want)
		assert.Equal(t, finding.Confirmed, removed.Confidence)
	}
}

func TestHistoryTellsLoopsFromBatches(t *testing.T) {
	for reason, code := range map[string]finding.Code{"Drifted": finding.HistoryDriftLoop, "Underutilized": finding.HistoryConsolidationLoop} {
		var loop, batch night
		for i := range 4 {
			loop.life(fmt.Sprint(i), 600*i, 600*i+620, reason)
			batch.life(fmt.Sprint(i), i, 600+100*i, reason)
		}
		assert.Equal(t, 4, loop.ask(t).finding(t, code).Count)
		assert.Empty(t, batch.ask(t).codes())
	}
	var n night
	for i := range 3 {
		n.event(180*i, "NodeClaim", fmt.Sprint("web-", i), "InsufficientCapacityError", "creating instance, insufficient capacity, VcpuLimitExceeded")
	}
	require.Contains(t, n.ask(t).finding(t, finding.HistoryLaunchLoop).Summary, "launch.quota_exceeded")
	n.life("9", 600, 3000, "Empty")
	assert.Empty(t, n.ask(t).codes(), "a launch has worked since")
}

func TestHistoryDoesNotTakeKarpentersLabelForTheCloudsError(t *testing.T) {
	var n night
	fail := func(second int, words string) {
		n.logs(second, "failed launching nodeclaim", fmt.Sprintf(`"NodeClaim":{"name":"web-%d"},"error":"creating instance, insufficient capacity, %s"`, second, words))
	}
	for _, second := range []int{60, 120, 180} {
		fail(second, "all requested instance types were unavailable during launch")
	}
	assert.Equal(t, finding.Likely, n.ask(t, "name", "web-60").finding(t, finding.LaunchInsufficientCapacity).Confidence)
	assert.Equal(t, finding.Likely, n.ask(t).finding(t, finding.HistoryLaunchLoop).Confidence)
	fail(0, "with fleet error(s), VcpuLimitExceeded")
	assert.Contains(t, n.ask(t).finding(t, finding.HistoryLaunchLoop).Summary, "launch.quota_exceeded")
}

func TestHistoryKnowsAWorkloadByEveryFormOfItsPodsNames(t *testing.T) {
	long := strings.Repeat("operator-", 5) + "main"
	for workload, pod := range map[string]string{
		"train": "train-3-b4n9q", "report": "report-29803512-b4n9q", long: (long + "-5d8f7c9b6d")[:58] + "x2x7k", long + "-and-longer": (long + "-and-longer")[:58] + "x2x7k",
	} {
		var n night
		n.event(0, "Node", "n-1", "DisruptionTerminating", "Disrupting Node: Underutilized")
		n.event(1, "Pod", pod, "Evicted", "Evicted pod: Underutilized")
		assert.Contains(t, n.ask(t, "workload", workload).codes(), finding.HistoryPodsEvicted, pod)
	}
}

func TestHistoryBlamesNoNodeThatAPodsEventsRuleOut(t *testing.T) {
	const pod = "db-5d8f7c9b6d-x2x7k"
	for _, c := range []struct{ scheduled, eviction, says string }{
		{"n-9", "Underutilized", "its node n-9 was removed"},
		{"", "Forceful Termination", "not for drift or consolidation"},
	} {
		var n night
		n.event(0, "Node", "n-1", "DisruptionTerminating", "Disrupting Node: Underutilized")
		n.event(1, "Pod", pod, "Evicted", "Evicted pod: "+c.eviction)
		if c.scheduled != "" {
			n.event(0, "Pod", pod, "Scheduled", "Successfully assigned apps/"+pod+" to "+c.scheduled)
		}
		summary := n.ask(t, "workload", "db").finding(t, finding.HistoryPodsEvicted).Summary
		assert.Contains(t, summary, c.says)
		assert.NotContains(t, summary, "n-1")
	}
}

func TestHistoryForgetsADisruptionThatNeverBegan(t *testing.T) {
	var n night
	n.logs(-7200, "disrupting node(s)", `"reason":"drifted","disrupted-nodes":[{"NodeClaim":{"name":"web-1"}}]`)
	n.logs(900, "deleted nodeclaim", `"NodeClaim":{"name":"web-1"}`)
	assert.Regexp(t, "removed at 03:15:00Z .* not on record", n.ask(t, "name", "web-1").finding(t, finding.HistoryNodeRemoved).Summary)
}

func TestHistorySeesNoLoopInNodesThatGoTogether(t *testing.T) {
	var n night
	for i := range 3 {
		n.life(fmt.Sprint(i), 60*i, 200, "Underutilized")
	}
	assert.Empty(t, n.ask(t).codes())
}

func TestHistoryShowsARemovalBesideARestart(t *testing.T) {
	var n night
	n.life("1", 0, 60, "Drifted")
	n.objects = append(n.objects, `{apiVersion: v1, kind: Pod, metadata: {name: db, namespace: apps, creationTimestamp: "`+nightAt(62)+`"},
  status: {containerStatuses: [{name: a, restartCount: 1, lastState: {terminated: {finishedAt: "`+nightAt(90)+`"}}}]}}`)
	assert.Equal(t, []finding.Code{finding.HistoryPodsEvicted, finding.HistoryOtherRestart}, n.ask(t, "workload", "db").codes())
}

func TestHistoryKnowsARemovalWithNoEventOfItsOwn(t *testing.T) {
	var n night
	n.event(9, "NodeClaim", "web-x7k2p", "InstanceTerminating", "Status condition transitioned, Type: InstanceTerminating, Status: Unknown -> True")
	assert.Contains(t, n.ask(t).Summary, "1 node removed")
	n.event(0, "NodeClaim", "web-bcdfg", "Launched", "Status condition transitioned, Type: Launched, Status: Unknown -> True")
	n.objects = append(n.objects, `{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: web-stays}}`)
	assert.Contains(t, n.ask(t, "name", "web-bcdfg").finding(t, finding.HistoryNodeRemoved).Summary, "no record says when or why")
}

func TestHistorysFiltersHideNothingThatMayMatch(t *testing.T) {
	var n night
	n.event(0, "Node", "n-1", "DisruptionTerminating", "Disrupting Node: Underutilized")
	n.event(1, "Pod", "db-0", "Evicted", "Evicted pod: Underutilized")
	n.objects = append(n.objects, `{apiVersion: v1, kind: Pod, metadata: {name: other, namespace: apps}}`)
	assert.Contains(t, n.ask(t, "workload", "db", "nodepool", "web").codes(), finding.HistoryPodsEvicted)
	assert.Contains(t, n.ask(t, "name", "n-1", "namespace", "apps").codes(), finding.HistoryNodeRemoved)
	assert.Contains(t, n.ask(t, "since", "2026-01-02", "until", "2026-01-02").Summary, "1 node removed")
}
