package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

const (
	acceptJSON     = "application/json"
	acceptProtobuf = "application/vnd.kubernetes.protobuf"

	// answerTimeout is for a request that costs the server nothing.
	answerTimeout = 8 * time.Second
)

// client makes GET requests to one API server. It has no way to make any other.
type client struct {
	*target
	transport   http.RoundTripper
	plugin      *plugin
	connections *connrotation.Dialer
}

// newClient runs the credential plugin, if there is one, but does not yet connect.
func newClient(ctx context.Context, t *target) (*client, error) {
	c, config := &client{target: t}, rest.CopyConfig(t.config)
	config.UserAgent, config.ExecProvider = "karpenter-mcp", nil
	if t.config.ExecProvider != nil && config.BearerToken == "" && config.BearerTokenFile == "" && config.CertFile == "" && config.CertData == nil {
		c.plugin = newPlugin(t.config)
		login, err := c.plugin.credentials(ctx, loginTimeout, nil)
		if err != nil {
			return nil, err
		}
		config.CertData, config.KeyData = []byte(login.ClientCertificateData), []byte(login.ClientKeyData)
	}
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, t.invalid(err)
	}
	dialer := &net.Dialer{Timeout: answerTimeout, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 3}}
	c.connections = connrotation.NewDialer(dialer.DialContext)
	transport := &http.Transport{
		Proxy: config.Proxy, DialContext: c.connections.DialContext, TLSClientConfig: tlsConfig, TLSHandshakeTimeout: answerTimeout,
		ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{MaxReadFrameSize: 256 << 10, SendPingTimeout: 20 * time.Second},
		// Next to the server, packing a list takes longer than sending it.
		DisableCompression: config.DisableCompression || t.cluster == nil || isLoopback(t.server.Hostname()),
	}
	if transport.Proxy == nil {
		transport.Proxy = http.ProxyFromEnvironment
	}
	if c.transport, err = rest.HTTPWrappersForConfig(config, getOnly{transport}); err != nil {
		return nil, t.invalid(err)
	}
	return c, nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (c *client) close() { c.connections.CloseAll() }

// getOnly is the last stop before the wire.
type getOnly struct{ next http.RoundTripper }

func (g getOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return nil, fmt.Errorf("refusing %s: this client only reads", request.Method)
	}
	return g.next.RoundTrip(request)
}

type request struct {
	path    string
	query   url.Values
	accept  string
	timeout time.Duration // for the first byte, and again for each later one
}

// reply is the body of a successful request.
type reply struct {
	body     io.ReadCloser
	protobuf bool
	timeout  time.Duration // zero for a stream that may be silent
	timer    *time.Timer
	ctx      context.Context
	cancel   context.CancelCauseFunc
	onData   func()
}

func (r *reply) Read(p []byte) (int, error) {
	if r.timeout > 0 {
		r.timer.Reset(r.timeout)
	}
	n, err := r.body.Read(p)
	r.timer.Stop()
	if n > 0 && r.onData != nil {
		r.onData()
	}
	if err != nil && r.ctx.Err() != nil {
		err = context.Cause(r.ctx)
	}
	return n, err
}

func (r *reply) Close() error {
	r.cancel(nil)
	return r.body.Close()
}

// get follows no redirect, since the credentials would go with it.
func (c *client) get(ctx context.Context, req request) (*reply, error) {
	var refused *authv1.ExecCredentialStatus
	for {
		header := http.Header{"Accept": {req.accept}}
		if c.plugin == nil {
			return c.send(ctx, req, header)
		}
		login, err := c.plugin.credentials(ctx, renewalTimeout, refused)
		if err != nil {
			return nil, err
		}
		if login.Token != "" {
			header.Set("Authorization", "Bearer "+login.Token)
		}
		body, err := c.send(ctx, req, header)
		if statusCode(err) != http.StatusUnauthorized || refused != nil {
			return body, err
		}
		refused = login
	}
}

func (c *client) send(ctx context.Context, req request, header http.Header) (*reply, error) {
	address := c.server.JoinPath(req.path)
	address.RawQuery = req.query.Encode()
	r := &reply{timeout: req.timeout}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	outgoing, err := http.NewRequestWithContext(r.ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		r.cancel(nil)
		return nil, err
	}
	outgoing.Header = header
	r.timer = time.AfterFunc(req.timeout, func() { r.cancel(errNoAnswer) })
	response, err := c.transport.RoundTrip(outgoing) //nolint:bodyclose // The reply closes it.
	r.timer.Stop()
	if err != nil {
		r.cancel(err)
		return nil, context.Cause(r.ctx)
	}
	r.body, r.protobuf = response.Body, isProtobuf(response.Header.Get("Content-Type"))
	if response.StatusCode == http.StatusOK {
		return r, nil
	}
	defer r.Close()
	data, _ := io.ReadAll(io.LimitReader(r, 64<<10))
	refusal := &apiError{code: response.StatusCode, message: decodeStatus(data).Message}
	refusal.retryAfter, _ = strconv.Atoi(response.Header.Get("Retry-After"))
	return nil, refusal
}

// decodeStatus is empty for a body that is no Status, which may be anybody's text.
func decodeStatus(data []byte) (status metav1.Status) {
	if message, err := unwrapProtobuf(data); err == nil {
		_ = status.Unmarshal(message)
	} else {
		_ = json.Unmarshal(data, &status)
	}
	return status
}

var errNotKubernetes = errors.New("the answer is not from a Kubernetes API server")

// getJSON reads a small document, and tries a busy server three times.
func (c *client) getJSON(ctx context.Context, path string, into any) error {
	for try := 1; ; try++ {
		body, err := c.get(ctx, request{path: path, accept: acceptJSON, timeout: answerTimeout})
		if err == nil {
			defer body.Close()
			data, err := io.ReadAll(io.LimitReader(body, maxMessageBytes))
			if err == nil && json.Unmarshal(data, into) != nil {
				err = errNotKubernetes
			}
			return err
		}
		if try == 3 || statusCode(err) < http.StatusTooManyRequests || !sleep(ctx, time.Duration(try)*300*time.Millisecond) {
			return err
		}
	}
}

// sleep reports false if the context ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
