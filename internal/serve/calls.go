package serve

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"go.uber.org/zap"
)

// calls limits and counts the work in progress. The limit is for each context, so that
// callers who wait for a dead cluster leave room for the others.
type calls struct {
	options Options
	metrics *metrics

	mu     sync.Mutex
	active map[string]int
}

func newCalls(options Options, metrics *metrics) *calls {
	return &calls{options: options, metrics: metrics, active: map[string]int{}}
}

func (c *calls) serverOptions() []server.ServerOption {
	return []server.ServerOption{server.WithToolHandlerMiddleware(c.aroundTool), server.WithResourceHandlerMiddleware(c.aroundResource)}
}

func (c *calls) aroundTool(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		tool, started := request.Params.Name, time.Now()
		ctx, finish, err := c.begin(ctx, request.GetString("context", ""))
		if err != nil {
			c.metrics.calls.WithLabelValues(tool, "busy").Inc()
			return mcp.NewToolResultError(err.Error()), nil
		}
		defer finish()
		result, err := next(ctx, request)
		outcome := "ok"
		if err != nil || result.IsError {
			outcome = "error"
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				outcome, result, err = "timeout", mcp.NewToolResultError(context.Cause(ctx).Error()), nil
			}
		}
		took := time.Since(started)
		c.metrics.calls.WithLabelValues(tool, outcome).Inc()
		c.metrics.callSeconds.WithLabelValues(tool).Observe(took.Seconds())
		c.options.Logger.Debug("call", zap.String("tool", tool), zap.String("outcome", outcome), zap.Duration("took", took))
		return result, err
	}
}

func (c *calls) aroundResource(next server.ResourceHandlerFunc) server.ResourceHandlerFunc {
	return func(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		const resources = "\x00resources" // no context's name
		ctx, finish, err := c.begin(ctx, resources)
		if err != nil {
			return nil, err
		}
		defer finish()
		return next(ctx, request)
	}
}

func (c *calls) begin(ctx context.Context, key string) (_ context.Context, finish func(), _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.active[key] >= c.options.MaxCalls {
		return nil, nil, fmt.Errorf("the server is at its limit of calls in progress (--max-calls %d): try again in a moment", c.options.MaxCalls)
	}
	c.active[key]++
	c.metrics.callsInProgress.Inc()
	ctx, untie := tiedToRequest(ctx)
	ctx, cancel := context.WithTimeoutCause(ctx, c.options.CallTimeout,
		fmt.Errorf("no answer within the server's limit (--call-timeout %s): try again if the cluster was still loading; a preview or a search for savings may need a longer limit", c.options.CallTimeout))
	// A call that nobody waits for gives up its place at once, though its work takes a moment to stop.
	end := sync.OnceFunc(func() { c.end(key) })
	context.AfterFunc(ctx, end)
	return ctx, func() {
		end()
		cancel()
		untie()
	}, nil
}

func (c *calls) end(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.metrics.callsInProgress.Dec()
	if c.active[key]--; c.active[key] == 0 {
		delete(c.active, key)
	}
}

func (c *calls) idle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.active) == 0
}
