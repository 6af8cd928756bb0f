package view

import (
	"runtime"
	"sync"
)

// besides bounds the work that is started early. On a busy server more would only take memory.
var besides = make(chan struct{}, 2*runtime.GOMAXPROCS(0))

// Beside starts work that needs nothing from the caller's next steps, so that another core can do it. The work
// has a reading of its own. Wait does it if it has not begun, returns its result or repeats its panic, and takes over its gaps.
func Beside[V any](v *Reading, work func(*Reading) V) (wait func() V) {
	own := v.With(v.Cluster)
	own.missed, own.metrics = new(gaps), v.settledMetrics()
	own.controller, own.provider, own.providers = v.controller, v.provider, v.providers
	result := sync.OnceValue(func() V { return work(own) })
	select {
	case besides <- struct{}{}:
		go func() {
			defer func() { <-besides; _ = recover() }() // wait panics in its place
			GrowStack()
			result()
		}()
	default:
	}
	return func() V {
		value := result()
		v.missed.add(*own.missed)
		for _, types := range own.CatalogsUsed() {
			v.metrics.use(types)
		}
		return value
	}
}

// BesideIf is [Beside] for work that may be too little to gain by it. Wait then does it, with the caller's reading.
func BesideIf[V any](much bool, v *Reading, work func(*Reading) V) (wait func() V) {
	if much {
		return Beside(v, work)
	}
	return func() V { return work(v) }
}

// settledMetrics is a copy that reads nothing more: reading the account takes the question's own reading.
func (v *Reading) settledMetrics() *metricsInput {
	if v.metrics == nil {
		return nil
	}
	for _, pool := range v.Pools() {
		v.Catalog(pool.Template.Class)
	}
	return &metricsInput{metrics: v.metrics.get(), accountPrices: v.metrics.accountPrices}
}
