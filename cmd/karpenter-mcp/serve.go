package main

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/karpentermcp/karpenter-mcp/internal/serve"
)

const stdio = "stdio"

// serveByDefault makes the root command the server.
func serveByDefault(root *cobra.Command, app *app) {
	var options serve.Options
	root.Flags().StringVar(&options.Transport, "transport", stdio, "`kind` of transport: stdio, http (/mcp) or sse (/sse and /message)")
	completeFlag(root, "transport", stdio, serve.StreamableHTTP, serve.SSE)
	networkOnly := networkFlags(&options)
	root.Flags().AddFlagSet(networkOnly)

	root.RunE = func(command *cobra.Command, _ []string) error {
		app.shared = options.Transport != stdio
		toolbox := collecting{app.toolbox()}
		defer toolbox.Close()
		if app.shared {
			options.Logger = app.source.Logger
			return serveNetwork(command, toolbox, options)
		}
		if name := firstChanged(networkOnly); name != "" {
			return usageErrorf("--%s needs --transport http or --transport sse", name)
		}
		if app.readsStandardInput() {
			return usageErrorf("standard input carries the protocol, so it cannot hold a snapshot, metrics or a log: name a file, or use --transport http")
		}
		// Whatever a library prints must not land in the protocol.
		protocol := os.Stdout
		os.Stdout = os.Stderr
		requests, restore := pollable(os.Stdin, protocol, os.Stderr)
		defer restore()
		// Nor may it read from it: the AWS SDK hands os.Stdin to a profile's credential_process.
		nothing, end, err := os.Pipe()
		if err != nil {
			return err
		}
		_ = end.Close()
		os.Stdin = nothing
		return serve.Stdio(command.Context(), toolbox.Server(), requests, protocol, app.source.Logger)
	}
}

func serveNetwork(command *cobra.Command, tools serve.Tools, options serve.Options) error {
	server, err := serve.Listen(tools, options)
	if _, wrong := errors.AsType[serve.OptionError](err); wrong {
		return statusError{exitUsage, err}
	} else if err != nil {
		return err
	}
	return server.Serve(command.Context())
}

func networkFlags(o *serve.Options) *pflag.FlagSet {
	flags := pflag.NewFlagSet("network", pflag.ContinueOnError)
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:8080", "`address` to listen on; beyond loopback it needs authentication")
	flags.StringVar(&o.PublicURL, "public-url", "", "`URL` that clients are given, such as https://karpenter-mcp.example.com/mcp")
	flags.StringVar(&o.TokenFile, "token-file", "", "`file` of bearer tokens to accept, one a line")
	flags.StringVar(&o.OIDCIssuer, "oidc-issuer", "", "`URL` of an OpenID Connect issuer whose access tokens to accept")
	flags.StringVar(&o.OIDCAudience, "oidc-audience", "", "`audience` that those tokens must name (default: the public URL)")
	flags.StringSliceVar(&o.OIDCScopes, "oidc-scopes", nil, "`scopes` that those tokens must have")
	flags.BoolVar(&o.AllowUnauthenticated, "allow-unauthenticated", false, "listen beyond loopback with no authentication, behind a proxy that does it")
	flags.StringVar(&o.TLSCert, "tls-cert", "", "PEM `file` of the certificate to serve HTTPS with")
	flags.StringVar(&o.TLSKey, "tls-key", "", "PEM `file` of its key")
	flags.StringSliceVar(&o.AllowedHosts, "allowed-hosts", nil, "DNS `names` that clients use, besides localhost and the public URL's")
	flags.StringSliceVar(&o.AllowedOrigins, "allowed-origins", nil, "`origins` of web pages that may call the server")
	flags.IntVar(&o.MaxSessions, "max-sessions", 256, "most SSE sessions, or open requests over streamable HTTP")
	flags.IntVar(&o.MaxCalls, "max-calls", 64, "most calls in progress for one context")
	flags.DurationVar(&o.CallTimeout, "call-timeout", 2*time.Minute, "longest that a call over HTTP or SSE may take")
	return flags
}

func firstChanged(flags *pflag.FlagSet) (name string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && name == "" {
			name = flag.Name
		}
	})
	return name
}
