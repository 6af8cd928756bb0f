package tools

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestListNodeClaims(t *testing.T) {
	box := recordedCluster(t, "disruption")
	for want, arguments := range map[string][]any{
		"7 NodeClaims":         {"drifted", true},
		"1 NodeClaim:":         {"state", "terminating"},
		"3 NodeClaims":         {"label_selector", "team in (web)", "kubelet_version", "1.34"},
		"No NodeClaim matches": {"kubelet_version", "1.3"},
		"matches, of 9":        {"older_than", "1h"},
		"|web|3|3 ready; 3 dr": {"group_by", "nodepool"},
	} {
		assert.Contains(t, mustCall(t, box, "list_nodeclaims", arguments...).Text, want)
	}
}
