package main

import (
	"os"
	"syscall"
)

// pollable lets the runtime wait on a client's pipe itself. A thread blocked in read has to win a core
// from the garbage collector first, which doubles the p99 of a short call on a large cluster.
func pollable(in *os.File, outputs ...*os.File) (file *os.File, restore func()) {
	unchanged := func() {}
	info, err := in.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return in, unchanged
	}
	for _, output := range outputs {
		// One socket may be both, and its writes must go on blocking.
		if other, err := output.Stat(); err != nil || os.SameFile(info, other) {
			return in, unchanged
		}
	}
	copied, err := syscall.Dup(int(in.Fd()))
	if err != nil {
		return in, unchanged
	}
	syscall.CloseOnExec(copied)
	_ = syscall.SetNonblock(copied, true) // Without it, the copy is as good as the original.
	file = os.NewFile(uintptr(copied), in.Name())
	return file, func() {
		_ = file.Close()
		_ = syscall.SetNonblock(int(in.Fd()), false) // The mode belongs to the pipe, which a shell may go on to read.
	}
}
