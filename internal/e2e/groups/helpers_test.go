package groups

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A world is the server on the fake clock, and one client of it.
type world struct {
	*looptest.Network[*Server]
	*looptest.Peer
	t     *testing.T
	hooks *Hooks
	log   *testkit.Log

	mu    sync.Mutex
	notes []string
	conns []Conn
}

func simulate(t *testing.T, test func(w *world), environment ...string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, log: testkit.NewLog(t)}
		w.hooks = &Hooks{
			Note: func(event string) { w.mu.Lock(); defer w.mu.Unlock(); w.notes = append(w.notes, event) },
			Conn: func(c Conn) { w.mu.Lock(); defer w.mu.Unlock(); w.conns = append(w.conns, c) },
		}
		lookup := func(name string) (string, bool) {
			if i := slices.Index(environment, name); i >= 0 {
				return environment[i+1], true
			}
			return "", false
		}
		w.Network = looptest.Start(t, New, Config{Hooks: w.hooks, Threads: 1, Logger: w.log.Logger(), LookupEnv: lookup})
		w.Peer = w.Dial()
		test(w)
	})
}

const (
	ann  = "Authorization: ann"
	root = "Authorization: root"
)

func request(methodAndTarget string, fields ...string) string {
	if !slices.ContainsFunc(fields, func(f string) bool { return strings.HasPrefix(f, "Host:") }) {
		fields = append(fields, "Host: h")
	}
	return methodAndTarget + " HTTP/1.1\r\n" + strings.Join(fields, "\r\n") + "\r\n\r\n"
}

func withBody(methodAndTarget string, size int, fields ...string) string {
	return request(methodAndTarget, append(fields, fmt.Sprint("Content-Length: ", size))...) + strings.Repeat("x", size)
}

// responses returns those that have arrived, each as its status, its body and its stamps.
func (w *world) responses() (all []string) {
	w.t.Helper()
	for in := bufio.NewReader(strings.NewReader(w.Output())); ; {
		if _, err := in.Peek(1); err != nil {
			return all
		}
		r, err := http.ReadResponse(in, nil)
		testkit.Must(w.t, err)
		body, err := io.ReadAll(r.Body)
		testkit.Must(w.t, err)
		testkit.Must(w.t, r.Body.Close())
		all = append(all, strings.Join(append([]string{fmt.Sprint(r.StatusCode, " ", strings.TrimSpace(string(body)))}, r.Header["Stamp"]...), "|"))
	}
}

func (w *world) gets(want ...string) {
	w.t.Helper()
	if got := w.responses(); !slices.Equal(got, want) {
		w.t.Errorf("got %q, want %q", got, want)
	}
}

func (w *world) goesOn() {
	w.t.Helper()
	w.Send(request("GET /ping"))
	w.gets("200 pong")
}

// noted checks the notes since the last call.
func (w *world) noted(want ...string) {
	w.t.Helper()
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.notes, want) {
		w.t.Errorf("the notes are %q, want %q", w.notes, want)
	}
	w.notes = nil
}
