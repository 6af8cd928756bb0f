package catalog

import (
	"context"
	"io"
	"reflect"
	"sync"
	"time"
)

// Feed keeps a cluster's metrics fresh in the background, from when they are first asked for.
type Feed struct {
	open     func(context.Context) (io.ReadCloser, error)
	interval time.Duration
	start    func()
	stop     context.CancelFunc
	// tried is closed when the first attempt has ended.
	tried chan struct{}

	mutex    sync.Mutex
	began    time.Time
	metrics  *Metrics
	err      error
	failures int
}

// toleratedFailures is how many refreshes may fail, as in a change of leader, before the last metrics are dropped.
const toleratedFailures = 2

// NewFeed does no I/O. With an interval of 0 the metrics are read once.
func NewFeed(open func(context.Context) (io.ReadCloser, error), interval time.Duration) *Feed {
	ctx, stop := context.WithCancel(context.Background())
	f := &Feed{open: open, interval: interval, stop: stop, tried: make(chan struct{})}
	f.start = sync.OnceFunc(func() {
		f.began = time.Now()
		go f.run(ctx)
	})
	return f
}

// Get returns the latest metrics, or else why there are none. It waits for the first attempt until
// that has lasted as long as patience, and returns nil and no error if it is still under way.
func (f *Feed) Get(ctx context.Context, patience time.Duration) (*Metrics, error) {
	f.start()
	select {
	case <-f.tried:
	case <-ctx.Done():
	case <-time.After(patience - time.Since(f.began)):
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.metrics != nil {
		return f.metrics, nil
	}
	return nil, f.err
}

// Close ends the refreshing.
func (f *Feed) Close() { f.stop() }

func (f *Feed) run(ctx context.Context) {
	f.refresh(ctx)
	close(f.tried)
	for f.interval > 0 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(f.interval):
			f.refresh(ctx)
		}
	}
}

func (f *Feed) refresh(ctx context.Context) {
	metrics, err := f.fetch(ctx)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.err = err; err != nil {
		if f.failures++; f.failures > toleratedFailures {
			f.metrics = nil
		}
		return
	}
	// The pointer is the version of everything derived from the metrics, so it stays while they do.
	if f.failures = 0; !reflect.DeepEqual(metrics, f.metrics) {
		f.metrics = metrics
	}
}

func (f *Feed) fetch(ctx context.Context) (*Metrics, error) {
	body, err := f.open(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return ReadMetrics(body)
}
