//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
)

// The load looks at neither the rest of the header nor any other request, so a
// server could send less than the others, or not route at all.
func TestH2PeersDoTheSameWork(t *testing.T) {
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	client := &http.Client{Transport: transport, Timeout: 10 * time.Second}
	for _, peer := range h2Suite.contestants {
		t.Run(peer.name, func(t *testing.T) {
			s := startPeer(t, peer)
			defer transport.CloseIdleConnections()
			do := func(method, path string) (*http.Response, string) {
				request, err := http.NewRequestWithContext(t.Context(), method, fmt.Sprint("http://127.0.0.1:", s.Port, path), nil)
				if err != nil {
					t.Fatal(err)
				}
				r, err := client.Do(request)
				if err != nil {
					t.Fatal(err)
				}
				body, err := io.ReadAll(r.Body)
				if err != nil {
					t.Fatal(err)
				}
				return r, string(body)
			}
			runTrials(t, h2Suite, s)
			r, body := do("GET", "/plaintext")
			_, err := http.ParseTime(r.Header.Get("Date"))
			if err != nil || r.StatusCode != 200 || body != hello || len(r.Header) != 3 ||
				r.Header.Get("Content-Type") != plainText || r.ContentLength != int64(len(body)) {
				t.Fatalf("got %s %v %q", r.Status, r.Header, body)
			}
			if peer.name == ceiling.name {
				return
			}
			if r, _ := do("GET", "/other"); r.StatusCode != 404 {
				t.Errorf("another path: got %s", r.Status)
			}
			if r, _ := do("DELETE", "/plaintext"); r.StatusCode != 405 {
				t.Errorf("another method: got %s", r.Status)
			}
		})
	}
}

// runTrials puts a server through a little of each HTTP/2 trial of a suite.
func runTrials(t *testing.T, of suite, s *duel.Server) {
	t.Helper()
	for _, trial := range of.trials {
		var err error
		switch trial := trial.(type) {
		case throughput:
			w := trial.workload.(duel.Multiplexed)
			w.Conns = 2
			rounds := max(w.Call.Turns, 2) // so that streams end
			_, err = duel.Interleave(t.Context(), []*duel.Server{s}, w, rounds, time.Microsecond)
		case footprint:
			_, err = duel.MeasureIdle(t.Context(), s, duel.Idle{Call: trial.Call, Conns: 20, Watch: time.Millisecond})
		}
		if err != nil {
			t.Errorf("%s: %v", of.name, err)
		}
	}
}
