package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// leastPercent is half of Go's default. Nearly all of a large heap is the cluster's model, which lives on.
	leastPercent = 50
	// leastHeadroom keeps a small heap from being collected over and over while a cluster is first read.
	leastHeadroom = 32 << 20
	// roomyHeap is the size up to which the heap may double between cycles. A cycle slows the calls that it meets.
	roomyHeap = 224 << 20
	// leastHeap caps the percentage. On a busy machine one is set a cycle late, when the heap has grown.
	leastHeap = 8 << 20
	// peakLasts is how long a peak counts, and mostAfterPeak caps the percentage that it gives, for the same reason.
	peakLasts     = time.Minute
	mostAfterPeak = 200
)

// paceCollector sets the garbage collector's target after each cycle, unless GOGC does.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	var (
		pace func(current uint64)
		p    pacer
	)
	pace = func(current uint64) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		percent := p.percent(live[0].Value.Uint64(), time.Now())
		if percent != current {
			debug.SetGCPercent(int(percent))
		}
		runtime.AddCleanup(new(*int), pace, percent) // runs when the next cycle frees it
	}
	pace(0)
}

// pacer lets the heap grow to a size that it has just had. A preview doubles the live heap for a moment,
// and to collect the next one's from half that size costs time and saves no memory.
type pacer struct {
	highest uint64
	until   time.Time
}

func (p *pacer) percent(live uint64, now time.Time) uint64 {
	live = max(live, leastHeap)
	percent := headroomPercent(live)
	if goal := live + live*percent/100; goal >= p.highest || now.After(p.until) {
		p.highest, p.until = goal, now.Add(peakLasts)
	}
	return max(percent, min(100*(p.highest-live)/live, mostAfterPeak))
}

func headroomPercent(live uint64) uint64 {
	headroom := max(leastHeadroom, min(live, roomyHeap-min(live, roomyHeap)))
	return max(leastPercent, 100*headroom/live)
}
