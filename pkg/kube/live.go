package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

const (
	// patience is how long Wait lasts without progress.
	patience = 9 * time.Second
	// staleAfter is two missed probes.
	staleAfter = 2*probeInterval + 5*time.Second
)

// liveSource reads a cluster. One supervisor keeps the connection, and a feed for each kind.
type liveSource struct {
	options Options
	sink    Sink
	life    context.Context
	stop    context.CancelFunc
	started sync.Once
	running sync.WaitGroup
	wake    chan struct{}

	contact, progress wallClock // the last good answer; the last part of a list

	mu         sync.Mutex
	changed    chan struct{} // closed and replaced by update
	context    string
	version    string
	client     *client // nil while there is no connection
	connecting *attemptToConnect
	trouble    *problem // why there is none, or why the probe fails
	troubleAt  time.Time
	feeds      map[schema.GroupKind]*feed
	planned    bool // every kind that is served has its feed
	served     served
	rediscover bool
	// Objects name further things to read. Each "pending" holds until the feeds have been adjusted.
	classRefs                    map[schema.GroupKind]bool
	classesPending, leasePending bool
	controller                   controller
	crds                         map[schema.GroupKind]cachedCRD
}

// wallClock is a time without the monotonic reading, which stands still while a laptop sleeps.
type wallClock struct{ nanos atomic.Int64 }

func (c *wallClock) touch()         { c.nanos.Store(time.Now().UnixNano()) }
func (c *wallClock) get() time.Time { return time.Unix(0, c.nanos.Load()) }

func newLiveSource(options Options, sink Sink) *liveSource {
	s := &liveSource{
		options: options, sink: sink, context: options.Context, wake: make(chan struct{}, 1), changed: make(chan struct{}),
		feeds: map[schema.GroupKind]*feed{}, classRefs: map[schema.GroupKind]bool{}, crds: map[schema.GroupKind]cachedCRD{}, controller: controller{},
	}
	s.life, s.stop = context.WithCancel(context.Background())
	return s
}

func (s *liveSource) noteContact()  { s.contact.touch() }
func (s *liveSource) noteProgress() { s.contact.touch(); s.progress.touch() }

// update changes the state, and wakes those who wait on it.
func (s *liveSource) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *liveSource) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// checkSoon asks the supervisor to probe now, and perhaps to look again at what is served.
func (s *liveSource) checkSoon(rediscover bool) {
	s.update(func() { s.rediscover = s.rediscover || rediscover })
	s.nudge()
}

func (s *liveSource) Wait(ctx context.Context, kinds ...karpenter.Kind) error {
	began := time.Now()
	s.started.Do(func() { s.running.Go(s.supervise) })
	for first := true; ; first = false {
		s.mu.Lock()
		if first {
			s.retryNow()
		}
		changed := s.changed
		left := patience - min(time.Since(began), time.Since(s.progress.get()))
		done, err := s.verdict(kinds, began, left <= 0)
		s.mu.Unlock()
		if done {
			return err
		}
		select {
		case <-changed:
		case <-time.After(left):
		case <-ctx.Done():
			return ctx.Err()
		case <-s.life.Done():
			return s.life.Err()
		}
	}
}

// retryNow lets a call try again what has failed, since the user may just have mended it.
func (s *liveSource) retryNow() {
	switch {
	case s.connecting != nil && time.Since(s.connecting.began) >= patience-time.Second:
		s.connecting.abandon()
	case s.connecting == nil && (s.trouble != nil || len(s.feeds) > 0 && time.Since(s.contact.get()) > staleAfter):
		s.nudge()
	}
}

