package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/mark3labs/mcp-go/server"
	"go.uber.org/zap"
)

const (
	metadataPath  = "/.well-known/oauth-protected-resource"
	issuerTimeout = 5 * time.Second
	issuerRetry   = 2 * time.Second
)

// oidcVerifier checks access tokens that are JWTs. It finds the issuer's keys on first use, so that
// an issuer that is down delays callers and not the server's start.
type oidcVerifier struct {
	issuer, audience string
	scopes           []string
	resource         *url.URL
	logger           *zap.Logger

	mu       sync.Mutex
	verifier *oidc.IDTokenVerifier
	failedAt time.Time
}

func newOIDCVerifier(options Options, resource *url.URL) *oidcVerifier {
	return &oidcVerifier{
		issuer: options.OIDCIssuer, audience: cmp.Or(options.OIDCAudience, resource.String()),
		scopes: options.OIDCScopes, resource: resource, logger: options.Logger,
	}
}

func (v *oidcVerifier) verify(ctx context.Context, token string) error {
	verifier := v.discover(ctx)
	if verifier == nil {
		return errCannotCheck
	}
	verified, err := verifier.Verify(ctx, token)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return errExpiredToken
	} else if err != nil {
		v.logger.Debug("an access token failed its check", zap.Error(err))
		return errInvalidToken
	}
	var claims struct{ Scope, Scp scopeList }
	if verified.Claims(&claims) != nil {
		return errInvalidToken
	}
	for _, scope := range v.scopes {
		if !slices.Contains(claims.Scope, scope) && !slices.Contains(claims.Scp, scope) {
			return errMissingScope
		}
	}
	return nil
}

func (v *oidcVerifier) discover(ctx context.Context) *oidc.IDTokenVerifier {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.verifier != nil || time.Since(v.failedAt) < issuerRetry {
		return v.verifier
	}
	ctx = oidc.ClientContext(context.WithoutCancel(ctx), &http.Client{Timeout: issuerTimeout})
	provider, err := oidc.NewProvider(ctx, v.issuer)
	if err != nil {
		v.failedAt = time.Now()
		v.logger.Error("cannot read the configuration of --oidc-issuer", zap.String("issuer", v.issuer), zap.Error(err))
		return nil
	}
	v.verifier = provider.Verifier(&oidc.Config{ClientID: v.audience})
	return v.verifier
}

// scopeList is a claim that issuers write either as one string or as a list.
type scopeList []string

func (s *scopeList) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) == nil {
		*s = strings.Fields(joined)
		return nil
	}
	return json.Unmarshal(data, (*[]string)(s))
}

// publish serves the metadata at both places where clients look: with the resource's path, and without.
func (v *oidcVerifier) publish(mux *http.ServeMux) {
	metadata := server.NewProtectedResourceMetadataHandler(server.ProtectedResourceMetadataConfig{
		Resource: v.resource.String(), ResourceName: "karpenter-mcp", AuthorizationServers: []string{v.issuer},
		ScopesSupported: v.scopes, BearerMethodsSupported: []string{"header"},
	})
	mux.Handle(metadataPath, metadata)
	mux.Handle(metadataPath+"/", metadata)
}

func (v *oidcVerifier) challengeParameters() []string {
	parameters := []string{`resource_metadata="` + originOf(v.resource) + metadataPath + v.resource.EscapedPath() + `"`}
	if len(v.scopes) > 0 {
		parameters = append(parameters, `scope="`+strings.Join(v.scopes, " ")+`"`)
	}
	return parameters
}
