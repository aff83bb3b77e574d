package replies

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func get(paths ...string) (requests string) {
	for _, path := range paths {
		requests += "GET " + path + " HTTP/1.1\r\nHost: test\r\n\r\n"
	}
	return requests
}

var statusLine = regexp.MustCompile(`HTTP/1.1 (\d+)`)

func (w world) statuses(p *looptest.Peer, want string) {
	w.t.Helper()
	var got []string
	for _, match := range statusLine.FindAllStringSubmatch(p.Output(), -1) {
		got = append(got, match[1])
	}
	equal(w.t, "statuses", strings.Join(got, " "), want)
}

func onWeb(t *testing.T, test func(world, *looptest.Peer)) {
	t.Helper()
	simulate(t, func(w world) { test(w, w.DialTo(w.Server.WebAddr())) })
}

func TestAnHTTPRouteTakesAReply(t *testing.T) {
	onWeb(t, func(w world, p *looptest.Peer) {
		p.Send(get("/later/a", "/now", "/later/b", "/later/c", "/block/d", "/later/e"))
		testkit.Must(w.t, take(w, &w.WebReplies, "a").Ref().Send(http1.Response{Status: 201}))
		testkit.Must(w.t, take(w, &w.WebReplies, "b").Ref().Fail(&http1.Error{Status: 409}))
		w.Advance(2 * time.Second)
		w.Advance(2 * time.Second)
		w.finish("d")
		equal(w.t, "a late Send", take(w, &w.WebReplies, "c").Ref().Send(http1.Response{}), loop.ErrAnswered)
		w.statuses(p, "201 204 409 504 504")

		e := take(w, &w.WebReplies, "e")
		w.onLoop(func() {
			equal(w.t, "a Write", e.Conn().Write(http1.Response{Status: 202}), nil)
			equal(w.t, "a Send after it", e.Send(http1.Response{}), loop.ErrAnswered)
		})
		p.Send(get("/now"))
		w.statuses(p, "202 204")
	})
}

func TestABlockingRoutesResultMustEndItsRequest(t *testing.T) {
	onWeb(t, func(w world, p *looptest.Peer) {
		p.Send(get("/block/first", "/block/hints", "/block/last", "/now"))
		w.statuses(p, "500 500 500 204")
		w.logged("a response that has a Part cannot be a route's result")
		w.logged("a 103 cannot be a route's result")
	})
}

func TestARoutesConnAnswersOnlyItsOwnRequest(t *testing.T) {
	onWeb(t, func(w world, p *looptest.Peer) {
		p.Send(get("/keep/a", "/keep/b", "/keep/c"))
		a := take(w, &w.WebConns, "a")
		held := map[loop.Conn[http1.Response]]loop.Ref[http1.Response]{a: a.Ref()}
		w.onLoop(func() { equal(w.t, "the first Write", a.Write(http1.Response{Status: 201}), nil) })
		b := take(w, &w.WebConns, "b")
		for c, ref := range held {
			w.onLoop(func() { equal(w.t, "the second", c.Write(http1.Response{Status: 500}), loop.ErrAnswered) })
			testkit.Must(w.t, ref.Send(http1.Response{Status: 500}))
		}
		testkit.Must(w.t, b.Ref().Send(http1.Response{Status: 202}))
		w.statuses(p, "201 202")
		w.logged("dropping a late answer")

		opened := take(w, &w.WebConns, "open")
		testkit.Must(w.t, opened.Ref().Send(http1.Response{Status: 203}))
		w.statuses(p, "203")
		p.Close()
		closed := take(w, &w.WebConns, "close")
		equal(w.t, "all are one key", a == b && a == opened && a.Ref() == closed.Ref(), true)
		delete(held, closed)
		equal(w.t, "entries after OnClose's delete", len(held), 0)
	})
}

