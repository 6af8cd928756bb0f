package view

import (
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// A value is kept either for one question, by Once, or for as long as a version holds, by Remember.
// Either way it carries the gaps that it read, and names them for each caller.

type result struct {
	value any
	gaps  gaps
}

// newResults has room for a few values of each of a dozen pools, since growing costs more than filling.
func newResults() map[any]result { return make(map[any]result, 100) }

// tracked computes a value, and returns the gaps that this read.
func tracked[V any](v *Reading, compute func() V) (V, gaps) {
	before := *v.missed
	*v.missed = gaps{}
	value := compute()
	own := *v.missed
	v.missed.add(before)
	return value, own
}

// Once computes a value once for a question, so that rules can build on each other for free.
// Give the key a type of its own.
func Once[K comparable, V any](v *Reading, key K, compute func() V) V {
	if known, found := v.results[key]; found {
		v.missed.add(known.gaps)
		value, _ := known.value.(V)
		return value
	}
	value, gaps := tracked(v, compute)
	v.results[key] = result{value, gaps}
	return value
}

// Remember is [state.Remember] for a value that asks what was read, or what the release has. It must not depend on the time or the context.
func Remember[K, Version comparable, V any](v *Reading, key K, version Version, compute func() V) V {
	type withGaps struct {
		value V
		gaps  gaps
	}
	type reading struct {
		version Version
		unread  string
		release release.Release
	}
	known := state.Remember(v.Cluster, key, reading{version, v.unreadKey, v.Release()}, func() withGaps {
		value, gaps := tracked(v, compute)
		return withGaps{value, gaps}
	})
	v.missed.add(known.gaps)
	return known.value
}
