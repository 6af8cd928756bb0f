package simulate

// space makes values side by side. That takes fewer allocations, and those that are used together share the processor's caches.
type space[T any] struct {
	free []T
	made int
}

// expect has the next so many lie together.
func (s *space[T]) expect(count int) {
	if count > len(s.free) {
		s.free = make([]T, count)
	}
}

func (s *space[T]) new(value T) *T {
	if len(s.free) == 0 {
		s.expect(1 + min(s.made/2, 128))
	}
	kept := &s.free[0]
	*kept, s.free, s.made = value, s.free[1:], s.made+1
	return kept
}
