package kube

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// A kind that is added to a version we already know does not show in the list of groups.
const rediscoverInterval = 5 * time.Minute

// planner decides which feeds run on one connection. Only it changes liveSource.feeds.
type planner struct {
	source *liveSource
	client *client

	groups       []metav1.APIGroup
	discoveredAt time.Time
	running      map[*feed]bool
	inDoubt      bool // a kind seems to have gone
}

func (p *planner) adjust(ctx context.Context, groups []metav1.APIGroup) error {
	s := p.source
	refs := p.discover(ctx, groups)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	installed := s.served.hasRole(karpenter.KindNodePool)
	p.dropUnserved()
	if !installed && !p.inDoubt && !slices.ContainsFunc(slices.Collect(maps.Values(s.feeds)), isPoolFeed) {
		return p.notInstalled()
	}
	for _, versions := range s.served.kinds {
		p.ensure(ctx, versions, "")
	}
	s.mu.Lock()
	lease := s.controller.leaseName()
	s.mu.Unlock()
	for _, r := range builtins {
		selector := ""
		if r.role == karpenter.KindLease { // every node renews one of its own every ten seconds
			selector = leaseSelector(lease)
		}
		p.ensure(ctx, []resource{r}, selector)
	}
	s.update(func() {
		s.classesPending = s.classesPending && len(s.classRefs) != refs
		s.planned, s.leasePending = true, false
		s.checkLeaseName()
	})
	return nil
}

func isPoolFeed(f *feed) bool { return f.versions[0].role == karpenter.KindNodePool }

func leaseSelector(name string) string {
	return fields.OneTermEqualSelector("metadata.name", name).String()
}

// discover asks again if anything suggests a change. It returns how many class references it covers.
func (p *planner) discover(ctx context.Context, groups []metav1.APIGroup) int {
	s := p.source
	s.mu.Lock()
	refs, asked := maps.Clone(s.classRefs), s.rediscover
	s.rediscover = false
	s.mu.Unlock()
	changed := !reflect.DeepEqual(groups, p.groups)
	if !asked && !changed && !p.inDoubt && s.served.complete(refs) && time.Since(p.discoveredAt) < rediscoverInterval {
		return len(refs)
	}
	version := make(chan string, 1)
	go func() { version <- p.client.serverVersion(ctx) }()
	found, serverVersion := p.client.discover(ctx, groups, refs), <-version
	p.groups, p.discoveredAt = groups, time.Now()
	s.update(func() {
		if s.served = found; serverVersion != "" {
			s.version = serverVersion
		}
		if changed {
			clear(s.crds)
		}
	})
	return len(refs)
}

func (p *planner) dropUnserved() {
	s := p.source
	p.inDoubt = false
	for kind, f := range s.feeds {
		switch {
		case f.versions[0].empty != nil || s.served.kinds[kind] != nil:
			f.missingSince = time.Time{}
		case s.served.failed[kind.Group] != nil:
		case f.missingSince.IsZero():
			f.missingSince, p.inDoubt = time.Now(), true
		case time.Since(f.missingSince) < doubtFor:
			p.inDoubt = true
		default:
			p.drop(kind, f)
		}
	}
}

func (p *planner) drop(kind schema.GroupKind, f *feed) {
	f.stop()
	f.empty()
	p.source.update(func() { delete(p.source.feeds, kind) })
}

func (p *planner) notInstalled() error {
	s := p.source
	feeds := s.feeds
	s.update(func() { s.planned, s.feeds = false, map[schema.GroupKind]*feed{} })
	for kind, f := range feeds {
		p.drop(kind, f)
	}
	if err := s.served.failed[karpenter.Group]; err != nil {
		return p.client.explain(err)
	}
	return &problem{stageCRDs, fmt.Sprintf("Karpenter is not installed in context %q: the cluster serves no NodePools in %s", s.context, karpenter.Group),
		"choose the right cluster with `context` or --context, or install Karpenter (https://karpenter.sh/docs/getting-started/)"}
}

// ensure starts a kind's feed, or starts it again if it is to read something else.
func (p *planner) ensure(ctx context.Context, versions []resource, selector string) {
	s, kind := p.source, versions[0].GroupKind()
	f := s.feeds[kind]
	sameVersions := f != nil && slices.EqualFunc(f.versions, versions, func(a, b resource) bool { return a.Version == b.Version && a.plural == b.plural })
	if p.running[f] && f.selector == selector && (sameVersions || s.served.failed[kind.Group] != nil) {
		return
	}
	if f == nil {
		f = &feed{source: s}
	} else {
		f.stop()
	}
	s.update(func() {
		if f.selector != selector {
			f.feedState = feedState{}
		}
		if p.running[f] {
			f.fallBehind(time.Now(), "reading "+versions[0].plural+" again in another version")
		}
		f.versions, f.selector, s.feeds[kind] = versions, selector, f
	})
	if p.running == nil {
		p.running = map[*feed]bool{}
	}
	p.running[f] = true
	f.start(ctx, p.client)
}
