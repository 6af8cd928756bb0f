package state

import (
	"crypto/sha256"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"unique"
	"weak"

	corev1 "k8s.io/api/core/v1"
)

// digest identifies content.
type digest [sha256.Size]byte

// interner lets objects with equal parts share one copy of them.
type interner struct {
	needs     weakSet[Needs]
	templates weakSet[Template]
	claims    packer

	mutex sync.Mutex
	lists map[string]corev1.ResourceList
}

func newInterner() *interner { return &interner{lists: map[string]corev1.ResourceList{}} }

// weakSet forgets a value when no generation uses it any more.
type weakSet[V any] struct {
	mutex  sync.Mutex
	values map[digest]weak.Pointer[V]
}

func (w *weakSet[V]) get(id digest, build func() *V) *V {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if value := w.values[id].Value(); value != nil {
		return value
	}
	if w.values == nil {
		w.values = map[digest]weak.Pointer[V]{}
	}
	value := build()
	w.values[id] = weak.Make(value)
	runtime.AddCleanup(value, w.forget, id)
	return value
}

func (w *weakSet[V]) forget(id digest) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.values[id].Value() == nil {
		delete(w.values, id)
	}
}

// maxResourceLists bounds the capacities that are shared. There is about one an instance type.
const maxResourceLists = 4096

func (in *interner) resources(list corev1.ResourceList) corev1.ResourceList {
	var id []byte
	for _, name := range slices.Sorted(maps.Keys(list)) {
		amount := list[name]
		id = strconv.AppendQuote(id, string(name))
		id = append(id, amount.String()...)
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if known, found := in.lists[string(id)]; found {
		return known
	}
	if len(in.lists) >= maxResourceLists {
		clear(in.lists)
	}
	in.lists[string(id)] = list
	return list
}

// word keeps one copy of text that many objects repeat.
func word[S ~string](s S) S { return S(unique.Make(string(s)).Value()) }

func words(pairs map[string]string) map[string]string {
	shared := make(map[string]string, len(pairs))
	for key, value := range pairs {
		shared[word(key)] = word(value)
	}
	return shared
}
