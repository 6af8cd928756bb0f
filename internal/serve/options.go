package serve

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"go.uber.org/zap"
)

// The transports of a [Server].
const (
	StreamableHTTP = "http"
	SSE            = "sse"
)

// Options configure a [Server]. Each is the flag of the same name.
type Options struct {
	Transport string
	Listen    string
	PublicURL string

	TokenFile            string
	OIDCIssuer           string
	OIDCAudience         string
	OIDCScopes           []string
	AllowUnauthenticated bool

	TLSCert, TLSKey string
	AllowedHosts    []string
	AllowedOrigins  []string

	MaxSessions int
	MaxCalls    int
	CallTimeout time.Duration

	Logger *zap.Logger
}

// OptionError is a refusal of the options themselves, before any file or port is tried.
type OptionError string

func (e OptionError) Error() string { return string(e) }

func refuse(format string, args ...any) error { return OptionError(fmt.Sprintf(format, args...)) }

func (o Options) authenticates() bool { return o.TokenFile != "" || o.OIDCIssuer != "" }

func (o Options) onLoopback() bool {
	host, _, _ := net.SplitHostPort(o.Listen)
	return isLoopback(host)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func (o Options) validate() error {
	_, _, listenErr := net.SplitHostPort(o.Listen)
	switch {
	case o.Transport != StreamableHTTP && o.Transport != SSE:
		return refuse("--transport %q is not stdio, http or sse", o.Transport)
	case listenErr != nil:
		return refuse("--listen %q is not a host and port, such as 127.0.0.1:8080", o.Listen)
	case !o.onLoopback() && !o.authenticates() && !o.AllowUnauthenticated:
		return refuse("--listen %s would show the cluster to anyone who can reach it: add --token-file or --oidc-issuer, "+
			"or --allow-unauthenticated if a proxy in front authenticates", o.Listen)
	case o.authenticates() && o.AllowUnauthenticated:
		return refuse("--allow-unauthenticated contradicts --token-file and --oidc-issuer: give one or the other")
	case (o.TLSCert == "") != (o.TLSKey == ""):
		return refuse("--tls-cert and --tls-key go together: give both")
	case o.MaxSessions < 1 || o.MaxCalls < 1 || o.CallTimeout <= 0:
		return refuse("--max-sessions, --max-calls and --call-timeout must be above zero")
	case o.PublicURL != "" && webURL(o.PublicURL) == nil:
		return refuse("--public-url %q is not a URL such as https://karpenter-mcp.example.com/mcp", o.PublicURL)
	}
	if err := o.validateNames(); err != nil {
		return err
	}
	return o.validateOIDC()
}

func (o Options) validateNames() error {
	for _, host := range o.AllowedHosts {
		if host != "*" && strings.ContainsAny(host, "/*") {
			return refuse("--allowed-hosts %q is not a DNS name such as karpenter-mcp.example.com, or * for any", host)
		}
	}
	for _, origin := range o.AllowedOrigins {
		if parsed := webURL(strings.TrimSpace(origin)); parsed == nil || strings.Trim(parsed.Path, "/") != "" {
			return refuse("--allowed-origins %q is not an origin such as https://chat.example.com", origin)
		}
	}
	return nil
}

func (o Options) validateOIDC() error {
	issuer := webURL(o.OIDCIssuer)
	switch {
	case o.OIDCIssuer == "" && (o.OIDCAudience != "" || len(o.OIDCScopes) > 0):
		return refuse("--oidc-audience and --oidc-scopes need --oidc-issuer")
	case o.OIDCIssuer == "":
		return nil
	case issuer == nil || issuer.Scheme != "https" && !isLoopback(issuer.Hostname()):
		return refuse("--oidc-issuer %q is not an https URL", o.OIDCIssuer)
	case o.PublicURL == "" && !o.onLoopback():
		return refuse("--oidc-issuer needs --public-url, which clients check against the URL that they were given")
	}
	for _, scope := range o.OIDCScopes {
		if scope == "" || strings.ContainsFunc(scope, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
			return refuse("--oidc-scopes %q is not a scope: separate scopes with commas", scope)
		}
	}
	return nil
}

// webURL is nil unless raw is a plain http or https URL.
func webURL(raw string) *url.URL {
	parsed, err := url.Parse(raw)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" ||
		parsed.User != nil || strings.ContainsAny(raw, "?#\"\\ ") {
		return nil
	}
	return parsed
}
