package serve

import (
	"net/http"
	"time"
)

const writeTimeout = 30 * time.Second

// limitOpen refuses a request at once while most others are open.
func limitOpen(most int, next http.Handler) http.Handler {
	slots := make(chan struct{}, most)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			next.ServeHTTP(w, r)
		default:
			unavailable(w, "too many sessions are open: try again, or raise --max-sessions")
		}
	})
}

func unavailable(w http.ResponseWriter, why string) {
	w.Header().Set("Retry-After", "2")
	http.Error(w, why, http.StatusServiceUnavailable)
}

// withWriteTimeout drops a client that stops reading. The server's own WriteTimeout would end healthy streams too.
func withWriteTimeout(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		timed := timedWriter{w, http.NewResponseController(w)}
		defer timed.arm() // for what net/http flushes last
		next.ServeHTTP(timed, r)
	})
}

type timedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w timedWriter) arm()    { _ = w.control.SetWriteDeadline(time.Now().Add(writeTimeout)) }
func (w timedWriter) disarm() { _ = w.control.SetWriteDeadline(time.Time{}) }

func (w timedWriter) Write(p []byte) (int, error) {
	w.arm()
	defer w.disarm()
	return w.ResponseWriter.Write(p)
}

func (w timedWriter) Flush() {
	w.arm()
	defer w.disarm()
	_ = w.control.Flush()
}
