package view

// GrowStack gives a new or idle goroutine the stack that a question needs, while there is little to copy.
// Otherwise it doubles several times, deep in the rules, and each time copies every frame.
//
//go:noinline
func GrowStack() {
	var frame [24 << 10]byte
	keep(frame[:])
}

//go:noinline
func keep([]byte) {}
