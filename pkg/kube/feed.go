package kube

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/karpentermcp/karpenter-mcp/internal/redact"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

const (
	// listTimeout matches the API server's own: it may build all of a list before it sends any.
	listTimeout = time.Minute
	// bookmarkTimeout is three of the server's intervals between bookmarks.
	bookmarkTimeout = 3 * time.Minute
	maxRetryDelay   = 10 * time.Second
)

// feed keeps one kind in the sink, with one list and one watch.
type feed struct {
	source   *liveSource
	versions []resource
	selector string

	// The supervisor's.
	stop         func()
	missingSince time.Time

	// The feed's own goroutine's.
	reading         resource
	resourceVersion string

	feedState // guarded by source.mu
}

func (f *feed) start(ctx context.Context, c *client) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { f.run(ctx, c) })
	f.stop = func() { cancel(); running.Wait() }
}

func (f *feed) run(ctx context.Context, c *client) {
	mustList, watchForbidden := true, false
	for failures := 0; ; failures++ {
		var err error
		if watchForbidden { // don't list again and again what cannot be kept up to date
			err = f.tryWatch(ctx, c)
		}
		if err == nil && mustList {
			err = f.list(ctx, c)
			mustList, watchForbidden = err != nil, false
		}
		began := time.Now()
		if err == nil {
			err = f.watch(ctx, c)
			watchForbidden = statusCode(err) == http.StatusForbidden
		}
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > maxRetryDelay {
			failures = 0
		}
		if err != nil {
			f.source.options.Logger.Debug("cannot read a kind", zap.String("resource", f.versions[0].plural), zap.Error(err))
			mustList = f.failed(c, err) || mustList || positionLost(err) || conversionFailed(err)
		}
		if !sleep(ctx, retryDelay(err, failures)) {
			return
		}
	}
}

func retryDelay(err error, failures int) time.Duration {
	delay := 50 * time.Millisecond << min(failures, 10)
	var refusal *apiError
	switch {
	case !errors.As(err, &refusal), strings.Contains(refusal.message, "initializing"): // a cache that our request has just woken
	case refusal.code == http.StatusForbidden:
		delay = max(delay, 2*time.Second)
	default:
		delay = max(delay, time.Duration(refusal.retryAfter)*time.Second)
	}
	delay = min(delay, maxRetryDelay)
	return delay - rand.N(delay/8)
}

// positionLost reports that the server cannot go on from our resource version.
func positionLost(err error) bool {
	return statusCode(err) == http.StatusGone || errors.Is(err, errBadProtobuf) || err != nil && strings.Contains(err.Error(), "Too large resource version")
}

func conversionFailed(err error) bool {
	var refusal *apiError
	return errors.As(err, &refusal) && strings.Contains(refusal.message, "conversion webhook")
}

func (f *feed) request(r resource, query url.Values, timeout time.Duration) request {
	if f.selector != "" {
		query.Set("fieldSelector", f.selector)
	}
	req := request{path: path.Join("/apis", r.Group, r.Version, r.plural), query: query, accept: acceptJSON, timeout: timeout}
	if r.Group == "" {
		req.path = path.Join("/api", r.Version, r.plural)
	}
	if r.empty != nil {
		req.accept = acceptProtobuf + "," + acceptJSON
	}
	return req
}

// list tries each version in turn while conversion is down, since the stored one needs none.
func (f *feed) list(ctx context.Context, c *client) (err error) {
	for _, f.reading = range f.versions {
		// The server answers from its cache, with nothing older than we have seen.
		from := f.resourceVersion
		if from == "" {
			from = "0"
		}
		if err = f.listFrom(ctx, c, url.Values{"resourceVersion": {from}}); positionLost(err) {
			err = f.listFrom(ctx, c, url.Values{})
		}
		if !conversionFailed(err) {
			break
		}
	}
	return err
}

func (f *feed) listFrom(ctx context.Context, c *client, query url.Values) error {
	body, err := c.get(ctx, f.request(f.reading, query, listTimeout))
	if err != nil {
		return err
	}
	defer body.Close()
	body.onData = f.source.noteProgress
	f.beginList()
	version, err := f.reading.readList(body, func(o object, malformed error) {
		if malformed != nil {
			f.spoiled(o, malformed)
		} else if relevant(o) {
			f.put(o)
		}
	})
	if err == nil {
		f.resourceVersion = version
		f.endList()
	}
	return err
}

func (f *feed) put(o object) {
	redact.Object(o)
	f.source.learn(f.reading.role, o)
	f.source.sink.Put(o)
}

func (f *feed) openWatch(ctx context.Context, c *client) (*reply, error) {
	query := url.Values{"watch": {"true"}, "resourceVersion": {f.resourceVersion}, "allowWatchBookmarks": {"true"}}
	return c.get(ctx, f.request(f.reading, query, 2*answerTimeout))
}

// tryWatch fails only if watching is still forbidden.
func (f *feed) tryWatch(ctx context.Context, c *client) error {
	body, err := f.openWatch(ctx, c)
	if err == nil {
		_ = body.Close()
	} else if statusCode(err) == http.StatusForbidden {
		return err
	}
	return nil
}

// watch returns nil when the server ends the watch, as it does every half hour or so.
func (f *feed) watch(ctx context.Context, c *client) error {
	body, err := f.openWatch(ctx, c)
	if err != nil {
		return err
	}
	defer body.Close()
	body.timeout, body.onData = 0, f.source.noteContact
	// A resumed watch first replays what was missed, or says that it cannot.
	giveUp := f.resumeSoon()
	defer giveUp()
	for next := watchEvents(body); ; {
		change, data, err := next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case change == "ERROR":
			status := decodeStatus(data)
			return &apiError{code: int(status.Code), message: status.Message}
		}
		o, malformed := f.reading.decode(data, body.protobuf)
		if version := o.GetResourceVersion(); version != "" {
			f.resourceVersion = version
		}
		if change == "BOOKMARK" {
			body.timeout = bookmarkTimeout // this server sends them, so silence is a fault
			continue
		}
		f.apply(o, change == "DELETED", malformed)
	}
}

func (f *feed) apply(o object, deleted bool, malformed error) {
	f.forget(o)
	if !deleted && malformed == nil && relevant(o) {
		f.put(o)
		return
	}
	if !deleted && malformed != nil {
		f.spoiled(o, malformed)
	}
	f.source.unlearn(f.reading.role, o)
	if f.reading.role != karpenter.KindEvent || relevant(o) {
		f.source.sink.Delete(f.reading.GroupKind(), o.GetNamespace(), o.GetName())
	}
}
