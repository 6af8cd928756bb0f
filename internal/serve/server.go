package serve

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/server"
	"go.uber.org/zap"
)

const (
	headerTimeout   = 10 * time.Second
	readTimeout     = 30 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 20 * time.Second // within the 30 s that Kubernetes grants
	streamGrace     = 250 * time.Millisecond
	maxHeaderBytes  = 64 << 10
)

// Tools is what a [Server] serves.
type Tools interface {
	Server(extra ...server.ServerOption) *server.MCPServer
	// Ready returns once the default context can answer.
	Ready(ctx context.Context) error
}

// Server serves tools over streamable HTTP or SSE.
type Server struct {
	// URL is where the transport listens. Clients may know it by another.
	URL string

	options   Options
	tools     Tools
	listener  net.Listener
	http      *http.Server
	transport transport
	calls     *calls
	metrics   *metrics
	unready   atomic.Pointer[string] // the last reason that was logged
}

// Listen checks the options, reads the files that they name and opens the port.
func Listen(tools Tools, options Options) (*Server, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	tlsConfig, err := newTLSConfig(options)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with --listen", err)
	}
	s := &Server{options: options, tools: tools, listener: listener, metrics: newMetrics()}
	s.calls = newCalls(options, s.metrics)
	s.transport = newTransport(options, tools.Server(s.calls.serverOptions()...))
	s.URL = endpointURL(listener, tlsConfig, s.transport.endpoint)

	handler, err := s.routes()
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	// A probe that only opens the port is a TLS error to net/http.
	errorLog, _ := zap.NewStdLogAt(options.Logger, zap.DebugLevel)
	s.http = &http.Server{
		Handler: handler, TLSConfig: tlsConfig, ErrorLog: errorLog, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
	}
	return s, nil
}

func endpointURL(listener net.Listener, tlsConfig *tls.Config, path string) string {
	endpoint := url.URL{Scheme: "http", Host: listener.Addr().String(), Path: path}
	if tlsConfig != nil {
		endpoint.Scheme = "https"
	}
	return endpoint.String()
}

// publicURL is the endpoint as clients know it.
func (s *Server) publicURL() *url.URL {
	public := webURL(s.options.PublicURL)
	if public == nil {
		return webURL(s.URL)
	}
	if public.Path == "" || public.Path == "/" {
		public.Path = s.transport.endpoint
	}
	return public
}

func (s *Server) routes() (http.Handler, error) {
	auth, err := newAuthenticator(s.options, s.publicURL())
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	for path, handler := range s.transport.handlers {
		mux.Handle(path, s.metrics.observe(path, auth.require(limitOpen(s.options.MaxSessions, handler))))
	}
	if auth.oidc != nil {
		auth.oidc.publish(mux)
	}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.serveReadiness)
	mux.Handle("GET /metrics", s.metrics.handler())
	return withWriteTimeout(newGuard(s.options, s.publicURL()).protect(mux)), nil
}

// serveReadiness keeps the reason for the log, since anyone may ask.
func (s *Server) serveReadiness(w http.ResponseWriter, r *http.Request) {
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	err := s.tools.Ready(ctx)
	if err == nil {
		s.unready.Store(nil)
		_, _ = fmt.Fprintln(w, "ok")
		return
	}
	reason := err.Error()
	if last := s.unready.Swap(&reason); last == nil || *last != reason {
		s.options.Logger.Warn("not ready", zap.Error(err))
	}
	http.Error(w, "not ready: the server's log says why", http.StatusServiceUnavailable)
}

// Serve answers until ctx ends, and then lets the calls in progress finish.
func (s *Server) Serve(ctx context.Context) error {
	logger := s.options.Logger
	logger.Info("listening", zap.String("url", s.URL), zap.Bool("authenticated", s.options.authenticates()))
	if s.options.authenticates() && s.options.TLSCert == "" && !s.options.onLoopback() {
		logger.Warn("tokens cross the network in the clear unless a proxy or mesh encrypts it; --tls-cert and --tls-key serve HTTPS")
	}
	failed := make(chan error, 1)
	go func() {
		if s.options.TLSCert != "" {
			failed <- s.http.ServeTLS(s.listener, "", "")
		} else {
			failed <- s.http.Serve(s.listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		logger.Info("shutting down")
		return s.shutdown(context.WithoutCancel(ctx))
	}
}

func (s *Server) shutdown(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()
	go s.closeStreamsWhenIdle(ctx)
	if s.http.Shutdown(ctx) != nil {
		s.options.Logger.Warn("cut off requests that had not finished", zap.Duration("after", shutdownTimeout))
		return s.http.Close()
	}
	return nil
}

// closeStreamsWhenIdle ends the streams, which would otherwise never end. An SSE answer is written
// just after its call returns, so they stay for one more tick.
func (s *Server) closeStreamsWhenIdle(ctx context.Context) {
	ticker := time.NewTicker(streamGrace)
	defer ticker.Stop()
	for {
		wasIdle := s.calls.idle()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if wasIdle && s.calls.idle() {
			s.transport.closeStreams(ctx)
		}
	}
}
