package admin

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	maxConnections = 256
	maxScrapes     = 32
	maxHeader      = 16 << 10
	readTimeout    = 10 * time.Second
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
)

// serve runs on net/http's goroutines, so it answers whatever the loops do.
func (s *Server) serve() (stop func(), err error) {
	listener, err := net.Listen(s.network, s.address)
	if err != nil {
		return nil, err
	}
	log := s.meters.Log.With("admin", listener.Addr().String())
	errorLog := slog.NewLogLogger(log.Handler(), slog.LevelWarn)
	server := &http.Server{
		Handler:     s.routes(promhttp.HandlerOpts{ErrorLog: errorLog, MaxRequestsInFlight: maxScrapes, ErrorHandling: promhttp.ContinueOnError}),
		ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeader, ConnState: limitConnections(), ErrorLog: errorLog,
	}
	s.mu.Lock()
	s.bound = listener.Addr()
	s.mu.Unlock()
	log.Info("serving the admin endpoints")
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the admin endpoints have failed", "error", err)
		}
	})
	return func() {
		_ = server.Close() // with no grace: there is nothing left to report on
		serving.Wait()
	}, nil
}

// limitConnections closes one too many at once, where a listener that stopped
// accepting would leave it waiting.
func limitConnections() func(net.Conn, http.ConnState) {
	var open atomic.Int32
	return func(c net.Conn, state http.ConnState) {
		switch {
		case state == http.StateClosed:
			open.Add(-1)
		case state == http.StateNew && open.Add(1) > maxConnections:
			_ = c.Close()
		}
	}
}

func (s *Server) routes(scrapes promhttp.HandlerOpts) http.Handler {
	mux, index := http.NewServeMux(), "/healthz\n/readyz\n/metrics"
	mux.HandleFunc("GET /healthz", s.healthz)
	mux.HandleFunc("GET /readyz", s.readyz)
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.gatherer, scrapes))
	if s.options.Pprof {
		addProfiles(mux)
		index += "\n" + profilesPath
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, index) })
	return mux
}

func (s *Server) healthz(w http.ResponseWriter, _ *http.Request) {
	var stuck []string
	for i, l := range s.meters.Loops {
		if s.detector.stuck(i) {
			stuck = append(stuck, fmt.Sprintf("loop %s is stuck", l.Name))
		}
	}
	if stuck != nil {
		reply(w, http.StatusServiceUnavailable, strings.Join(stuck, "\n"))
		return
	}
	reply(w, http.StatusOK, "ok")
}

func (s *Server) readyz(w http.ResponseWriter, _ *http.Request) {
	var unready []string
	if s.meters.Ready() {
		unready = s.readiness.Unready()
	}
	switch {
	case !s.meters.Ready(): // a stop may have begun during the calls
		reply(w, http.StatusServiceUnavailable, "starting or stopping")
	case unready != nil: // with no error's text, which may hold an address or a password
		reply(w, http.StatusServiceUnavailable, "not ready: "+strings.Join(unready, ", "))
	default:
		reply(w, http.StatusOK, "ok")
	}
}

// reply sends a line of plain text. http.Error does just that, for any status.
func reply(w http.ResponseWriter, status int, text string) { http.Error(w, text, status) }
