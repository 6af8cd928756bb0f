package tools

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
)

const recordings = "../../testdata/clusters"

func toolboxOn(t testing.TB, source kube.Options) *Toolbox {
	t.Helper()
	box := New(Options{Source: source, Version: "test"})
	t.Cleanup(box.Close)
	return box
}

// recordedCluster opens a recording without its metrics, with any manifests laid over it.
func recordedCluster(t testing.TB, name string, manifests ...string) *Toolbox {
	t.Helper()
	return toolboxOn(t, kube.Options{Snapshots: append([]string{filepath.Join(recordings, name, "cluster.yaml.gz")}, filesOf(t, manifests)...)})
}

// writtenCluster opens a cluster of the given manifests alone.
func writtenCluster(t testing.TB, manifests ...string) *Toolbox {
	t.Helper()
	return toolboxOn(t, kube.Options{Snapshots: filesOf(t, manifests)})
}

func filesOf(t testing.TB, manifests []string) []string {
	t.Helper()
	var files []string
	for _, manifest := range manifests {
		file := filepath.Join(t.TempDir(), "cluster.yaml")
		require.NoError(t, os.WriteFile(file, []byte(manifest), 0o600))
		files = append(files, file)
	}
	return files
}

// reply is an answer as a client gets it.
type reply struct {
	*Result
	answer
}

// mustCall takes arguments as names and values in turn.
func mustCall(t testing.TB, box *Toolbox, tool string, arguments ...any) reply {
	t.Helper()
	result, err := box.Call(t.Context(), tool, argumentsOf(arguments))
	require.NoError(t, err)
	r := reply{Result: result}
	require.NoError(t, json.Unmarshal(result.JSON, &r.answer))
	return r
}

func argumentsOf(pairs []any) map[string]any {
	arguments := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		name, _ := pairs[i].(string)
		arguments[name] = pairs[i+1]
	}
	return arguments
}

func (r reply) codes() []finding.Code {
	var codes []finding.Code
	for _, f := range r.Result.Findings {
		codes = append(codes, finding.Code(f.Code))
	}
	return codes
}

// finding returns the first finding of a code, and fails without one.
func (r reply) finding(t testing.TB, code finding.Code) finding.Finding {
	t.Helper()
	for _, f := range r.answer.Findings {
		if f.Code == code {
			return f
		}
	}
	require.Failf(t, "no "+string(code), "%s", r.Text)
	return finding.Finding{}
}
