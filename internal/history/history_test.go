package history_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/karpentermcp/karpenter-mcp/internal/history"
	"github.com/karpentermcp/karpenter-mcp/internal/redact"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

func manifest(t *testing.T, source string) state.Manifest {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(source), &object.Object))
	redact.Manifest(object.Object)
	return object
}

func TestDiff(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          []history.Change
	}{
		{`{a: {b: 1}}`, `{a: {b: 2}}`, []history.Change{{Path: "spec.a.b", Old: "1", New: "2"}}},
		{`{}`, `{labels: {a.io/b: c}}`, []history.Change{{Path: "spec.labels[a.io/b]", New: "c"}}},
		{`{}`, `{taints: []}`, []history.Change{{Path: "spec.taints", New: "[]"}}},
		{`{taints: [{key: a, effect: NoSchedule}, {key: b, effect: NoExecute}]}`, `{taints: [{key: b, effect: NoExecute}, {key: a, effect: NoSchedule}]}`, nil},
		{`{r: [{key: k, operator: In, values: [b, a]}]}`, `{r: [{key: k, operator: In, values: [a], minValues: 1}]}`, []history.Change{{Path: "spec.r[k]", Old: "In a,b", New: "In a (minValues 1)"}}},
		{`{userData: one}`, `{userData: two}`, []history.Change{{Path: "spec.userData", Old: "<redacted>", New: "<redacted>"}}},
		{`{userData: one}`, `{userData: <redacted>}`, nil},
		{`{userData: "<redacted:00000000:000000000000000000000000>"}`, `{userData: two}`, []history.Change{{Path: "spec.userData", Old: "<redacted>", New: "<redacted>", Uncertain: true}}},
		{`{}`, `{disks: [{script: secret}]}`, []history.Change{{Path: "spec.disks", New: `[{"script":"<redacted>"}]`}}},
	} {
		assert.Equal(t, c.want, history.Diff(manifest(t, "spec: "+c.before), manifest(t, "spec: "+c.after)), c.after)
	}
}

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// watch lists the objects as a source does at first, with a clock that ticks whenever it is read.
func watch(found ...runtime.Object) (*state.Store, *history.Recorder) {
	now := start
	recorder := history.NewRecorder(func() time.Time { now = now.Add(time.Second); return now })
	store := state.NewStore(recorder.Observe)
	for _, object := range found {
		store.Put(object)
	}
	for _, kind := range []string{"Pod", "Node", "Event", "NodeClaim.karpenter.sh", "EC2NodeClass.karpenter.k8s.aws"} {
		store.EndList(schema.ParseGroupKind(kind))
	}
	return store, recorder
}

func TestEditsNameTheirWriterAndSkipTheFirstList(t *testing.T) {
	class := func(role, image, helmWrote string) state.Manifest {
		return manifest(t, fmt.Sprintf(`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, spec: {role: %s}, status: {amis: [{id: %s}, {id: ami-0}]},
  metadata: {name: default, managedFields: [
    {manager: helm, operation: Update, time: "2026-01-01T00:00:%sZ", fieldsV1: {"f:spec": {"f:role": {}}}},
    {manager: argo, operation: Update, time: "2026-01-01T00:00:00Z", fieldsV1: {"f:spec": {"f:tags": {}}}}]}}`, role, image, helmWrote))
	}
	store, recorder := watch(class("a", "ami-1", "00"))
	require.Empty(t, recorder.Record().Edits)
	store.Put(class("b", "ami-1", "10"))
	store.Put(class("c", "ami-1", "10"))
	store.Put(class("c", "ami-2", "10"))
	store.Put(class("c", "ami-2", "10"))
	var got []string
	for _, edit := range recorder.Record().EditsOf(&store.Current().Classes()[0].Object) {
		got = append(got, fmt.Sprint(edit.Action, " ", edit.Manager, " ", edit.Changes[0].Path, " ", edit.Changes[0].Step()))
	}
	assert.Equal(t, []string{"edited helm spec.role a → b", "edited helm spec.role b → c", "resolved  status.images ami-1 → ami-2"}, got)
}

func TestDeletedClaimsAreBoundedAndEarlierRecordsStayWhole(t *testing.T) {
	store, recorder := watch()
	var early *history.Record
	for i := range 2500 {
		name := fmt.Sprint("web-", i)
		store.Put(&unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "metadata": map[string]any{"name": name}, "status": map[string]any{"providerID": "aws:///a/i-" + name},
		}})
		store.Delete(schema.ParseGroupKind("NodeClaim.karpenter.sh"), "", name)
		if i == 1999 {
			early = recorder.Record()
		}
	}
	record := recorder.Record()
	assert.LessOrEqual(t, len(record.Deleted), 2000)
	assert.Nil(t, record.FindDeleted("web-0"))
	assert.Equal(t, "web-2499", record.FindDeleted("i-web-2499").Name)
	assert.Equal(t, record.Deleted[0].Gone.Add(-time.Second), record.Since)
	assert.NotNil(t, early.FindDeleted("web-0"))
}

func TestOnlyPodsOfLeavingNodesAreRemembered(t *testing.T) {
	pod := func(name, node string) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: name}, Spec: corev1.PodSpec{NodeName: node}}
	}
	store, recorder := watch(pod("a", "staying"), pod("b", "leaving"), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "staying"}},
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "leaving"}, Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "karpenter.sh/disrupted"}}}})
	store.Delete(schema.GroupKind{Kind: "Pod"}, "apps", "a")
	store.Delete(schema.GroupKind{Kind: "Pod"}, "apps", "b")
	departures := recorder.Record().Departures
	require.Len(t, departures, 1)
	assert.Equal(t, "b", departures[0].Pod)
}
