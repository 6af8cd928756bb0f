package kube

import (
	"go.uber.org/zap"
)

// Open returns the source that the options name. It does no I/O: reading starts with [Source.Wait].
func Open(options Options, sink Sink) Source {
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	return newFileSource(options, sink)
}

// Contexts returns the sorted names that [Options.Context] may take, and the one that is used
// without it. A snapshot, the demo and the cluster that the process runs in have one name each.
func Contexts(options Options) (names []string, current string, err error) {
	current = fileContext(options)
	return []string{current}, current, nil
}
