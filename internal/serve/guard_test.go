package serve

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHostAndOrigin(t *testing.T) {
	onEachTransport(t, func(t *testing.T, options Options) {
		options.PublicURL = "https://public.example.com:443"
		options.AllowedHosts = []string{"Listed.example.com"}
		options.AllowedOrigins = []string{"https://chat.example.com/"}
		s := start(t, options)
		for _, headers := range [][]string{
			{"Host", "localhost:1"},
			{"Host", "[::1]:1"},
			{"Host", "192.0.2.1:8080"},
			{"Host", "listed.example.com.:8443"},
			{"Host", "public.example.com"},
			{"Host", "localhost:1", "Origin", "http://localhost:1"},
			{"Origin", "https://public.example.com"},
			{"Origin", "https://chat.example.com", "Sec-Fetch-Site", "cross-site"},
		} {
			assert.Equal(t, http.StatusOK, s.knock(t, headers...).status, headers)
		}
		for _, headers := range [][]string{
			{"Host", "other.example.com"},
			{"Host", "localhost.example.com"},
			{"Host", "other.example.com", "Origin", "http://other.example.com"},
			{"Host", "localhost:1", "Origin", "http://localhost:2"},
			{"Origin", "https://other.example.com"},
			{"Origin", "http://chat.example.com"},
			{"Origin", "null"},
			{"Sec-Fetch-Site", "cross-site"},
		} {
			assert.Equal(t, http.StatusForbidden, s.knock(t, headers...).status, headers)
			assert.Equal(t, http.StatusForbidden, s.send(t, http.MethodGet, "/metrics", "", headers...).status, headers)
		}
	})
}

func TestAnyHostStillChecksOrigins(t *testing.T) {
	options := defaults(StreamableHTTP)
	options.AllowedHosts = []string{"*"}
	s := start(t, options)
	assert.Equal(t, http.StatusOK, s.knock(t, "Host", "other.example.com").status)
	assert.Equal(t, http.StatusForbidden, s.knock(t, "Host", "other.example.com", "Origin", "http://other.example.com").status)
}

func TestAnAllowedPageCanAskBeforeItHasAToken(t *testing.T) {
	const page = "https://chat.example.com"
	options := defaults(StreamableHTTP)
	options.AllowedOrigins, options.TokenFile = []string{page}, writeFile(t, firstToken)
	s := start(t, options)

	preflight := s.send(t, http.MethodOptions, "/mcp", "", "Origin", page, "Access-Control-Request-Headers", "authorization")
	assert.Equal(t, http.StatusNoContent, preflight.status)
	assert.Equal(t, "authorization", preflight.header.Get("Access-Control-Allow-Headers"))

	refused := s.knock(t, "Origin", page)
	assert.Equal(t, http.StatusUnauthorized, refused.status)
	assert.Equal(t, page, refused.header.Get("Access-Control-Allow-Origin"))
	assert.Contains(t, refused.header.Get("Access-Control-Expose-Headers"), "WWW-Authenticate")
}
