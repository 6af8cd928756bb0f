package serve

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics are served without authentication, so no label may come from a cluster or a caller.
type metrics struct {
	registry        *prometheus.Registry
	calls           *prometheus.CounterVec
	callSeconds     *prometheus.HistogramVec
	callsInProgress prometheus.Gauge
	requests        *prometheus.CounterVec
	openRequests    *prometheus.GaugeVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	return &metrics{
		registry: registry,
		calls: with.NewCounterVec(prometheus.CounterOpts{
			Name: "karpenter_mcp_tool_calls_total", Help: "Tool calls by outcome: ok, error, timeout or busy.",
		}, []string{"tool", "outcome"}),
		callSeconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "karpenter_mcp_tool_call_duration_seconds", Help: "Time that tool calls took.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"tool"}),
		callsInProgress: with.NewGauge(prometheus.GaugeOpts{
			Name: "karpenter_mcp_calls_in_progress", Help: "Tool calls and resource reads that have not finished.",
		}),
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "karpenter_mcp_http_requests_total", Help: "Finished requests to the transport's paths.",
		}, []string{"path", "code"}),
		openRequests: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "karpenter_mcp_http_open_requests", Help: "Open requests to the transport's paths. Those to /sse are sessions.",
		}, []string{"path"}),
	}
}

func (m *metrics) observe(path string, next http.Handler) http.Handler {
	counted := promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(prometheus.Labels{"path": path}), next)
	return promhttp.InstrumentHandlerInFlight(m.openRequests.WithLabelValues(path), counted)
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}
