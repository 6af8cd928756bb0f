package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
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
	// pause is longer than the gaps among calls that come together, and shorter than an assistant takes to read an answer.
	pause = 250 * time.Millisecond
)

// heapPacer is the process's own.
var heapPacer pacer

func pacedByUser() bool { return os.Getenv("GOGC") != "" }

// paceCollector sets the garbage collector's target after each cycle, unless GOGC does.
func paceCollector() {
	if pacedByUser() {
		return
	}
	var pace func(current uint64)
	pace = func(current uint64) {
		percent := heapPacer.percent(readMetric(liveBytes), time.Now())
		if percent != current {
			debug.SetGCPercent(int(percent))
		}
		runtime.AddCleanup(new(*int), pace, percent) // runs when the next cycle frees it
	}
	pace(0)
}

const liveBytes, allocatedBytes, heapBytes = "/gc/heap/live:bytes", "/gc/heap/allocs:bytes", "/memory/classes/heap/objects:bytes"

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// collecting is a toolbox whose server collects garbage between calls, and not in the middle of the next.
type collecting struct{ *tools.Toolbox }

func (c collecting) Server(extra ...server.ServerOption) *server.MCPServer {
	if pacedByUser() {
		return c.Toolbox.Server(extra...)
	}
	return c.Toolbox.Server(append(extra, server.WithToolHandlerMiddleware(betweenCalls(&heapPacer.calls, func(afterLarge bool) {
		if afterLarge {
			heapPacer.prolong(time.Now())
		}
		go runtime.GC()
	})))...)
}

// betweenCalls collects while no call is under way: at once after one that has made much garbage, and in a pause if as much has gathered.
func betweenCalls(calls *atomic.Int64, collect func(afterLarge bool)) server.ToolHandlerMiddleware {
	much := func() uint64 { return max(readMetric(liveBytes)/4, leastHeap) }
	paused := time.AfterFunc(pause, func() {
		if calls.Load() == 0 && readMetric(heapBytes) > readMetric(liveBytes)+much() {
			collect(false)
		}
	})
	paused.Stop()
	return func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			before, large := readMetric(allocatedBytes), much()
			calls.Add(1)
			defer func() {
				switch {
				case calls.Add(-1) > 0:
				case readMetric(allocatedBytes)-before > large:
					paused.Stop()
					collect(true)
				default:
					paused.Reset(pause)
				}
			}()
			return next(ctx, request)
		}
	}
}

// pacer lets the heap grow to a size that it has just had. A preview doubles the live heap for a moment,
// and to collect the next one's from half that size costs time and saves no memory.
type pacer struct {
	// calls are those under way.
	calls atomic.Int64

	mutex   sync.Mutex
	highest uint64
	until   time.Time
}

// prolong is for a call that has used the room.
func (p *pacer) prolong(now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.until = now.Add(peakLasts)
}

func (p *pacer) percent(live uint64, now time.Time) uint64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	live = max(live, leastHeap)
	// Among many calls the live heap leaps, and a percentage that was meant for a smaller one overshoots.
	if p.calls.Load() > 1 {
		return headroomPercent(live, 0)
	}
	percent := headroomPercent(live, min(live, roomyHeap-min(live, roomyHeap)))
	if goal := live + live*percent/100; goal >= p.highest || now.After(p.until) {
		p.highest, p.until = goal, now.Add(peakLasts)
	}
	return max(percent, min(100*(p.highest-live)/live, mostAfterPeak))
}

func headroomPercent(live, headroom uint64) uint64 {
	return max(leastPercent, 100*max(leastHeadroom, headroom)/live)
}
