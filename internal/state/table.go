package state

import (
	"iter"
	"strings"

	"github.com/tidwall/btree"
)

// table is an ordered map whose copies share what neither has changed.
type table[V any] struct{ rows btree.Map[string, V] }

// share makes the table copy whatever it changes from now on, leaving earlier copies as they are.
func (t *table[V]) share() { t.rows = *t.rows.Copy() }

func (t *table[V]) get(key string) V {
	value, _ := t.rows.Get(key)
	return value
}

func (t *table[V]) values() []V { return t.rows.Values() }

// under yields the rows whose key starts with a prefix.
func (t *table[V]) under(prefix string) iter.Seq[V] {
	return func(yield func(V) bool) {
		t.rows.Ascend(prefix, func(key string, value V) bool { return strings.HasPrefix(key, prefix) && yield(value) })
	}
}

// index is an ordered set that keeps no keys, for kinds so numerous that keys would cost more than the objects.
type index[V any] struct{ rows *btree.BTreeG[V] }

func newIndex[V any](compare func(a, b V) int) index[V] {
	return index[V]{btree.NewBTreeGOptions(func(a, b V) bool { return compare(a, b) < 0 }, btree.Options{NoLocks: true})}
}

func (x *index[V]) share() {
	private := *x.rows // The tree takes no locks, and Copy writes to its receiver.
	x.rows = private.Copy()
}

// from yields the rows from a pivot on, while they are wanted.
func (x *index[V]) from(pivot V, wanted func(V) bool) iter.Seq[V] {
	return func(yield func(V) bool) {
		x.rows.Ascend(pivot, func(value V) bool { return wanted(value) && yield(value) })
	}
}

func key(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// within is the key prefix of a namespace, or of all of them for "".
func within(namespace string) string { return key(namespace, "") }
