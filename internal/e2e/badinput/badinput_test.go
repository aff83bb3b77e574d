package badinput

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/admin"
	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

type world struct {
	*looptest.Network[*Server]
	t   *testing.T
	log *testkit.Log
}

func simulate(t *testing.T, test func(*testing.T, world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		log := testkit.NewLog(t)
		test(t, world{looptest.Start(t, New, Config{Threads: 1, Logger: log.Logger()}), t, log})
	})
}

func (w world) logged(text string, times int) {
	w.t.Helper()
	if got := strings.Count(w.log.String(), text); got != times {
		w.t.Errorf("the log has %q %d times, want %d", text, got, times)
	}
}

func TestBadMessageIsAnsweredInItsTurn(t *testing.T) {
	simulate(t, func(_ *testing.T, w world) {
		c := w.DialTo(w.Server.AnsweringAddr())
		c.Send("1bad;2slow;3bad;4quick;5anonymous;6quick;")
		c.Expect("1refused;")
		w.Advance(time.Second)
		c.Expect("2slow;3refused;4quick;0stage;6quick;")
		w.logged("level=WARN", 0)
		w.logged("level=ERROR", 0)
	})
}

func TestUnhandledErrorCloses(t *testing.T) {
	for _, line := range []string{"2bad;", "2upstream;"} {
		simulate(t, func(_ *testing.T, w world) {
			c := w.DialTo(w.Server.PlainAddr())
			c.Send("1one;" + line)
			c.Expect("1one;")
			c.ExpectEOF()
			w.logged("unhandled error", 1)
			w.logged("decode: ", 0)
		})
	}
}

func TestNoiseIsCountedAndLoggedWithinTheLimit(t *testing.T) {
	simulate(t, func(t *testing.T, w world) {
		c := w.DialTo(w.Server.PlainAddr())
		c.Send("1one;" + strings.Repeat("0noise;", 100) + "2two;")
		c.Expect("1one;2two;")
		w.logged("input_bytes=7", 10)

		handled := w.DialTo(w.Server.AnsweringAddr())
		w.Advance(time.Minute)
		handled.Send("0noise again;1one;")
		handled.Expect("0stage;1one;")
		w.logged("noise again", 0)

		stats := w.Server.Stats().Listeners
		for name, want := range map[string]admin.Discards{"plain": {Count: 100, Input: 700}, "answering": {Count: 1, Input: 13}} {
			if got := stats[name].Discarded; got != want {
				t.Errorf("%s has discarded %+v, want %+v", name, got, want)
			}
		}
	})
}

func TestPanicAtNoiseCloses(t *testing.T) {
	simulate(t, func(t *testing.T, w world) {
		c := w.DialTo(w.Server.AnsweringAddr())
		c.Send("0noise panic;")
		w.logged("OnError panicked", 1)
		if !c.Closed() {
			t.Error("the connection is open")
		}
	})
}

func TestVerdictOnNoBytesIsADecodeError(t *testing.T) {
	for _, line := range []string{"2endless bad;", "2endless noise;"} {
		simulate(t, func(_ *testing.T, w world) {
			c := w.DialTo(w.Server.AnsweringAddr())
			c.Send("1one;" + line + "3three;")
			c.Expect("1one;0stage;")
			c.ExpectEOF()
		})
	}
}

func TestDatagramGoesOnAndItsSenderIsAnswered(t *testing.T) {
	simulate(t, func(t *testing.T, w world) {
		first, second := w.DialTo(w.Server.DatagramsAddr()), w.DialFrom("127.0.0.9:99", w.Server.DatagramsAddr())
		first.Send("1slow;")
		second.Send("2bad;0noise;3anonymous;4quick;")
		w.Advance(time.Second)
		for peer, want := range map[*looptest.Peer][]string{first: {"1slow;"}, second: {"2refused;", "4quick;"}} {
			if got := peer.Datagrams(); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		w.logged("remote=127.0.0.9:99", 2)
	})
}

const upstream = "127.0.0.1:7001"

type result struct {
	reply Line
	err   error
}

func call(pool loop.Pool[Line, Line]) <-chan result {
	done := make(chan result, 1)
	go func() {
		reply, err := pool.Do(context.Background(), upstream, Line{Text: "ask"})
		done <- result{reply, err}
	}()
	synctest.Wait()
	return done
}

func (w world) ends(call <-chan result, text string, errs ...error) {
	w.t.Helper()
	got := <-call
	if got.reply.Text != text || slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(got.err, err) }) {
		w.t.Errorf("the call got %q, %v; want %q, %v", got.reply.Text, got.err, text, errs)
	}
}

func TestPoolByOrderGivesNoCallAnothersReply(t *testing.T) {
	for line, cause := range map[string]error{"0bad;": codec.ErrBadMessage, "0noise;": codec.ErrNoise} {
		simulate(t, func(_ *testing.T, w world) {
			first, second := call(w.Server.OrderedPool()), call(w.Server.OrderedPool())
			peer := w.Accept(upstream)
			peer.Expect("0ask;0ask;")
			peer.Send(line + "0second;")
			w.ends(first, "", loop.ErrClosed, cause)
			w.ends(second, "", loop.ErrClosed, cause)
		})
	}
}

func TestPoolByIDFailsOnlyTheCallWithTheBadReply(t *testing.T) {
	simulate(t, func(_ *testing.T, w world) {
		pool := w.Server.TaggedPool()
		first, second, third := call(pool), call(pool), call(pool)
		peer := w.Accept(upstream)
		peer.Expect("1ask;2ask;3ask;")
		peer.Send("0noise;2bad;3anonymous;9bad;1first;")
		w.ends(first, "first", nil)
		w.ends(second, "", codec.ErrBadMessage)
		w.ends(third, "", context.DeadlineExceeded)
		w.logged("bad reply", 2)

		fourth := call(pool)
		peer.Expect("4ask;")
		peer.Send("3bad;4endless bad;")
		w.ends(fourth, "", loop.ErrClosed)
	})
}

func TestCodecHarness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := looptest.Codec(t, Codec{})
		h.Trickle("1one;0noise;2two;3anonymous;")
		h.ExpectPassed(Line{1, "one"}, Line{2, "two"})
		if cause := h.Cause(); cause != codec.ErrBadMessage { //nolint:errorlint // it must not be wrapped
			t.Errorf("the cause is %v", cause)
		}
	})
}
