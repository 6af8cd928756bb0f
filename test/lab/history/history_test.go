// Package history checks the timeline against what real Karpenter did.
package history

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/test/lab/harness"
)

func TestAReplacementIsExplainedWhenNodeAndPodAreGone(t *testing.T) {
	c := harness.Start(t, harness.Options{})
	web := harness.Pool("web")
	c.Apply(harness.Class("default"), web, harness.App("checkout", harness.On("web")))
	c.Settle("checkout")
	old := c.Claim("web", "Initialized", "True")
	ask := func(s *harness.Server, args harness.Args) string {
		answer, err := s.Ask(t.Context(), "show_history", args)
		require.NoError(t, err)
		return answer.Text
	}
	log := filepath.Join(t.TempDir(), "karpenter.log")
	require.NoError(t, os.WriteFile(log, nil, 0o600))
	watching, node := c.Serve("--logs", log), harness.Args{"name": old.Status.NodeName}
	ask(watching, node)

	c.Patch(web, `spec: {template: {metadata: {labels: {tier: gold}}}}`)
	c.Wait("the node to be gone", func() bool { return strings.Contains(ask(watching, node), "was removed at") })
	answer := ask(watching, node)
	assert.Contains(t, answer, "because it had drifted (NodePoolDrifted)")
	assert.Contains(t, answer, "edited by kubectl-patch")
	assert.Contains(t, answer, "labels.tier: (none) → gold")

	// A server that starts afterwards has only the events and the log.
	require.NoError(t, os.WriteFile(log, c.Log(), 0o600))
	for _, s := range []*harness.Server{watching, c.Serve("--logs", log)} {
		assert.Contains(t, ask(s, harness.Args{"workload": "checkout"}), "Node "+old.Status.NodeName+" was removed because it had drifted")
	}
}
