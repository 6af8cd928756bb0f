package serve

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	firstToken  = "first-0123456789abcdef"
	secondToken = "second-0123456789abcdef"
)

func TestBearerTokens(t *testing.T) {
	onEachTransport(t, func(t *testing.T, options Options) {
		options.TokenFile = writeFile(t, "\ufeff# the on-call team\r\n "+firstToken+" \r\n\r\n")
		s := start(t, options)
		assert.Equal(t, "done", call(t.Context(), s.connect(t, firstToken), "quick", ""))
		assert.Equal(t, http.StatusOK, s.knock(t, "Authorization", "bearer "+firstToken).status)

		for _, header := range []string{"", "Bearer", "Bearer " + secondToken, "Bearer " + firstToken[:20], "Bearer # the on-call team", "Basic " + firstToken, firstToken} {
			refused := s.knock(t, "Authorization", header)
			assert.Equal(t, http.StatusUnauthorized, refused.status, header)
			assert.Contains(t, refused.header.Get("WWW-Authenticate"), "Bearer ")
		}
		for path := range s.transport.handlers {
			assert.Equal(t, http.StatusUnauthorized, s.send(t, http.MethodPost, path, ping).status, path)
		}
		for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
			assert.Equal(t, http.StatusOK, s.send(t, http.MethodGet, path, "").status, path)
		}
		assert.NotContains(t, fmt.Sprint(s.logs.All()), "0123456789")
	})
}

func TestTokensRotateWithoutARestart(t *testing.T) {
	options := defaults(StreamableHTTP)
	options.TokenFile = writeFile(t, firstToken)
	s := start(t, options)
	status := func(token string) int { return s.knock(t, "Authorization", "Bearer "+token).status }

	replaceFile(t, options.TokenFile, firstToken+"\n"+secondToken)
	assert.Equal(t, []int{200, 200}, []int{status(firstToken), status(secondToken)})
	replaceFile(t, options.TokenFile, secondToken)
	assert.Equal(t, []int{401, 200}, []int{status(firstToken), status(secondToken)})
	require.NoError(t, os.Remove(options.TokenFile))
	assert.Equal(t, http.StatusServiceUnavailable, status(secondToken))
	replaceFile(t, options.TokenFile, "")
	assert.Equal(t, []int{503, 503}, []int{status(secondToken), status("")})
	replaceFile(t, options.TokenFile, firstToken)
	assert.Equal(t, http.StatusOK, status(firstToken))
}

func TestABadTokenFileStopsTheStart(t *testing.T) {
	for content, complaint := range map[string]string{
		"\n# nobody\n":                 "has no token",
		firstToken + "\nhunter2":       "line 2",
		"Bearer hunter2-" + firstToken: "line 1",
		strings.Repeat("a", 2<<20):     "limit",
	} {
		options := defaults(StreamableHTTP)
		options.TokenFile = writeFile(t, content)
		_, err := Listen(&slowTools{}, options)
		require.ErrorContains(t, err, complaint)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
