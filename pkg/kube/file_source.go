package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/karpentermcp/karpenter-mcp/internal/dump"
	"github.com/karpentermcp/karpenter-mcp/internal/textfile"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// fileSource reads snapshots, kubectl's dumps or the demo, once.
type fileSource struct {
	options Options
	sink    Sink
	life    context.Context
	stop    context.CancelFunc

	mu      sync.Mutex
	attempt *attempt
	loaded  *load
	status  Status
}

// attempt outlives the call that started it, so that a caller who gives up wastes nothing.
type attempt struct {
	done chan struct{}
	load *load
	err  error
}

func newFileSource(options Options, sink Sink) *fileSource {
	s := &fileSource{options: options, sink: sink, status: Status{Context: string(OriginSnapshot), Origin: OriginSnapshot}}
	if options.Demo {
		s.status = Status{Context: string(OriginDemo), Origin: OriginDemo}
	}
	s.life, s.stop = context.WithCancel(context.Background())
	return s
}

func (s *fileSource) Wait(ctx context.Context, _ ...karpenter.Kind) error {
	s.mu.Lock()
	if last := s.attempt; last == nil || last.err != nil && !slices.Contains(s.options.Snapshots, "-") {
		s.attempt = &attempt{done: make(chan struct{}), load: newLoad(s.sink)}
		go s.run(s.attempt, last)
	}
	current := s.attempt
	s.mu.Unlock()
	select {
	case <-current.done:
		return current.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *fileSource) run(current, failed *attempt) {
	defer close(current.done)
	l := current.load
	if failed != nil {
		for kind := range failed.load.listed {
			l.begin(kind) // what the failed attempt left in the sink must go
		}
	}
	err := s.readAll(l)
	name := fileContext(s.options)
	s.mu.Lock()
	defer s.mu.Unlock()
	if current.err = err; err != nil {
		return
	}
	s.loaded = l
	s.status.Context, s.status.Gaps = name, l.gaps()
	s.status.AsOf, s.status.AsOfInferred = l.newest.UTC(), true
	if header := l.header; header != nil {
		s.status.AsOf, s.status.AsOfInferred, s.status.KubernetesVersion = header.CapturedAt, header.TimeInferred, header.KubernetesVersion
		if header.Demo {
			s.status.Origin = OriginDemo
		}
	} else if l.newest.IsZero() { // manifests that were never applied
		s.status.AsOf, s.status.AsOfInferred = time.Now().Truncate(time.Second).UTC(), false
	}
	if !s.options.Now.IsZero() {
		s.status.AsOf, s.status.AsOfInferred = s.options.Now, false
	}
}

func (s *fileSource) readAll(l *load) error {
	inputs, err := inputsOf(s.options)
	if err != nil {
		return err
	}
	for _, in := range inputs {
		if err := s.readOne(l, in); err != nil {
			return err
		}
	}
	l.finish()
	if !slices.ContainsFunc(allKinds, func(kind karpenter.Kind) bool { return l.read[kind] || l.malformed[kind] != nil }) {
		return fmt.Errorf("%s holds no object that bears on Karpenter: %s", strings.Join(s.options.Snapshots, ", "), dumpCommand)
	}
	return nil
}

func (s *fileSource) readOne(l *load, in input) error {
	found := false
	text, err := in.open()
	if err == nil {
		defer text.Close()
		err = decodeFile(s.life, text, func(e entry) {
			found = found || e.kind.Kind != ""
			l.add(in.name, e)
		})
	}
	var fault *dump.Error
	switch {
	case errors.As(err, new(textfile.TooLargeError)):
		return fmt.Errorf("%s has %w: split it into files by kind or namespace, or %s", in.name, textfile.TooLargeError{Limit: maxFileBytes}, dumpCommand)
	case errors.As(err, &fault) && errors.Is(err, dump.ErrNotManifest):
		return fmt.Errorf("%s:%d: %w: %s", in.name, fault.Line, fault.Err, dumpCommand)
	case fault != nil:
		return fmt.Errorf("cannot read the snapshot: %s:%d: %w", in.name, fault.Line, fault.Err)
	case err != nil:
		return fmt.Errorf("cannot read the snapshot: %w", err)
	case !found && !in.optional:
		return fmt.Errorf("%s holds no Kubernetes object: %s", in.name, dumpCommand)
	}
	return l.checkOneMoment()
}

func (s *fileSource) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.status
	status.Gaps = slices.Clone(status.Gaps)
	return status
}

func (s *fileSource) Metrics(ctx context.Context) (io.ReadCloser, error) {
	switch {
	case s.options.Metrics != "":
		return openMetrics(ctx, s.options.Metrics)
	case s.options.Demo:
		return demoInput("metrics.txt").open()
	}
	if err := s.Wait(ctx); err != nil {
		return nil, err
	}
	header := s.loaded.header
	switch {
	case header != nil && header.Metrics != "":
		return io.NopCloser(strings.NewReader(header.Metrics)), nil
	case header != nil && header.MetricsError != "":
		return nil, errors.New(header.MetricsError)
	}
	return nil, errors.New("the dump has no metrics: pass the controller's with --metrics FILE")
}

func (s *fileSource) Logs(context.Context, LogRequest) ([]LogStream, error) {
	switch {
	case s.options.Logs != "":
		return openLog(fileInput(s.options.Logs))
	case s.options.Demo:
		return openLog(demoInput("controller.log"))
	}
	return nil, errors.New("a snapshot holds no logs: save them with `kubectl logs -n kube-system -l app.kubernetes.io/name=karpenter --tail=-1 > karpenter.log`, and pass --logs karpenter.log")
}

func openLog(in input) ([]LogStream, error) {
	body, err := in.open()
	if err != nil {
		return nil, fmt.Errorf("cannot read the log given with --logs: %w", err)
	}
	return []LogStream{{Name: in.name, Body: body}}, nil
}

func (s *fileSource) CRD(ctx context.Context, kind schema.GroupKind) (*unstructured.Unstructured, error) {
	if err := s.Wait(ctx); err != nil {
		return nil, err
	}
	if header := s.loaded.header; header != nil && header.CRDsError != "" && s.loaded.crds[kind] == nil {
		return nil, errors.New(header.CRDsError)
	}
	return s.loaded.crds[kind].DeepCopy(), nil
}

func (s *fileSource) customKinds() []schema.GroupKind { return sortedKinds(s.loaded.crds) }

func (s *fileSource) Close() { s.stop() }
