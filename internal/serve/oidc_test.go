package serve

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type claims = map[string]any

// issuer is an OpenID provider on loopback.
type issuer struct {
	url      string
	key      *rsa.PrivateKey
	keyID    string
	provider atomic.Pointer[oidctest.Server]
	down     atomic.Bool
}

func newIssuer(t *testing.T) *issuer {
	t.Helper()
	i := &issuer{}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if i.down.Load() {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		i.provider.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	i.url = site.URL
	i.rotateKey(t)
	return i
}

func (i *issuer) rotateKey(t *testing.T) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	i.key, i.keyID = key, rand.Text()
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: i.keyID, Algorithm: oidc.RS256}}}
	provider.SetIssuer(i.url)
	i.provider.Store(provider)
}

func (i *issuer) token(audience string, changes claims) string {
	all := claims{"iss": i.url, "aud": audience, "sub": "someone", "exp": time.Now().Add(time.Hour).Unix(), "scope": "openid karpenter.read"}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	payload, _ := json.Marshal(all)
	return oidctest.SignIDToken(i.key, i.keyID, oidc.RS256, string(payload))
}

func TestAccessTokens(t *testing.T) {
	onEachTransport(t, func(t *testing.T, options Options) {
		ours, stranger := newIssuer(t), newIssuer(t)
		options.OIDCIssuer, options.OIDCScopes, options.TokenFile = ours.url, []string{"karpenter.read"}, writeFile(t, firstToken)
		s := start(t, options)
		good := ours.token(s.URL, nil)
		assert.Equal(t, "done", call(t.Context(), s.connect(t, good), "quick", ""))

		stranger.keyID = ours.keyID
		unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(good, ".")[1] + "."
		for name, test := range map[string]struct {
			token  string
			status int
		}{
			"from the file":     {firstToken, 200},
			"several audiences": {ours.token("", claims{"aud": []string{"other", s.URL}}), 200},
			"scopes as a list":  {ours.token(s.URL, claims{"scope": nil, "scp": []string{"karpenter.read"}}), 200},
			"another audience":  {ours.token("other", nil), 401},
			"no audience":       {ours.token("", claims{"aud": nil}), 401},
			"another issuer":    {ours.token(s.URL, claims{"iss": stranger.url}), 401},
			"another key":       {stranger.token(s.URL, claims{"iss": ours.url}), 401},
			"expired":           {ours.token(s.URL, claims{"exp": time.Now().Add(-time.Minute).Unix()}), 401},
			"no expiry":         {ours.token(s.URL, claims{"exp": nil}), 401},
			"not yet valid":     {ours.token(s.URL, claims{"nbf": time.Now().Add(time.Hour).Unix()}), 401},
			"unsigned":          {unsigned, 401},
			"opaque":            {secondToken, 401},
			"another scope":     {ours.token(s.URL, claims{"scope": "karpenter.reader"}), 403},
		} {
			assert.Equal(t, test.status, s.knock(t, "Authorization", "Bearer "+test.token).status, name)
		}

		ours.rotateKey(t)
		assert.Equal(t, http.StatusOK, s.knock(t, "Authorization", "Bearer "+ours.token(s.URL, nil)).status)
	})
}

func TestClientsFindTheIssuer(t *testing.T) {
	onEachTransport(t, func(t *testing.T, options Options) {
		options.OIDCIssuer, options.OIDCScopes = newIssuer(t).url, []string{"a", "b"}
		s := start(t, options)
		challenges, err := oauthex.ParseWWWAuthenticate(s.knock(t).header.Values("WWW-Authenticate"))
		require.NoError(t, err)
		require.Len(t, challenges, 1)
		assert.Equal(t, "a b", challenges[0].Params["scope"])
		assert.NotContains(t, challenges[0].Params, "error")

		metadata, err := oauthex.GetProtectedResourceMetadata(t.Context(), challenges[0].Params["resource_metadata"], s.URL, s.client)
		require.NoError(t, err)
		assert.Equal(t, []string{options.OIDCIssuer}, metadata.AuthorizationServers)
		assert.Contains(t, s.send(t, http.MethodGet, metadataPath, "").body, options.OIDCIssuer)
	})
}

func TestAnIssuerThatIsDownAtTheStartIsTriedAgain(t *testing.T) {
	t.Parallel()
	ours, options := newIssuer(t), defaults(StreamableHTTP)
	ours.down.Store(true)
	options.OIDCIssuer, options.OIDCAudience, options.PublicURL = ours.url, "api://karpenter", "https://public.example.com"
	s := start(t, options)
	header := "Bearer " + ours.token("api://karpenter", nil)
	assert.Equal(t, http.StatusServiceUnavailable, s.knock(t, "Authorization", header).status)
	assert.Contains(t, s.knock(t).header.Get("WWW-Authenticate"), `"https://public.example.com/.well-known/oauth-protected-resource/mcp"`)

	ours.down.Store(false)
	require.Eventually(t, func() bool { return s.knock(t, "Authorization", header).status == http.StatusOK }, patience, 10*tick)
}
