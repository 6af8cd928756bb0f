package state

import "sync"

// Memo computes a value once for a generation. The value must depend on nothing but the cluster:
// not on the time, the catalog or the gaps. Give the key a type of its own.
func Memo[K comparable, V any](c *Cluster, key K, compute func() V) V {
	once, found := c.memos.Load(key)
	if !found {
		once, _ = c.memos.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() V)()
}

// Remember keeps a value across generations and forks, for work that is too slow to repeat on a
// cluster that changes between any two questions. The key names the thing and has a type of its own;
// the version holds everything that the value depends on (pointers to shared objects, a [Cluster.Revision]).
// A value must not refer to a Cluster, which it would keep alive.
func Remember[K, Version comparable, V any](c *Cluster, key K, version Version, compute func() V) V {
	type entry struct {
		version Version
		value   V
	}
	if known, ok := c.remembered.get(key).(*entry); ok && known.version == version {
		return known.value
	}
	// A fork keeps its own values apart, or each preview would cost the next question its cache.
	var own any = key
	if c.forked {
		own = inFork[K]{key}
		if known, ok := c.remembered.get(own).(*entry); ok && known.version == version {
			return known.value
		}
	}
	value := compute()
	c.remembered.put(own, &entry{version, value})
	return value
}

type inFork[K comparable] struct{ key K }

// rememberedLimit is how many entries may be touched before those untouched for as long are dropped.
const rememberedLimit = 40_000

type remembered struct {
	mutex         sync.Mutex
	recent, older map[any]any
}

func (r *remembered) get(key any) any {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	entry, found := r.recent[key]
	if !found {
		if entry, found = r.older[key]; found {
			r.keep(key, entry)
		}
	}
	return entry
}

func (r *remembered) put(key, entry any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.keep(key, entry)
}

func (r *remembered) keep(key, entry any) {
	delete(r.older, key)
	if r.recent == nil || len(r.recent) >= rememberedLimit {
		r.recent, r.older = map[any]any{}, r.recent
	}
	r.recent[key] = entry
}
