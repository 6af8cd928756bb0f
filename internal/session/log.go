package session

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/karpentermcp/karpenter-mcp/internal/controllerlog"
	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
)

func newTail(source kube.Source, options kube.Options) *controllerlog.Tail {
	log := controllerlog.Source{Open: func(ctx context.Context, since time.Time, previous bool) ([]controllerlog.Stream, error) {
		opened, err := source.Logs(ctx, kube.LogRequest{Since: since, Previous: previous})
		streams := make([]controllerlog.Stream, len(opened))
		for i, stream := range opened {
			streams[i] = controllerlog.Stream(stream)
		}
		return streams, err
	}}
	if options.Logs != "" || recorded(options) {
		log.Version = func() string {
			if file, err := os.Stat(options.Logs); err == nil && file.Mode().IsRegular() {
				return fmt.Sprint(file.Size(), file.ModTime())
			}
			return ""
		}
	}
	return controllerlog.NewTail(log)
}
