package catalog

import (
	"iter"
	"math/bits"
)

// maxTypes is about twice what any cloud has.
const maxTypes = 2560

// Set is some of a catalog's types, by index. It is a value, so that combining sets allocates nothing.
type Set [maxTypes / 64]uint64

// Add puts a type in the set.
func (s *Set) Add(i int) { s[i/64] |= 1 << (i % 64) }

// Has reports whether a type is in the set.
func (s *Set) Has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

// Keep removes the types that are not in the other set.
func (s *Set) Keep(other *Set) {
	for i := range s {
		s[i] &= other[i]
	}
}

// Drop removes the types of the other set.
func (s *Set) Drop(other *Set) {
	for i := range s {
		s[i] &^= other[i]
	}
}

// Join adds the types of the other set.
func (s *Set) Join(other *Set) {
	for i := range s {
		s[i] |= other[i]
	}
}

// Meets reports whether the sets share a type.
func (s *Set) Meets(other *Set) bool {
	for i := range s {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// Empty reports whether the set has no type.
func (s *Set) Empty() bool { return *s == Set{} }

// Len counts the types.
func (s *Set) Len() int {
	count := 0
	for _, word := range s {
		count += bits.OnesCount64(word)
	}
	return count
}

// All yields the indexes in order.
func (s *Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range s {
			for word := s[i]; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Where returns the types that pass a test.
func (s *Set) Where(wanted func(i int) bool) (kept Set) {
	for i := range s.All() {
		if wanted(i) {
			kept.Add(i)
		}
	}
	return kept
}
