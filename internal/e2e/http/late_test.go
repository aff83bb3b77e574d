package http_test

import (
	"context"
	"errors"
	"path"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

type callback = func(fixture.Conn) error

func answers(status int, text string) callback {
	return func(c fixture.Conn) error { return c.Write(http1.Text(status, text)) }
}

func timesOut(fixture.Conn) error { return context.DeadlineExceeded }

// These are the ways to run a callback later.
func byTimer(d time.Duration, f callback) callback {
	return func(c fixture.Conn) error { c.After(d, f); return nil }
}

func byRef(d time.Duration, f callback) callback {
	return func(c fixture.Conn) error {
		ref := c.Ref()
		time.AfterFunc(d, func() { _ = ref.Do(func(c fixture.Conn) { _ = f(c) }) })
		return nil
	}
}

func byLoop(d time.Duration, f callback) callback {
	return func(c fixture.Conn) error {
		time.AfterFunc(d, func() { _ = c.Loop().Execute(func() { _ = f(c) }) })
		return nil
	}
}

// byOutsider stands for another connection, which has been left c in shared state.
func byOutsider(w *world, d time.Duration, f callback) callback {
	return func(c fixture.Conn) error {
		time.AfterFunc(d, func() { _ = w.Server.WorkerGroup().Loop(0).Execute(func() { _ = f(c) }) })
		return nil
	}
}

func byAwait(d time.Duration, f callback) callback {
	return func(c fixture.Conn) error {
		return c.Await(func(context.Context) error { time.Sleep(d); return nil }, func(c fixture.Conn, _ error) error { return f(c) })
	}
}

func both(first, second callback) callback {
	return func(c fixture.Conn) error { return errors.Join(first(c), second(c)) }
}

// A is answered in its route's place after a second, and its route answers after
// two. B then waits on the same connection, as it would behind a proxy.
func TestALateAnswerNeverReachesTheNextRequest(t *testing.T) {
	type race struct {
		stage, route callback
		first        string
	}
	var current world
	outsider := func(d time.Duration, f callback) callback { return byOutsider(&current, d, f) }
	secret, races := answers(200, "secret"), map[string]race{}
	for way, later := range map[string]func(time.Duration, callback) callback{
		"a timer": byTimer, "a Ref": byRef, "the loop": byLoop, "an Await": byAwait, "an outsider": outsider,
	} {
		late := later(2*time.Second, secret)
		races["a stage fails it, then "+way] = race{byTimer(time.Second, timesOut), late, "504"}
		races["a stage answers, then "+way] = race{byTimer(time.Second, answers(200, "stale")), late, "200 stale"}
		races["a stage's Ref gives up, then "+way] = race{byRef(time.Second, answers(504, "late")), late, "504"}
		races["a stage's Ref falls back, then "+way] = race{byRef(time.Second, answers(200, "stale")), late, "200 stale"}
		races["the route fails it, then "+way] = race{nil, both(byTimer(time.Second, timesOut), late), "504"}
		races["the route puts it off, then "+way] = race{nil, both(byTimer(time.Second, answers(202, "soon")), late), "202"}
		races["the route gives up, then "+way] = race{nil, both(byTimer(time.Second, answers(408, "late")), late), "408"}
	}
	races["the route falls back, then a Ref"] = race{nil, both(byTimer(time.Second, answers(200, "stale")), byRef(2*time.Second, secret)), "200 stale"}
	races["the route fails at once, then a Ref"] = race{nil, both(byRef(2*time.Second, secret), timesOut), "504"}
	each(t, races, func(w world, r race) {
		current = w
		w.Stage = func(c fixture.Conn, a http1.Request) error {
			if r.stage == nil || a.Query("a") == nil {
				return nil
			}
			return r.stage(c)
		}
		w.Route = func(c fixture.Conn, a http1.Request) error {
			if a.Query("a") == nil {
				return byTimer(3*time.Second, answers(200, "mine"))(c)
			}
			return r.route(c)
		}
		c := w.web()
		c.Send(request("GET /hook?a") + request("GET /hook?b"))
		w.Advance(5 * time.Second)
		c.gets(r.first, "200 mine")
		c.goesOn()
		w.logged("dropping a late answer")
	})
}

func TestAStagesOneTimerServesEachRequest(t *testing.T) {
	simulate(t, func(w world) {
		var deadline loop.Timer
		w.Stage = func(c fixture.Conn, _ http1.Request) error {
			if deadline == (loop.Timer{}) {
				deadline = c.After(time.Second, answers(504, "late"))
			}
			deadline.Reset(time.Second)
			return nil
		}
		w.Route = func(fixture.Conn, http1.Request) error { return nil }
		c := w.web()
		c.Send(getHook + getHook)
		w.Advance(2 * time.Second)
		c.gets("504 late", "504 late")
	})
}

func TestALateAnswerWithNoRivalKeepsTheConnection(t *testing.T) {
	each(t, map[string]callback{
		"a timer":  byTimer(time.Second, answers(200, "mine")),
		"a Ref":    byRef(time.Second, answers(200, "mine")),
		"the loop": byLoop(time.Second, answers(200, "mine")),
		"an Await": byAwait(time.Second, answers(200, "mine")),
	}, func(w world, route callback) {
		w.Route = func(c fixture.Conn, _ http1.Request) error { return route(c) }
		c := w.web()
		c.Send(getHook + getHook)
		w.Advance(2 * time.Second)
		c.gets("200 mine", "200 mine")
		c.goesOn()
	})
}

func TestAFailureWithNoRivalKeepsTheConnection(t *testing.T) {
	each(t, map[string]callback{
		"502": byRef(time.Second, answers(502, "")),
		"404": func(c fixture.Conn) error { _ = c.Loop(); return &http1.Error{Status: 404} },
	}, func(w world, route callback) {
		w.Route = func(c fixture.Conn, _ http1.Request) error { return route(c) }
		c := w.web()
		c.Send(getHook)
		w.Advance(time.Second)
		c.gets(path.Base(w.t.Name()))
		c.goesOn()
	})
}

func TestAnAnswerInPlaceOfABlockingRouteEndsIt(t *testing.T) {
	each(t, map[string]callback{
		"an error":   byTimer(time.Second, timesOut),
		"a response": byTimer(time.Second, answers(504, "late")),
		"a Ref":      byRef(time.Second, answers(504, "late")),
	}, func(w world, stage callback) {
		w.Stage = func(c fixture.Conn, r http1.Request) error {
			if r.Pattern() != "/blocking" {
				return nil
			}
			return stage(c)
		}
		w.Blocking = func(ctx context.Context, _ http1.Request) (http1.Response, error) {
			<-ctx.Done()
			return body("secret"), nil
		}
		c := w.web()
		c.Send(request("GET /blocking") + getHello)
		w.Advance(time.Second)
		synctest.Wait()
		c.gets("504", "200 hello")
		c.goesOn()
	})
}
