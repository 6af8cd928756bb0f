// Command karpenter-mcp is a read-only MCP server that explains what Karpenter is doing in a cluster, and why.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// The exit codes. Scripts depend on them.
const (
	exitError      = 1
	exitUsage      = 2
	exitFinding    = 3
	exitIncomplete = 4
)

// statusError is an error that chooses the exit code. Any other error of a command exits with exitError.
type statusError struct {
	code int
	error
}

func usageErrorf(format string, args ...any) error {
	return statusError{exitUsage, fmt.Errorf(format, args...)}
}

func main() {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx))
}

func run(ctx context.Context) int {
	app := &app{}
	command, err := rootCommand(app).ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	status := statusError{code: exitError}
	if !errors.As(err, &status) && !app.configured {
		status.code = exitUsage
	}
	fmt.Fprintln(os.Stderr, "karpenter-mcp:", err)
	if status.code == exitUsage {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
	}
	return status.code
}
