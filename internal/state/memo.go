package state

import (
	"sync"
	"sync/atomic"
)

// Remember keeps a value across generations and forks, for work that is too slow to repeat on a
// cluster that changes between any two questions. The key names the thing and has a type of its own;
// the version holds everything that the value depends on (pointers to shared objects, a [Cluster.Revision]).
// A value must not refer to a Cluster, which it would keep alive.
func Remember[K, Version comparable, V any](c *Cluster, key K, version Version, compute func() V) V {
	return Revise(c, key, version, func(V) V { return compute() })
}

// Revise is [Remember] for a value that can take over parts of an earlier one. That is of any other
// version, or the zero value, and must be left as it is.
func Revise[K, Version comparable, V any](c *Cluster, key K, version Version, compute func(earlier V) V) V {
	type entry struct {
		version Version
		value   V
	}
	recall := func(key any) *entry {
		known, _ := c.remembered.get(key).(*entry)
		return known
	}
	var earlier V
	if known := recall(key); known != nil {
		if earlier = known.value; known.version == version {
			return known.value
		}
	}
	if !c.forked {
		value := compute(earlier)
		c.remembered.add(key, &entry{version, value})
		return value
	}
	// A fork keeps its own values apart, or each preview would cost the next question its cache.
	if known := recall(inFork[K]{key}); known != nil && known.version == version {
		return known.value
	}
	value := compute(earlier)
	c.remembered.add(inFork[K]{key}, &entry{version, value})
	return value
}

type inFork[K comparable] struct{ key K }

// rememberedLimit is how many values are kept.
const rememberedLimit = 60_000

// remembered has the values that were used of late; those of objects that are gone drop out. A strict order
// of use would take a lock for each look, and the parts of one question that run side by side would wait for it.
type remembered struct {
	generations atomic.Pointer[generations]
}

type generations struct {
	newer, older *sync.Map
	added        atomic.Int64
}

func newRemembered() *remembered {
	r := &remembered{}
	r.generations.Store(&generations{newer: &sync.Map{}, older: &sync.Map{}})
	return r
}

func (r *remembered) get(key any) any {
	g := r.generations.Load()
	value, found := g.newer.Load(key)
	if !found {
		if value, found = g.older.Load(key); found {
			r.add(key, value)
			g.older.Delete(key)
		}
	}
	return value
}

func (r *remembered) add(key, value any) {
	g := r.generations.Load()
	if _, replaced := g.newer.Swap(key, value); !replaced && g.added.Add(1) == rememberedLimit/2 {
		r.generations.Store(&generations{newer: &sync.Map{}, older: g.newer})
	}
}
