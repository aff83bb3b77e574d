package budget

import (
	"crypto/tls"
	"encoding/binary"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/looptest"
)

const (
	kiB   = 1 << 10
	miB   = 1 << 20
	limit = 8 * miB
)

var (
	authority = testcert.NewAuthority()
	serverTLS = &tls.Config{Certificates: authority.Issue("server").Certificates()}
	clientTLS = &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}
)

func frame(body string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(body)))) + body
}

// padded is a frame of size bytes that begins with word.
func padded(word string, size int) string { return frame(word + strings.Repeat("x", size-len(word))) }

type network struct {
	*looptest.Network[*Server]
	t   *testing.T
	log *testkit.Log
}

// simulate runs test on three loops and the fake clock. Nothing may stay counted after it.
func simulate(t *testing.T, test func(*testing.T, network)) {
	synctest.Test(t, func(t *testing.T) {
		log := testkit.NewLog(t)
		var n network
		t.Cleanup(func() { equal(t, "the memory in use at the end", n.used(), 0) })
		n = network{looptest.Start(t, New, Config{Threads: 3, Logger: log.Logger(), SecureTLS: serverTLS}), t, log}
		test(t, n)
	})
}

func (n network) used() int { return int(n.Server.Stats().Memory.Used) }

func (n network) dropped(listener string) int {
	return int(n.Server.Stats().Listeners[listener].Closed.Memory)
}

// begin sends all of a frame of size bytes but the last.
func (n network) begin(size int) *looptest.Peer {
	p, whole := n.Dial(), padded("size", size)
	p.Send(whole[:len(whole)-1])
	return p
}

func (n network) expectServed() {
	n.t.Helper()
	p := n.Dial()
	p.Trickle(frame("hello"))
	p.Expect(frame("hello"))
	p.Close()
}

func serve(t *testing.T) *Server {
	t.Helper()
	testkit.NoLeaks(t)
	s, err := New(Config{Threads: 2, Logger: testkit.NewLog(t).Logger(), SecureTLS: serverTLS})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func atMost(t *testing.T, what string, got, most int) {
	t.Helper()
	if got > most {
		t.Fatalf("%s: got %d, want at most %d", what, got, most)
	}
}
