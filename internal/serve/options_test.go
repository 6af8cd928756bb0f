package serve

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These call validate, not Listen, so that no test ever opens a port beyond loopback.
func TestOptions(t *testing.T) {
	for name, test := range map[string]struct {
		change  func(*Options)
		refusal string
	}{
		"localhost":             {func(o *Options) { o.Listen = "localhost:80" }, ""},
		"IPv6 loopback":         {func(o *Options) { o.Listen = "[::1]:80" }, ""},
		"every address":         {func(o *Options) { o.Listen = ":80" }, "--token-file"},
		"every IPv4 address":    {func(o *Options) { o.Listen = "0.0.0.0:80" }, "--token-file"},
		"every IPv6 address":    {func(o *Options) { o.Listen = "[::]:80" }, "--token-file"},
		"a look-alike name":     {func(o *Options) { o.Listen = "localhost.example.com:80" }, "--token-file"},
		"TLS is no login":       {func(o *Options) { o.Listen, o.TLSCert, o.TLSKey = ":80", "c", "k" }, "--token-file"},
		"with a token":          {func(o *Options) { o.Listen, o.TokenFile = ":80", "f" }, ""},
		"when told to":          {func(o *Options) { o.Listen, o.AllowUnauthenticated = ":80", true }, ""},
		"told both":             {func(o *Options) { o.TokenFile, o.AllowUnauthenticated = "f", true }, "contradicts"},
		"a bare port":           {func(o *Options) { o.Listen = "8080" }, "host and port"},
		"another transport":     {func(o *Options) { o.Transport = "grpc" }, "stdio, http or sse"},
		"half of TLS":           {func(o *Options) { o.TLSKey = "k" }, "give both"},
		"no calls":              {func(o *Options) { o.MaxCalls = 0 }, "above zero"},
		"a quote in the URL":    {func(o *Options) { o.PublicURL = `https://example.com/"` }, "--public-url"},
		"a URL as a host":       {func(o *Options) { o.AllowedHosts = []string{"https://example.com"} }, "--allowed-hosts"},
		"a host as an origin":   {func(o *Options) { o.AllowedOrigins = []string{"example.com"} }, "--allowed-origins"},
		"an issuer without TLS": {func(o *Options) { o.OIDCIssuer = "http://example.com" }, "https"},
		"OIDC without a URL":    {func(o *Options) { o.Listen, o.OIDCIssuer = ":80", "https://example.com" }, "--public-url"},
		"an audience alone":     {func(o *Options) { o.OIDCAudience = "a" }, "--oidc-issuer"},
		"scopes with a space":   {func(o *Options) { o.OIDCIssuer, o.OIDCScopes = "https://example.com", []string{"a b"} }, "commas"},
	} {
		t.Run(name, func(t *testing.T) {
			options := defaults(StreamableHTTP)
			test.change(&options)
			err := options.validate()
			if test.refusal == "" {
				require.NoError(t, err)
				return
			}
			require.ErrorContains(t, err, test.refusal)
			assert.ErrorAs(t, err, new(OptionError))
		})
	}
}
