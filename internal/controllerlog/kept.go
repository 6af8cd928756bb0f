package controllerlog

import (
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

const (
	// maxKeptBytes holds more than the 10 MiB at which a kubelet rotates a log.
	maxKeptBytes  = 12 << 20
	maxHappenings = 30_000
	// overlap is how far a read goes back before the newest entry, for clocks that differ between nodes.
	overlap = 5 * time.Second
)

// kept is the newest entries, and the happenings of many more.
type kept struct {
	*tally
	entries []Entry
	bytes   int
	// dropped is set once entries have had to make room. None was newer than droppedUntil.
	dropped      bool
	droppedUntil time.Time

	happenings     []Happening
	happeningsFrom time.Time
	// failed are the streams that the read before the last could not open or finish.
	failed []string
	whole  bool
}

func newKept() *kept { return &kept{tally: newTally()} }

func (k *kept) add(e Entry) {
	k.count(&e)
	k.entries, k.bytes = append(k.entries, e), k.bytes+e.size()
	if k.bytes > maxKeptBytes {
		cut := 0
		for ; k.bytes > maxKeptBytes*3/4; cut++ {
			k.bytes, k.droppedUntil = k.bytes-k.entries[cut].size(), later(k.droppedUntil, k.entries[cut].Time)
		}
		k.entries, k.dropped = slices.Delete(k.entries, 0, cut), true
	}
	for _, h := range happenings(&e) {
		k.addHappening(h)
	}
}

func (k *kept) addHappening(h Happening) {
	if len(k.happenings) == maxHappenings {
		// Earlier callers share the list, so room is made in a copy. An export may have the newest first.
		k.happenings = slices.SortedStableFunc(slices.Values(k.happenings), func(a, b Happening) int { return a.At.Compare(b.At) })
		k.happeningsFrom = later(k.happeningsFrom, k.happenings[maxHappenings/4].At)
		k.happenings = slices.Delete(k.happenings, 0, maxHappenings/4)
	}
	// Copies, or a happening would keep its whole entry alive.
	h.Detail = text.Cap(h.Detail, 600)
	for _, own := range []*string{&h.Claim, &h.Node, &h.ProviderID, &h.Detail} {
		*own = strings.Clone(*own)
	}
	for _, common := range []*string{&h.Pool, &h.InstanceType, &h.CapacityType, &h.Zone, &h.Reason} {
		*common = unique.Make(*common).Value()
	}
	k.happenings = append(k.happenings, h)
}

// resume returns where the next read starts, and the function that adds what is new in it.
func (k *kept) resume() (since time.Time, add func(Entry)) {
	type identity struct {
		stream, content string
		time            time.Time
	}
	if !k.whole && !k.newest.IsZero() {
		since = k.newest.Add(-overlap)
	}
	k.whole = false
	// Each stream's entries are known up to its last, around which they may be out of order.
	known := map[string]time.Time{}
	for name, s := range k.streams {
		known[name] = s.last.Add(-overlap)
	}
	seen := map[identity]int{}
	for i := range k.entries {
		if e := &k.entries[i]; e.Time.IsZero() || !e.Time.Before(known[e.Stream]) {
			seen[identity{e.Stream, e.content, e.Time}]++
		}
	}
	return since, func(e Entry) {
		if !since.IsZero() && slices.Contains(k.failed, e.Stream) {
			return // It is about to be read from its beginning.
		}
		if id := (identity{e.Stream, e.content, e.Time}); seen[id] > 0 {
			seen[id]--
		} else if e.Time.IsZero() || !e.Time.Before(known[e.Stream]) {
			k.add(e)
		}
	}
}

// mended reports whether the last read got a stream that the one before it did not.
func (k *kept) mended() bool {
	var failing []string
	for _, problem := range k.problems {
		failing = append(failing, problem.Stream)
	}
	if slices.Contains(failing, "") {
		return false // Nothing was read, so the next read starts where this one did.
	}
	mended := slices.ContainsFunc(k.failed, func(stream string) bool { return !slices.Contains(failing, stream) })
	k.failed = failing
	return mended
}

// rewind makes the next read start at the beginning.
func (k *kept) rewind() { k.whole = true }
