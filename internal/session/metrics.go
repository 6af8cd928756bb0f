package session

import (
	"context"
	"errors"
	"time"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
)

const (
	// metricsInterval is how long Karpenter avoids an offering that has run out.
	metricsInterval = 3 * time.Minute
	// A first answer waits briefly for metrics that may well be out of reach, and for as long as
	// it takes for those of a snapshot, or that the user named.
	briefWait = 2 * time.Second
	fullWait  = 2 * time.Minute
)

func (s *Session) newFeed() *catalog.Feed {
	if recorded(s.options) {
		return catalog.NewFeed(s.Source.Metrics, 0)
	}
	return catalog.NewFeed(s.Source.Metrics, metricsInterval)
}

// metrics has an error only for what --metrics names: to have none otherwise is normal.
func (s *Session) metrics(ctx context.Context) (*catalog.Metrics, error) {
	named, patience := s.options.Metrics != "", briefWait
	if named || recorded(s.options) {
		patience = fullWait
	}
	metrics, err := s.feed.Get(ctx, patience)
	switch {
	case metrics != nil || !named:
		return metrics, nil
	case err == nil:
		return nil, errors.New("the metrics are still being read")
	}
	return nil, err
}