func (s *liveSource) verdict(kinds []karpenter.Kind, began time.Time, outOfTime bool) (done bool, err error) {
	waiting := slices.DeleteFunc(slices.Clone(kinds), s.settled)
	switch {
	case s.planned && len(waiting) == 0:
		return true, nil
	case s.trouble != nil && s.troubleAt.After(began):
		return true, s.trouble
	case !outOfTime:
		return false, nil
	case s.connecting != nil && s.connecting.stuck != nil:
		return true, s.connecting.stuck
	case s.trouble != nil:
		return true, s.trouble
	}
	names := make([]string, len(waiting))
	for i, kind := range waiting {
		names[i] = string(kind)
	}
	return true, &problem{stageListing, fmt.Sprintf("context %q has sent nothing for %v, with these still to come: %s", s.context, patience, strings.Join(names, ", ")),
		"ask again in a moment: reading goes on, and a large cluster can take a minute to answer"}
}

func (s *liveSource) settled(kind karpenter.Kind) bool {
	for _, f := range s.feeds {
		if f.versions[0].role == kind && !f.settled() {
			return false
		}
	}
	switch kind {
	case karpenter.KindNodeClass:
		return !s.classesPending && s.settled(karpenter.KindNodePool) && s.settled(karpenter.KindNodeClaim)
	case karpenter.KindLease:
		return !s.leasePending && s.settled(karpenter.KindDeployment)
	}
	return s.planned
}

func (s *liveSource) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{Context: s.context, Origin: OriginLive, AsOf: time.Now().UTC(), KubernetesVersion: s.version}
	feeds := slices.SortedFunc(maps.Values(s.feeds), func(a, b *feed) int { return strings.Compare(a.versions[0].plural, b.versions[0].plural) })
	behind := func(since time.Time, why string) {
		if !status.Stale || since.Before(status.AsOf) {
			status.Stale, status.AsOf, status.StaleReason = true, since.UTC(), why
		}
	}
	for _, f := range feeds {
		if f.listed && !f.behindSince.IsZero() {
			behind(f.behindSince, f.behindWhy)
		}
	}
	if contact := s.contact.get(); len(feeds) > 0 && time.Since(contact) > staleAfter {
		behind(contact, "the API server does not answer")
	}
	if status.Stale && s.trouble != nil {
		status.StaleReason = s.trouble.Error()
	}
	for _, kind := range allKinds {
		status.Gaps = append(status.Gaps, s.gaps(kind, feeds)...)
	}
	return status
}

func (s *liveSource) gaps(kind karpenter.Kind, feeds []*feed) (gaps []Gap) {
	if !s.settled(kind) {
		return []Gap{{Kind: kind, Reason: reasonNotYet, Fix: "ask again in a moment"}}
	}
	for _, f := range feeds {
		switch {
		case f.versions[0].role != kind:
		case f.gap != nil:
			gaps = append(gaps, *f.gap)
		case len(f.malformed) > 0:
			gaps = append(gaps, malformedGap(kind, slices.Sorted(maps.Values(f.malformed))))
		}
	}
	if _, isBuiltin := builtinFor(kind); isBuiltin {
		return gaps
	}
	for _, group := range slices.Sorted(maps.Keys(s.served.failed)) {
		if (group == karpenter.Group) != (kind == karpenter.KindNodeClass) && s.mayLack(kind, group, feeds) {
			gaps = append(gaps, Gap{Kind: kind, Reason: "discovery failed", Fix: fmt.Sprintf("see why `kubectl api-resources --api-group=%s` fails (%v)", group, s.served.failed[group])})
		}
	}
	return gaps
}

// mayLack reports whether a group that failed discovery may serve objects that no feed reads.
func (s *liveSource) mayLack(kind karpenter.Kind, group string, feeds []*feed) bool {
	read := func(f *feed) bool { return f.versions[0].role == kind }
	if slices.ContainsFunc(feeds, func(f *feed) bool { return read(f) && f.versions[0].Group == group }) {
		return false
	}
	for ref := range s.classRefs {
		if ref.Group == group {
			return true
		}
	}
	return !slices.ContainsFunc(feeds, read)
}

func (s *liveSource) customKinds() []schema.GroupKind {
	s.mu.Lock()
	defer s.mu.Unlock()
	return sortedKinds(s.served.kinds)
}

func (s *liveSource) Close() {
	s.stop()
	s.started.Do(func() {})
	s.running.Wait()
}
