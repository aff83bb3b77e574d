package defaults

import (
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/looptest"
)

var (
	authority = testcert.NewAuthority()
	serverTLS = &tls.Config{Certificates: authority.Issue("server").Certificates()}
)

func config(hooks *Hooks, logger *slog.Logger) Config {
	return Config{Hooks: hooks, Threads: 1, Logger: logger, SecureTLS: serverTLS}
}

// A world is the server on the fake clock.
type world struct {
	*looptest.Network[*Server]
	t   *testing.T
	log *testkit.Log
}

func simulate(t *testing.T, hooks *Hooks, test func(world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		log := testkit.NewLog(t)
		test(world{looptest.Start(t, New, config(hooks, log.Logger())), t, log})
	})
}

func (w world) lines() *looptest.Peer   { return w.DialTo(w.Server.LinesAddr()) }
func (w world) watched() *looptest.Peer { return w.DialTo(w.Server.WatchedAddr()) }
func (w world) store() *looptest.Peer   { return w.DialTo(w.Server.StoreAddr()) }

func (w world) secure() *tls.Conn {
	w.t.Helper()
	c := tls.Client(w.DialTo(w.Server.SecureAddr()).Conn(), &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"})
	testkit.Must(w.t, c.Handshake())
	return c
}

func (w world) send(c net.Conn, text string) {
	w.t.Helper()
	_, err := io.WriteString(c, text)
	testkit.Must(w.t, err)
	synctest.Wait()
}

func (w world) logged(text string) {
	w.t.Helper()
	synctest.Wait()
	if !strings.Contains(w.log.String(), text) {
		w.t.Errorf("the log lacks %q", text)
	}
}

// listen starts the server on real sockets.
func listen(t *testing.T, hooks *Hooks) *Server {
	t.Helper()
	s, err := New(config(hooks, testkit.NewLog(t).Logger()))
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

var kilobyte = []byte(strings.Repeat("x", 1023))

// streams answers a line with so many more, as fast as the peer takes them.
func streams(lines int) *Hooks {
	left := 0
	more := func(c Conn) (err error) {
		for ; err == nil && left > 0 && c.Writable(); left-- {
			err = c.Write(kilobyte)
		}
		return err
	}
	return &Hooks{Writable: more, Message: func(c Conn, _ string) error {
		left = lines
		return more(c)
	}}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
