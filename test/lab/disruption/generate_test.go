// Package disruption_test compares the product's rules for drift and disruption with Karpenter's own
// functions, on generated cases.
package disruption_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

const cases = 10_000

type object = map[string]any

// dice is the seeded source of a test's cases.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(2026, 1))} }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// list has up to most items, and is empty rather than nil with none.
func (d dice) list(most int, item func() any) []any {
	items := make([]any, d.IntN(most+1))
	for i := range items {
		items[i] = item()
	}
	return items
}

// shape says how to make each field of an object. A field that comes out nil is left out.
type shape map[string]func() any

// maybe leaves a field out as often as it gives it any one of the values.
func (d dice) maybe(values ...any) func() any {
	return func() any { return pick(d, append(values, nil)...) }
}

func (d dice) sometimes(generate func() any) func() any {
	return func() any {
		if d.oneIn(2) {
			return nil
		}
		return generate()
	}
}

func (s shape) generate() any {
	made := object{}
	for _, name := range sortedKeys(s) {
		if value := s[name](); value != nil {
			made[name] = value
		}
	}
	return made
}

// convert goes through JSON, as objects do on their way to Karpenter.
func convert[T any](t *testing.T, from any) *T {
	t.Helper()
	encoded, err := json.Marshal(from)
	require.NoError(t, err)
	into := new(T)
	require.NoError(t, json.Unmarshal(encoded, into))
	return into
}

func manifest(t *testing.T, apiVersion, kind string, metadata, spec any) *unstructured.Unstructured {
	t.Helper()
	return convert[unstructured.Unstructured](t, object{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "spec": spec})
}

func viewOf(now time.Time, objects ...runtime.Object) *diagnose.View {
	store := state.NewStore(nil)
	for _, each := range objects {
		store.Put(each)
	}
	return diagnose.NewView(store.Current(), now)
}

// balance fails a test whose cases nearly all come out one way, and so would prove little.
func balance(t *testing.T, what string, count int) {
	t.Helper()
	t.Logf("%d cases, no disagreement; %d %s", cases, count, what)
	require.Greater(t, count, cases/20, what)
	require.Less(t, count, cases-cases/20, what)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
