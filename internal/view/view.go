// Package view is one question's reading of a cluster: its objects at a moment, the kinds that could
// not be read, and what has been worked out so far.
package view

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Reading is for one goroutine.
type Reading struct {
	*state.Cluster
	Now time.Time
	// Context ends when the caller has gone. Long work then stops early, and its result must be thrown away.
	Context context.Context

	unread []karpenter.Kind
	// unreadKey is the same for the same unread kinds.
	unreadKey string
	missed    *gaps
	results   map[any]result
	metrics   *metricsInput
	// Rules ask for these once a node.
	controller *state.Controller
	provider   *provider.Provider
	release    *release.Release
	providers  []*provider.Provider
	// releaseOfCRDs may be nil.
	releaseOfCRDs func() release.Release
}

// gaps is what rules needed and could not know.
type gaps struct {
	// kinds is a set of places in a view's unread kinds.
	kinds uint64
	// features are those that the release may or may not have.
	features release.Features
}

func (g *gaps) add(more gaps) {
	g.kinds |= more.kinds
	g.features |= more.features
}

// New views a cluster at a time, with the kinds that could not be read.
func New(cluster *state.Cluster, now time.Time, unread ...karpenter.Kind) *Reading {
	return &Reading{
		Cluster: cluster, Now: now, Context: context.Background(),
		unread: unread, unreadKey: fmt.Sprint(unread), missed: new(gaps), results: newResults(),
	}
}

// With returns the same view of another cluster, such as a fork.
func (v *Reading) With(cluster *state.Cluster) *Reading {
	other := *v
	other.Cluster, other.results, other.controller, other.provider, other.release, other.providers = cluster, newResults(), nil, nil, nil, nil
	return &other
}

// Read reports whether all objects of a kind are known. Ask before concluding from an absence, and
// only then: asking about a kind that was not read names it in the answer as a gap.
func (v *Reading) Read(kind karpenter.Kind) bool {
	at := slices.Index(v.unread, kind)
	if at >= 0 {
		v.missed.kinds |= 1 << at
	}
	return at < 0
}

// Unread is the opposite of [Reading.Read] for a rule that draws no conclusion yet, and names no gap.
func (v *Reading) Unread(kind karpenter.Kind) bool { return slices.Contains(v.unread, kind) }

// Missed reports whether a rule asked for a kind that was not read.
func (v *Reading) Missed(kind karpenter.Kind) bool {
	at := slices.Index(v.unread, kind)
	return at >= 0 && v.missed.kinds&(1<<at) != 0
}
