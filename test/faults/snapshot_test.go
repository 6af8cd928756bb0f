package faults

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
)

func TestSnapshotAnswersAsTheClusterDid(t *testing.T) {
	t.Parallel()
	user, err := still.User(t.Context(), "snapshot", rulesWithout("volumeattachments")...)
	require.NoError(t, err)
	file, metrics := filepath.Join(t.TempDir(), "cluster.json.gz"), filepath.Join(recordings, "disruption", "metrics.txt.gz")
	said, code := command(t, "snapshot", "-o", file, "--kubeconfig", user.Kubeconfig, "--metrics", metrics)
	require.Zero(t, code, said)
	assert.Contains(t, said, "Not read: VolumeAttachment (forbidden)")

	live := toolbox(t, kube.Options{Kubeconfig: user.Kubeconfig, Metrics: metrics})
	eventually(t, live.Ready)
	for _, q := range everyQuestion(t, live) {
		// A snapshot holds no log, no watched history, no other context, and no way to compare user data.
		if slices.Contains([]string{"search_controller_logs", "show_history", "list_contexts"}, q.Tool) || q.Arguments["patch"] != nil && q.Arguments["name"] == "planted" {
			continue
		}
		var want, got reply
		for range comparisons {
			now := time.Now() // the snapshot is asked as of the live answer's moment
			want = q.ask(t.Context(), live)
			saved := tools.New(tools.Options{Source: kube.Options{Snapshots: []string{file}, Now: now}})
			got = q.ask(t.Context(), saved)
			if saved.Close(); want.content() == got.content() {
				break
			}
		}
		assert.Equal(t, want.content(), got.content(), q)
		assert.Equal(t, want.Gaps, got.Gaps, q)
	}
}

func TestAnonymousSnapshotKeepsTheDiagnosis(t *testing.T) {
	t.Parallel()
	for _, recording := range []string{"disruption", "launch", "nodeclasses", "pending"} {
		source := kube.Options{Snapshots: []string{filepath.Join(recordings, recording, "cluster.yaml.gz")}, Metrics: filepath.Join(recordings, recording, "metrics.txt.gz")}
		var saved bytes.Buffer
		_, err := kube.WriteSnapshot(t.Context(), &saved, source, kube.SnapshotOptions{Anonymize: true})
		require.NoError(t, err)
		require.True(t, json.Valid(saved.Bytes()))
		for _, private := range []string{`"lab"`, "lab_", "example", "ledger", "subnet-0aaaa", "sg-0111", "ip-10-0", "ami-0bb2325", "123456789012"} {
			assert.False(t, bytes.Contains(saved.Bytes(), []byte(private)), "%s is in %s", private, recording)
		}

		file := filepath.Join(t.TempDir(), "anonymous.json")
		require.NoError(t, os.WriteFile(file, saved.Bytes(), 0o600))
		original, anonymous := toolbox(t, source), toolbox(t, kube.Options{Snapshots: []string{file}})
		for _, tool := range []string{"cluster_overview", "show_drift", "explain_disruption", "explain_pending_pods", "audit_config", "explain_nodeclass"} {
			codes := func(box *tools.Toolbox) []string {
				r := question{Tool: tool}.ask(t.Context(), box)
				require.NoError(t, r.err)
				return lo.Map(r.Findings, func(f tools.Finding, _ int) string { return f.Code })
			}
			assert.ElementsMatch(t, codes(original), codes(anonymous), "%s on %s", tool, recording)
		}
	}
}
