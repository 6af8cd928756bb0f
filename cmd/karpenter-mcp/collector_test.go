package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHeadroomShrinksAsTheHeapGrows(t *testing.T) {
	for liveMiB, percent := range map[uint64]uint64{0: 400, 16: 200, 100: 100, 140: 60, 200: 50, 1000: 50} {
		assert.Equal(t, percent, new(pacer).percent(liveMiB<<20, time.Now()), "%d MiB", liveMiB)
	}
}

func TestTheHeapMayReachARecentPeakAgain(t *testing.T) {
	p, now := &pacer{}, time.Now()
	assert.EqualValues(t, 50, p.percent(300<<20, now))
	assert.EqualValues(t, 125, p.percent(200<<20, now.Add(time.Second)), "up to the same 450 MiB")
	assert.EqualValues(t, mostAfterPeak, p.percent(50<<20, now.Add(2*time.Second)))
	assert.EqualValues(t, 50, p.percent(200<<20, now.Add(peakLasts+time.Second)), "a smaller heap does not prolong it")

	p.percent(300<<20, now)
	p.prolong(now.Add(time.Hour))
	assert.EqualValues(t, 125, p.percent(200<<20, now.Add(time.Hour+time.Second)))

	p.calls.Add(2)
	assert.EqualValues(t, 50, p.percent(200<<20, now.Add(time.Hour+time.Second)), "not while calls overlap")
	assert.EqualValues(t, 50, p.percent(100<<20, now), "nor may a smaller heap double then")
}

// caller runs work as calls, and counts the collections after a large one and in a pause.
type caller struct {
	t                   *testing.T
	middleware          server.ToolHandlerMiddleware
	afterLarge, inPause atomic.Int64
}

func newCaller(t *testing.T) *caller {
	t.Helper()
	c := &caller{t: t}
	c.middleware = betweenCalls(new(atomic.Int64), func(afterLarge bool) { lo.Ternary(afterLarge, &c.afterLarge, &c.inPause).Add(1) })
	return c
}

func (c *caller) call(work func()) {
	_, err := c.middleware(func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		work()
		return mcp.NewToolResultText("done"), nil
	})(c.t.Context(), mcp.CallToolRequest{})
	require.NoError(c.t, err)
}

func makeGarbage() { runtime.KeepAlive(make([]byte, readMetric(liveBytes)+2*leastHeap)) }

func TestGarbageIsCollectedAfterALargeCallThatIsTheLast(t *testing.T) {
	c := newCaller(t)
	c.call(func() {})
	assert.Zero(t, c.afterLarge.Load())
	c.call(func() {
		c.call(makeGarbage)
		assert.Zero(t, c.afterLarge.Load(), "it would slow the other")
	})
	assert.EqualValues(t, 1, c.afterLarge.Load())
}

func TestGarbageThatHasGatheredIsCollectedInAPause(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t)
		c.call(func() {})
		time.Sleep(2 * pause)
		assert.Zero(t, c.inPause.Load(), "there is little garbage")

		makeGarbage()
		for range 3 {
			c.call(func() {})
			time.Sleep(pause / 2)
		}
		c.call(func() { time.Sleep(2 * pause) })
		assert.Zero(t, c.inPause.Load(), "calls keep coming")

		time.Sleep(10 * pause)
		assert.EqualValues(t, 1, c.inPause.Load())
	})
}
