package session

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
)

// managerOf has the contexts home, which is current, work and secret. Nothing here connects.
func managerOf(t *testing.T, allowed ...string) *Manager {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(kubeconfig, []byte(`
apiVersion: v1
kind: Config
current-context: home
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]
contexts: [{name: home, context: {cluster: c}}, {name: work, context: {cluster: c}}, {name: secret, context: {cluster: c}}]`), 0o600))
	m := NewManager(kube.Options{Kubeconfig: kubeconfig, Metrics: "home.txt", Logs: "home.log"}, allowed)
	t.Cleanup(m.Close)
	return m
}

func acquire(t *testing.T, m *Manager, name string) (*Session, func()) {
	t.Helper()
	session, release, err := m.Acquire(name)
	require.NoError(t, err)
	return session, release
}

func TestOnlyIdleContextsAreDropped(t *testing.T) {
	m := managerOf(t)
	m.idle = time.Millisecond
	_, releaseHome := acquire(t, m, "")
	releaseHome()
	_, releaseBusy := acquire(t, m, "secret")
	_, releaseIdle := acquire(t, m, "work")
	releaseIdle()

	require.Eventually(t, func() bool { return !m.Connected("work") }, time.Minute, time.Millisecond)
	assert.True(t, m.Connected("home"))
	assert.True(t, m.Connected("secret"))
	releaseBusy()
	require.Eventually(t, func() bool { return !m.Connected("secret") }, time.Minute, time.Millisecond)
}

func TestAllowedContextsHideTheOthers(t *testing.T) {
	m := managerOf(t, "work")
	names, current, err := m.Contexts()
	require.NoError(t, err)
	assert.Equal(t, []string{"work"}, names)
	assert.Equal(t, "work", current)

	_, _, err = m.Acquire("home")
	require.ErrorContains(t, err, "Nearest: work")
	assert.NotContains(t, err.Error(), "secret")

	_, _, err = managerOf(t, "work", "secret").Acquire("")
	require.ErrorContains(t, err, "no default context")
}

func TestMetricsAndLogsBelongToTheDefaultContext(t *testing.T) {
	m := managerOf(t)
	work, _ := acquire(t, m, "work")
	home, _ := acquire(t, m, "home")
	assert.Empty(t, work.options.Metrics+work.options.Logs)
	assert.Equal(t, "home.txt", home.options.Metrics)
}

func TestAPodsOwnClusterDoesNotStandInForAnotherContext(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	m := NewManager(kube.Options{Context: "prod"}, nil)
	t.Cleanup(m.Close)
	_, _, err := m.Acquire("")
	require.ErrorContains(t, err, "no context `prod`")
}
