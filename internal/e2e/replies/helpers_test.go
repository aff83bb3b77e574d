package replies

import (
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

var (
	authority = testcert.NewAuthority()
	serverTLS = &tls.Config{Certificates: authority.Issue("server").Certificates()}
	clientTLS = &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}
)

type (
	reply = loop.Reply[[]byte]
	conn  = loop.Conn[[]byte]
)

type world struct {
	*looptest.Network[*Server]
	*Desk
	t   *testing.T
	log *testkit.Log
}

// simulate runs test on one loop and the fake clock. Nothing may stay counted after it.
func simulate(t *testing.T, test func(world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := world{Desk: new(Desk), t: t, log: testkit.NewLog(t)}
		t.Cleanup(func() { equal(t, "the memory in use at the end", w.Server.Stats().Memory.Used, 0) })
		w.Network = looptest.Start(t, New, Config{Threads: 1, Logger: w.log.Logger(), Desk: w.Desk, SecureTLS: serverTLS})
		defer w.releaseAll()
		test(w)
	})
}

// onStreams runs test on each stream listener of the names.
func onStreams(t *testing.T, names string, test func(world, *looptest.Peer)) {
	t.Helper()
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(w world) {
				s := w.Server
				test(w, w.DialTo(map[string]net.Addr{"ordered": s.OrderedAddr(), "single": s.SingleAddr(), "unordered": s.UnorderedAddr()}[name]))
			})
		})
	}
}

// releaseAll lets the server stop, whatever a test has left open.
func (w world) releaseAll() {
	for range 20 {
		synctest.Wait()
		w.Replies.Each(func(r reply) { _ = r.Ref().Fail(loop.Drop) })
		w.Work.Each(func(work Work) {
			select {
			case work.Result <- nil:
			default:
			}
		})
	}
}

func (w world) onLoop(f func()) {
	w.t.Helper()
	testkit.Must(w.t, w.Server.WorkerGroup().Loop(0).Execute(f))
	synctest.Wait()
}

func take[T any](w world, shelf *Shelf[T], name string) T {
	w.t.Helper()
	synctest.Wait()
	item, ok := shelf.Get(name)
	if !ok {
		w.t.Fatalf("%s has not reached its handler", name)
	}
	return item
}

func (w world) reply(name string) reply { w.t.Helper(); return take(w, &w.Replies, name) }
func (w world) work(name string) Work   { w.t.Helper(); return take(w, &w.Work, name) }

func (w world) started(name string) bool {
	synctest.Wait()
	_, replies := w.Replies.Get(name)
	_, blocks := w.Work.Get(name)
	return replies || blocks
}

// answer sends each request its name, from memory that is then overwritten.
func (w world) answer(names ...string) {
	w.t.Helper()
	for _, name := range names {
		w.sends(name, nil)
	}
}

func (w world) sends(name string, want error) {
	w.t.Helper()
	r := w.reply(name)
	w.onLoop(func() {
		text := []byte(name)
		if err := r.Send(text); !errors.Is(err, want) {
			w.t.Errorf("Send for %s: got %v, want %v", name, err, want)
		}
		clear(text)
	})
}

func (w world) finish(names ...string) {
	w.t.Helper()
	for _, name := range names {
		w.work(name).Result <- nil
		synctest.Wait()
	}
}

func (w world) logged(text string) {
	w.t.Helper()
	if !strings.Contains(w.log.String(), text) {
		w.t.Errorf("the log lacks %q", text)
	}
}

func (w world) quiet() {
	w.t.Helper()
	if log := w.log.String(); strings.Contains(log, "level=WARN") || strings.Contains(log, "level=ERROR") {
		w.t.Error("the log has a warning")
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (w world) drop(name string) {
	r := w.reply(name)
	w.onLoop(func() { r.Fail(loop.Drop) })
}
