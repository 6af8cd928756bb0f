package controllerlog

import (
	"maps"
	"slices"
	"time"
)

// tally follows the coverage of entries as they pass.
type tally struct {
	streams  map[string]*span
	total    int
	newest   time.Time
	debug    bool
	problems []Problem
}

type span struct {
	first, last time.Time
	entries     int
}

func newTally() *tally { return &tally{streams: map[string]*span{}} }

// maxStreams bounds the names that an export can make us keep.
const maxStreams = 1_000

func (t *tally) count(e *Entry) {
	t.total, t.newest, t.debug = t.total+1, later(t.newest, e.Time), t.debug || e.Level == Debug
	if t.streams[e.Stream] == nil && len(t.streams) < maxStreams {
		t.streams[e.Stream] = &span{}
	}
	if s := t.streams[e.Stream]; s != nil {
		s.entries, s.last = s.entries+1, later(s.last, e.Time)
		if s.first.IsZero() || !e.Time.IsZero() && e.Time.Before(s.first) {
			s.first = e.Time
		}
	}
}

func (t *tally) coverage() Coverage {
	coverage, busiest := Coverage{To: t.newest, Entries: t.total, Debug: t.debug, Problems: t.problems}, 0
	for _, name := range slices.Sorted(maps.Keys(t.streams)) {
		if s := t.streams[name]; s.entries > busiest {
			coverage.From, busiest = s.first, s.entries
		}
	}
	return coverage
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
