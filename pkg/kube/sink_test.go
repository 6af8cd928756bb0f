package kube_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
)

// memory is a sink that keeps every object under "Kind namespace/name".
type memory struct {
	mu      sync.Mutex
	objects map[string]runtime.Object
	unseen  map[string]bool
}

func open(t testing.TB, options kube.Options) (kube.Source, *memory) {
	sink := &memory{objects: map[string]runtime.Object{}, unseen: map[string]bool{}}
	source := kube.Open(options, sink)
	t.Cleanup(source.Close)
	return source, sink
}

func keyOf(kind, namespace, name string) string {
	return kind + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}

func (m *memory) Put(object runtime.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	meta := object.(metav1.Object)
	key := keyOf(object.GetObjectKind().GroupVersionKind().Kind, meta.GetNamespace(), meta.GetName())
	m.objects[key] = object
	delete(m.unseen, key)
}

func (m *memory) Delete(kind schema.GroupKind, namespace, name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.objects, keyOf(kind.Kind, namespace, name))
}

func (m *memory) BeginList(kind schema.GroupKind) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key := range m.objects {
		if strings.HasPrefix(key, kind.Kind+" ") {
			m.unseen[key] = true
		}
	}
}

func (m *memory) EndList(kind schema.GroupKind) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key := range m.unseen {
		if strings.HasPrefix(key, kind.Kind+" ") {
			delete(m.objects, key)
			delete(m.unseen, key)
		}
	}
}

func (m *memory) get(key string) runtime.Object {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.objects[key]
}

func (m *memory) names(kind string) (names []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(m.objects)) {
		if name, ok := strings.CutPrefix(key, kind+" "); ok {
			names = append(names, name)
		}
	}
	return names
}

func (m *memory) json(t testing.TB) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	data, err := json.MarshalIndent(m.objects, "", " ")
	require.NoError(t, err)
	return string(data)
}
