package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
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
}
