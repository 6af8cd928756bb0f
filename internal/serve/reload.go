package serve

import (
	"io"
	"os"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/karpentermcp/karpenter-mcp/internal/textfile"
)

// reloading is a value made from files and made again when one changes, so that a rotated Secret needs no restart.
type reloading[T any] struct {
	paths  []string
	load   func() (T, error)
	logger *zap.Logger

	mu    sync.Mutex
	seen  []os.FileInfo
	value T
	err   error
}

func reloadOnChange[T any](logger *zap.Logger, load func() (T, error), paths ...string) *reloading[T] {
	return &reloading[T]{paths: paths, load: load, logger: logger}
}

// get returns the last good value, and an error while the files do not load.
func (r *reloading[T]) get() (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	current := make([]os.FileInfo, len(r.paths))
	for i, path := range r.paths {
		current[i], _ = os.Stat(path)
	}
	if slices.EqualFunc(current, r.seen, unchanged) {
		return r.value, r.err
	}
	value, err := r.load()
	if err == nil {
		r.value = value
	} else if r.seen != nil {
		r.logger.Error("cannot reload", zap.Error(err))
	}
	r.seen, r.err = current, err
	return r.value, r.err
}

func unchanged(now, before os.FileInfo) bool {
	switch {
	case now == nil || before == nil:
		return now == nil && before == nil
	case !now.Mode().IsRegular():
		return true // a pipe can be read only once
	}
	return os.SameFile(now, before) && now.ModTime().Equal(before.ModTime()) && now.Size() == before.Size() && now.Mode() == before.Mode()
}

func readSmallFile(path string) ([]byte, error) {
	const limit = 1 << 20
	file, err := textfile.Open(path, limit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(file)
}
