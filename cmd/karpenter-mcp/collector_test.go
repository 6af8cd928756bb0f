package main

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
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
}

func TestGarbageIsCollectedAfterALargeCallThatIsTheLast(t *testing.T) {
	collections := 0
	middleware := afterLargeCalls(func() { collections++ })
	call := func(work func()) {
		_, err := middleware(func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			work()
			return mcp.NewToolResultText("done"), nil
		})(t.Context(), mcp.CallToolRequest{})
		require.NoError(t, err)
	}
	large := func() { runtime.KeepAlive(make([]byte, readMetric(liveBytes)+2*leastHeap)) }
	call(func() {})
	assert.Zero(t, collections)
	call(func() {
		call(large)
		assert.Zero(t, collections, "it would slow the other")
	})
	assert.Equal(t, 1, collections)
}
