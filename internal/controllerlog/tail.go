package controllerlog

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"
)

// Stream is the log of one container or file. Either Err is set, or Body is read and closed.
type Stream struct {
	Name string
	Body io.ReadCloser
	Err  error
}

// Source is where a log comes from.
type Source struct {
	// Open may leave out what is older than since.
	Open func(ctx context.Context, since time.Time, previous bool) ([]Stream, error)
	// Version is set for a file, which is read whole, and again only when this changes.
	Version func() string
}

const (
	// fresh is how long a live log is not asked for news.
	fresh = 2 * time.Second
	// liveTimeout bounds one read of a live log, whose kubelet may be gone.
	liveTimeout = 8 * time.Second
)

// Tail keeps what has been read of a log, within a bound, and reads only what is new.
// It is safe for concurrent use.
type Tail struct {
	source Source
	// turn is a lock that a caller can give up waiting for.
	turn    chan struct{}
	kept    *kept
	version string
	next    time.Time
}

// NewTail does no I/O.
func NewTail(source Source) *Tail {
	return &Tail{source: source, turn: make(chan struct{}, 1), kept: newKept()}
}

// Coverage says how much of the log an answer rests on.
type Coverage struct {
	// From and To are the times of the busiest container's first entry and of the newest one:
	// a standby's log may begin days before the leader's, and says nothing.
	From, To time.Time
	Entries  int
	// Debug is set when Karpenter logs at that level.
	Debug bool
	// Problems are what could not be read.
	Problems []Problem
}

// Problem is a stream that could not be read, or for no Stream the whole log.
type Problem struct {
	Stream string
	Err    error
}

// Happenings returns the steps of machines that the log tells of. They must not be changed.
func (t *Tail) Happenings(ctx context.Context) (steps []Happening, coverage Coverage, err error) {
	err = t.with(ctx, func(k *kept) {
		steps, coverage = slices.Clip(k.happenings), k.coverage()
		coverage.From = later(coverage.From, k.happeningsFrom)
	})
	return steps, coverage, err
}

// Found is the outcome of a search.
type Found struct {
	// Groups has the newest first.
	Groups  []*Group
	Matches int
	Coverage
}

// Search folds the entries that match, of the containers that run now or of those before the last restart.
func (t *Tail) Search(ctx context.Context, query Query, previous bool) (found Found, err error) {
	s, answered := newSearch(query), false
	if !previous {
		err = t.with(ctx, func(k *kept) {
			if answered = !k.dropped || query.Since.After(k.droppedUntil); answered {
				for i := range k.entries {
					s.add(&k.entries[i])
				}
				found.Coverage = k.coverage()
			}
		})
	}
	if err == nil && !answered {
		read := newTally()
		read.problems = t.read(ctx, time.Time{}, previous, func(e Entry) { read.count(&e); s.add(&e) })
		found.Coverage, err = read.coverage(), ctx.Err()
	}
	found.Groups, found.Matches = s.result(), s.matches
	return found, err
}

func (t *Tail) with(ctx context.Context, use func(*kept)) error {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if t.IsFile() {
		t.refreshFile(ctx)
	} else if time.Now().After(t.next) {
		t.refreshLive(ctx)
	}
	if ctx.Err() == nil {
		use(t.kept)
	}
	return ctx.Err()
}

func (t *Tail) refreshFile(ctx context.Context) {
	if version := t.source.Version(); version != t.version || t.kept.total == 0 {
		t.kept, t.version = newKept(), version
		if t.kept.problems = t.read(ctx, time.Time{}, false, t.kept.add); ctx.Err() != nil {
			t.kept = newKept()
		}
	}
}

func (t *Tail) refreshLive(ctx context.Context) {
	began := time.Now()
	since, add := t.kept.resume()
	t.kept.problems = t.read(ctx, since, false, add)
	t.next = time.Now().Add(fresh)
	if ctx.Err() != nil {
		t.next = time.Time{}
	} else if len(t.kept.problems) > 0 {
		// A kubelet that does not answer must not make every question wait.
		t.next = t.next.Add(3 * time.Since(began))
	}
	// A container that could not be read before has a past that was not asked for.
	if t.kept.mended() && !since.IsZero() {
		t.kept.rewind()
		t.refreshLive(ctx)
	}
}

func (t *Tail) read(ctx context.Context, since time.Time, previous bool, emit func(Entry)) (problems []Problem) {
	if !t.IsFile() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, liveTimeout)
		defer cancel()
	}
	streams, err := t.source.Open(ctx, since, previous)
	if err != nil {
		return []Problem{{Err: err}}
	}
	for _, stream := range streams {
		if stream.Err == nil {
			stream.Err = t.readStream(ctx, stream, emit)
		}
		if errors.Is(stream.Err, context.DeadlineExceeded) {
			stream.Err = errors.New("its kubelet did not send the whole log in " + liveTimeout.String())
		}
		if stream.Err != nil {
			problems = append(problems, Problem{stream.Name, stream.Err})
		}
	}
	return problems
}

func (t *Tail) readStream(ctx context.Context, stream Stream, emit func(Entry)) error {
	defer func() { _ = stream.Body.Close() }()
	if !t.IsFile() {
		return scan(ctx, stream.Name, stream.Body, emit)
	}
	// A file may be the wrong one, which is then not shown: nothing is passed on before a line is recognized.
	var held []Entry
	proven := false
	err := scan(ctx, stream.Name, stream.Body, func(e Entry) {
		if proven = proven || !e.plain; !proven {
			held = append(held[:min(len(held), 20)], e)
			return
		}
		for _, early := range append(held, e) {
			emit(early)
		}
		held = held[:0]
	})
	if err == nil && len(held) > 0 {
		return errForeign
	}
	return err
}

// IsFile reports whether the log is an exported one.
func (t *Tail) IsFile() bool { return t.source.Version != nil }
