// Package serve puts the tools on a transport: standard input and output, streamable HTTP or SSE.
package serve

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/mark3labs/mcp-go/server"
	"go.uber.org/zap"
)

// stdioWorkers is the most that mcp-go allows. Its default of five is used up by a few calls to a dead context.
const stdioWorkers = 100

// Stdio serves one client until its input or ctx ends.
func Stdio(ctx context.Context, mcpServer *server.MCPServer, in io.Reader, out io.Writer, logger *zap.Logger) error {
	stdio := server.NewStdioServer(mcpServer)
	stdio.SetErrorLogger(zap.NewStdLog(logger))
	server.WithWorkerPoolSize(stdioWorkers)(stdio)
	open := &openRequests{out: out, wanted: map[requestID]bool{}, answered: make(chan struct{}, 1)}
	if err := stdio.Listen(ctx, &followedInput{ctx: ctx, open: open, lines: bufio.NewReader(in)}, open); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
