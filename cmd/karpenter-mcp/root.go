package main

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// stampedVersion is set by a release build, with -ldflags "-X main.stampedVersion=1.2.3".
var stampedVersion string

func version() string {
	if stampedVersion != "" {
		return strings.TrimPrefix(stampedVersion, "v")
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}

func rootCommand(app *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "karpenter-mcp",
		Short: "Explain what Karpenter is doing in a cluster, and why",
		Long: `karpenter-mcp is a read-only MCP server that explains what Karpenter is doing in a
cluster, and why. With no command it serves MCP on standard input and output.

Every flag has a variable: --demo is KARPENTER_MCP_DEMO, --log-level is
KARPENTER_MCP_LOG_LEVEL. A flag wins over its variable.`,
		Example: `  # See a diagnosis of a recorded cluster
  karpenter-mcp call cluster_overview --demo

  # Ask your own cluster
  karpenter-mcp call explain_pending_pods --context prod

  # Print the set-up for a client
  karpenter-mcp config claude-desktop

  # Serve streamable HTTP at http://127.0.0.1:8080/mcp
  karpenter-mcp --transport http`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: app.configure,
	}
	root.SetVersionTemplate("karpenter-mcp {{.Version}}\n")
	app.addFlags(root)
	serveByDefault(root, app)
	root.AddCommand(
		callCommand(app),
		reportCommand(app),
		configCommand(app),
		snapshotCommand(app),
		doctorCommand(app),
	)
	return root
}
