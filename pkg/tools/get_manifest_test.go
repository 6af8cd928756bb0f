package tools

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGetManifest(t *testing.T) {
	box := recordedCluster(t, "disruption", `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: tuned}}`)
	r := mustCall(t, box, "get_manifest", "kind", "ec2nodeclasses", "name", "tuned")
	assert.Contains(t, r.Text, "userData: <redacted>\n")
	assert.Contains(t, r.Text, "would overwrite the real value")
	assert.NotRegexp(t, "managedFields|resourceVersion|status:|canary-", r.Text+string(r.JSON))
	assert.Contains(t, mustCall(t, box, "get_manifest", "name", "nodepool/tuned").Text, "kind: NodePool")
	assert.Contains(t, mustCall(t, box, "get_manifest", "name", "cache-ld4ct").Text, "providerID")

	_, err := box.Call(t.Context(), "get_manifest", map[string]any{"name": "tuned"})
	require.ErrorContains(t, err, "Pass kind")
	_, err = box.Call(t.Context(), "get_manifest", map[string]any{"kind": "Secret", "name": "tuned"})
	assert.ErrorContains(t, err, "not one of Karpenter's kinds")
}
