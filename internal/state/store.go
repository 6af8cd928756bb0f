package state

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Store takes a cluster's changes from any goroutine. It is a kube.Sink.
type Store struct {
	mutex      sync.Mutex
	draft      tables
	published  *Cluster // nil when the draft has changed since
	shared     *interner
	remembered *remembered
	// members are the keys of each kind but pods and events, whose indexes have them.
	members map[schema.GroupKind]map[string]bool
	// unseen are the keys that a list in progress has not yet confirmed.
	unseen map[schema.GroupKind]map[string]bool
	listed map[schema.GroupKind]bool
	// touched are the node names and provider IDs whose hosts are out of date.
	touched  map[string]bool
	observer func(Change)
}

// Change is one object's step. Old is nil for a new object, and New for a deleted one. They are a
// *karpenter.Pool, Claim or Class, or a *Node, *Pod or *Event; other kinds are not reported.
type Change struct {
	Old, New any
	// OldManifest and NewManifest are set for pools and classes.
	OldManifest, NewManifest Manifest
	// Initial is set for what the first list of a kind brings: found, not seen to happen.
	Initial bool
}

// NewStore returns an empty store. The observer, if any, is called in order under the store's lock,
// so it must be quick and must not call the store.
func NewStore(observer func(Change)) *Store {
	return &Store{
		draft: newTables(), shared: newInterner(), remembered: newRemembered(), observer: observer, touched: map[string]bool{},
		members: map[schema.GroupKind]map[string]bool{}, unseen: map[schema.GroupKind]map[string]bool{}, listed: map[schema.GroupKind]bool{},
	}
}

// Current returns the newest generation.
func (s *Store) Current() *Cluster {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.published == nil {
		s.rejoinTouched()
		s.published = &Cluster{tables: s.draft, remembered: s.remembered}
		s.draft.share()
	}
	return s.published
}

// Fork returns a private store that starts as this cluster. Its changes show nowhere else.
func (c *Cluster) Fork() *Store {
	fork := NewStore(nil)
	fork.draft, fork.remembered = c.tables, c.remembered
	fork.draft.forked = true
	fork.draft.share()
	return fork
}

// Put adds or replaces an object. A kind that the rules do not use is ignored.
func (s *Store) Put(object runtime.Object) {
	// Reducing is most of the work, and needs no lock.
	if next, known := s.reduce(object); known {
		s.put(next)
	}
}

// Normalize does the first half of [Store.Put], and returns the second. An informer caches that in
// place of the object, and so shares the store's value.
func (s *Store) Normalize(object runtime.Object) (put func()) {
	next, known := s.reduce(object)
	if !known {
		return func() {}
	}
	return func() { s.put(next) }
}

func (s *Store) put(next update) {
	if next.value == nil {
		s.Delete(next.kind, next.namespace, next.name)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.apply(next)
}

// Delete removes an object, if it is there.
func (s *Store) Delete(kind schema.GroupKind, namespace, name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.apply(update{kind: canonical(kind), namespace: namespace, name: name})
}

// BeginList announces that every object of a kind is about to be put.
func (s *Store) BeginList(kind schema.GroupKind) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	kind = canonical(kind)
	s.unseen[kind] = s.keysOf(kind)
}

// EndList removes the objects of a kind that were not put since BeginList.
func (s *Store) EndList(kind schema.GroupKind) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	kind = canonical(kind)
	for gone := range s.unseen[kind] {
		s.apply(deletionOf(kind, gone))
	}
	delete(s.unseen, kind)
	s.rejoinTouched()
	s.listed[kind] = true
}

func (s *Store) apply(u update) {
	if unseen := s.unseen[u.kind]; len(unseen) > 0 {
		delete(unseen, u.key())
	}
	if s.draft.holds(u) {
		return
	}
	change := s.write(u)
	s.touch(change)
	s.published = nil
	s.draft.revise(u.role())
	s.noteMember(u)
	if s.observer != nil && (change.Old != nil || change.New != nil) {
		change.Initial = !s.listed[u.kind]
		s.observer(change)
	}
}

func (s *Store) noteMember(u update) {
	switch {
	case u.kind == podKind || u.kind == eventKind:
	case u.value == nil:
		delete(s.members[u.kind], u.key())
	case s.members[u.kind] == nil:
		s.members[u.kind] = map[string]bool{u.key(): true}
	default:
		s.members[u.kind][u.key()] = true
	}
}

func (s *Store) keysOf(kind schema.GroupKind) map[string]bool {
	keys := map[string]bool{}
	switch kind {
	case podKind:
		s.draft.pods.rows.Scan(func(pod *Pod) bool { keys[pod.Key()] = true; return true })
	case eventKind:
		s.draft.events.rows.Scan(func(event *Event) bool { keys[event.key] = true; return true })
	default:
		for member := range s.members[kind] {
			keys[member] = true
		}
	}
	return keys
}
