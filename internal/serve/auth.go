package serve

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"go.uber.org/zap"
)

var (
	errNoToken      = errors.New("send a token in the header Authorization: Bearer TOKEN")
	errInvalidToken = errors.New("the token is not valid for this server")
	errExpiredToken = errors.New("the token has expired: get a new one")
	errMissingScope = errors.New("the token lacks a scope that this server requires")
	errCannotCheck  = errors.New("tokens cannot be checked now: the server's log says why")
)

// authenticator accepts a token that either of its sources accepts. With neither it lets everyone in.
type authenticator struct {
	tokens *reloading[tokenSet]
	oidc   *oidcVerifier
	logger *zap.Logger
}

func newAuthenticator(options Options, resource *url.URL) (*authenticator, error) {
	a := &authenticator{logger: options.Logger}
	if options.OIDCIssuer != "" {
		a.oidc = newOIDCVerifier(options, resource)
	}
	if options.TokenFile == "" {
		return a, nil
	}
	a.tokens = reloadOnChange(options.Logger, func() (tokenSet, error) { return readTokens(options.TokenFile) }, options.TokenFile)
	_, err := a.tokens.get()
	return a, err
}

func (a *authenticator) require(next http.Handler) http.Handler {
	if a.tokens == nil && a.oidc == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := errNoToken
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
			err = a.check(r.Context(), strings.TrimSpace(token))
		}
		if err != nil {
			a.logger.Debug("refused a request", zap.String("from", r.RemoteAddr), zap.Error(err))
			a.challenge(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (a *authenticator) check(ctx context.Context, token string) error {
	refusal := errInvalidToken
	if a.tokens != nil {
		// A file that is gone or emptied revokes its tokens.
		if tokens, err := a.tokens.get(); err != nil {
			refusal = errCannotCheck
		} else if tokens.has(token) {
			return nil
		}
	}
	if a.oidc != nil {
		return a.oidc.verify(ctx, token)
	}
	return refusal
}

// challenge refuses as RFC 6750 says, and points to the metadata of RFC 9728.
func (a *authenticator) challenge(w http.ResponseWriter, err error) {
	if errors.Is(err, errCannotCheck) {
		unavailable(w, err.Error())
		return
	}
	status, parameters := http.StatusUnauthorized, []string{`realm="karpenter-mcp"`}
	switch {
	case errors.Is(err, errMissingScope):
		status, parameters = http.StatusForbidden, append(parameters, `error="insufficient_scope"`)
	case !errors.Is(err, errNoToken):
		parameters = append(parameters, `error="invalid_token"`)
	}
	if a.oidc != nil {
		parameters = append(parameters, a.oidc.challengeParameters()...)
	}
	w.Header().Set("WWW-Authenticate", "Bearer "+strings.Join(parameters, ", "))
	http.Error(w, err.Error(), status)
}