func TestALateErrorIsNotTheNextRequests(t *testing.T) {
	onWeb(t, func(w world, p *looptest.Peer) {
		p.Send(get("/keep/a", "/keep/b"))
		a := take(w, &w.WebConns, "a")
		w.onLoop(func() {
			a.After(time.Second, func(loop.Conn[http1.Response]) error { return &http1.Error{Status: 504} })
			_ = a.Write(http1.Response{Status: 201})
		})
		w.Advance(time.Second)
		testkit.Must(w.t, take(w, &w.WebConns, "b").Ref().Send(http1.Response{Status: 202}))
		w.statuses(p, "201 202")
		p.ExpectEOF()
		w.logged("error after the answer")
	})
}

func TestAnHTTPClientThatLeavesEndsItsRoute(t *testing.T) {
	onWeb(t, func(w world, p *looptest.Peer) {
		p.Send(get("/block/a"))
		work := w.work("a")
		p.CloseWrite()
		equal(w.t, "the context", work.Context.Err(), context.Canceled)
		work.Result <- work.Context.Err()
		w.statuses(p, "503")
		w.quiet()
	})
}

func TestARequestKeepsItsHandlesWhileItsBodyArrives(t *testing.T) {
	for name, head := range map[string]string{"chunked": "Transfer-Encoding: chunked\r\n\r\n|1\r\nx\r\n0\r\n\r\n", "continue": "Expect: 100-continue\r\nContent-Length: 1\r\n\r\n|x"} {
		for _, path := range []string{"/now", "/block/a", "/keep/a"} {
			t.Run(name+path, func(t *testing.T) {
				onWeb(t, func(w world, p *looptest.Peer) {
					head, body, _ := strings.Cut(head, "|")
					p.Send("GET " + path + " HTTP/1.1\r\nHost: t\r\n" + head)
					p.Output()
					p.Send(body)
					switch path {
					case "/now":
						w.statuses(p, "204")
					case "/block/a":
						w.finish("a")
						w.statuses(p, "200")
					default:
						a := take(w, &w.WebConns, "a")
						w.onLoop(func() { _ = a.Write(http1.Response{Status: 201}) })
						p.Send(get("/keep/b"))
						w.onLoop(func() { equal(w.t, "a second Write", a.Write(http1.Response{Status: 500}), loop.ErrAnswered) })
						p.Reset()
					}
				})
			})
		}
	}
}

func TestAnHTTPReplyCanStream(t *testing.T) {
	for _, end := range []string{"Send", "Fail"} {
		t.Run(end, func(t *testing.T) {
			onWeb(t, func(w world, p *looptest.Peer) {
				p.Send(get("/later/a"))
				r := take(w, &w.WebReplies, "a")
				var ctx context.Context
				var c loop.Ref[http1.Response]
				w.onLoop(func() { ctx, c = r.Context(), r.Conn().Ref() })
				equal(w.t, "First", c.SendWait(ctx, http1.Response{Part: http1.First, Body: []byte("1")}), nil)
				equal(w.t, "More", c.SendWait(ctx, http1.Response{Part: http1.More, Body: []byte("2")}), nil)
				if end == "Send" {
					equal(w.t, "Last", r.Ref().Send(http1.Response{Part: http1.Last}), nil)
				} else {
					equal(w.t, "Fail", r.Ref().Fail(errors.New("no")), nil)
				}
				w.Advance(time.Hour)
				if out := p.Output(); !strings.HasSuffix(out, "0\r\n\r\n") && !p.Closed() {
					w.t.Errorf("open after an hour, with %q", out)
				}
				p.Reset()
			})
		})
	}
}

func TestAnHTTPReplysAwaitEndsWithIt(t *testing.T) {
	onWeb(t, func(w world, p *looptest.Peer) {
		p.Send(get("/later/a"))
		r := take(w, &w.WebReplies, "a")
		w.onLoop(func() { _ = r.Conn().Await(func(ctx context.Context) error { return w.block(ctx, "a") }, nil) })
		w.Advance(2 * time.Second)
		w.statuses(p, "504")
		equal(w.t, "the Await's context has ended", w.work("a").Context.Err() != nil, true)
	})
}
