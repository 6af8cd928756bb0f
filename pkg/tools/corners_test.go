package tools

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
)

// These written clusters have what the lab cannot run: other releases, capacity blocks, and parts left out.
func TestCorners(t *testing.T) {
	database := []any{"namespace", "app", "workload", "db-rs", "within", "6h"}
	for _, test := range []struct {
		cluster, tool string
		arguments     []any
		says, never   string
	}{
		{"block", "explain_disruption", database, "drain of a capacity block is at 13:20:00Z", "0 nodes will be deleted"},
		{"beta-preview", "preview_change", []any{"kind", "NodePool", "name", "web", "patch", `{"spec":{"disruption":{"expireAfter":"1h"}}}`}, "would expire at once", "No node"},
		{"alpha-drift", "preview_change", []any{"kind", "Provisioner", "name", "web", "patch", `{"spec":{"ttlSecondsUntilExpired":3600}}`}, "would expire at once", "No node"},
		{"beta-expired", "explain_disruption", []any{"namespace", "app", "workload", "api-rs"}, "can evict one now", "(in 0s)"},
		{"beta-expired", "explain_disruption", nil, "expired node from being replaced", "(in 0s)"},
		{"v1-on-037", "explain_disruption", database, "0 nodes will be deleted regardless", "whatever budgets say"},
		{"beta-on-10", "explain_disruption", database, "1 node will be deleted regardless", "before release 1.0"},
		{"noclass", "preview_change", []any{"kind", "NodePool", "name", "web", "patch", `{"spec":{"weight":5}}`}, "drifted already", "no longer be drifted"},
		{"noclass", "show_drift", nil, "is not there to compare with", "no longer show"},
		{"nopools", "explain_disruption", database, "is unknown: no NodePools were read", "will not choose"},
		{"down-claim", "explain_pending_pods", nil, "critical controller.down", "launch.failed"},
		{"static-off", "explain_nodepool", []any{"name", "web"}, "StaticCapacity feature gate is off", "likely"},
		{"down-repair", "explain_nodeclaim", []any{"name", "web-aaaaa"}, "while Karpenter's controller is down", "Repair replaces it"},
		{"both", "explain_nodepool", []any{"name", "provisioner/default"}, "There is also NodePool/default", "Budgets"},
		{"remade", "preview_change", []any{"delete", "NodePool/web"}, "No node would be replaced", "strands_pods"},
		{"notime", "explain_nodeclaim", []any{"name", "web-aaaaa"}, "the condition has no time", "0001-01-01"},
	} {
		box := toolboxOn(t, kube.Options{Snapshots: []string{"testdata/corners/" + test.cluster + ".yaml"}, Now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)})
		r := mustCall(t, box, test.tool, test.arguments...)
		assert.Contains(t, r.Text, test.says, test.cluster)
		assert.NotContains(t, r.Text, test.never, test.cluster)
	}
}
