package pools

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/pools/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// Addresses on looptest's network, and the fixture's timeout there.
const (
	up      = "127.0.0.1:7001"
	other   = "127.0.0.1:7002"
	timeout = 2 * time.Second
)

// A world is the fixture on the fake clock. Its calls are made on one loop.
type world struct {
	*looptest.Network[*fixture.Server]
	t       *testing.T
	tb      *trying // what looptest is given
	log     *testkit.Log
	loop    loop.Loop
	ordered caller
	tagged  caller

	mu   sync.Mutex
	made []*result
}

// A result is what a call's done was given.
type result struct {
	w           *world
	text, reply string
	err         error
	ends        int
}

// A caller is a pool's Call, for text.
type caller func(l loop.Loop, addr, text string, done func(string, error))

// lines overwrites each request as soon as Call has returned.
func lines(p fixture.Lines) caller {
	return func(l loop.Loop, addr, text string, done func(string, error)) {
		req := []byte(text)
		p.Call(l, addr, req, func(reply []byte, err error) { done(string(reply), err) })
		clear(req)
	}
}

func tags(p loop.Pool[fixture.Tag, fixture.Tag]) caller {
	return func(l loop.Loop, addr, text string, done func(string, error)) {
		p.Call(l, addr, fixture.Tag{Text: []byte(text)}, func(reply fixture.Tag, err error) { done(string(reply.Text), err) })
	}
}

func firstLoop(s *fixture.Server) loop.Loop { return s.WorkerGroup().Loop(0) }

// simulate runs test, and then requires each call to have ended once.
func simulate(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, tb: &trying{TB: t}, log: testkit.NewLog(t)}
		w.Network = looptest.Start(w.tb, fixture.New, fixture.Config{Logger: w.log.Logger()})
		w.loop, w.ordered, w.tagged = firstLoop(w.Server), lines(w.Server.OrderedPool()), tags(w.Server.TaggedPool())
		test(t, w)
		testkit.Must(t, w.Wait())
		for _, r := range w.made {
			equal(t, "ends of "+r.name(), r.ends, 1)
		}
		for name, client := range w.Server.Stats().Clients {
			equal(t, "calls waiting on "+name, client.Calls.Waiting, 0)
			equal(t, "connections of "+name, client.Open, 0)
		}
	})
}

// on runs f on the loop, and lets the server do all that it can.
func (w *world) on(f func()) {
	w.t.Helper()
	synctest.Wait()
	testkit.Must(w.t, w.loop.Execute(f))
	synctest.Wait()
}

// begin makes a call, from the loop. Then runs in its done, unless it is nil.
func (w *world) begin(pool caller, addr, text string, then func(error)) *result {
	r, returned := &result{w: w, text: text}, false
	w.mu.Lock()
	w.made = append(w.made, r)
	w.mu.Unlock()
	pool(w.loop, addr, text, func(reply string, err error) {
		if !returned {
			w.t.Errorf("the done of %s ran inside Call", r.name())
		}
		w.mu.Lock()
		r.reply, r.err = reply, err
		r.ends++
		w.mu.Unlock()
		if then != nil {
			then(err)
		}
	})
	returned = true
	return r
}

// calls makes a call for each text, all in one turn.
func (w *world) calls(pool caller, addr string, texts ...string) (results []*result) {
	w.t.Helper()
	w.on(func() {
		for _, text := range texts {
			results = append(results, w.begin(pool, addr, text, nil))
		}
	})
	return results
}

func (w *world) call(pool caller, addr, text string) *result {
	w.t.Helper()
	return w.calls(pool, addr, text)[0]
}

// connect returns the upstream's end of an ordered pool's connection that has been used once.
func (w *world) connect(addr string) *looptest.Peer {
	w.t.Helper()
	r := w.call(w.ordered, addr, "hello")
	peer := w.Accept(addr)
	peer.Expect("hello\n")
	peer.Send("hi\n")
	r.is("hi")
	return peer
}

func (r *result) name() string { return fmt.Sprintf("%.20q", r.text) }

func (r *result) now() result {
	synctest.Wait()
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	return *r
}

func (r *result) waits() {
	r.w.t.Helper()
	if got := r.now(); got.ends != 0 {
		r.w.t.Fatalf("%s has ended with %q, %v", r.name(), got.reply, got.err)
	}
}

func (r *result) is(want string) {
	r.w.t.Helper()
	if got := r.now(); got.ends != 1 || got.err != nil || got.reply != want {
		r.w.t.Fatalf("%s has ended %d times, with %q, %v; want %q", r.name(), got.ends, got.reply, got.err, want)
	}
}

func (r *result) fails(kind error, parts ...string) {
	r.w.t.Helper()
	wantError(r.w.t, r.now().err, kind, parts...)
}

// wantError takes a nil kind for any.
func wantError(t *testing.T, err, kind error, parts ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v", err, kind)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func numbered(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprint("n", i))
	}
	return texts
}
