package nethttp_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/nethttp/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

func readAll(_ http.ResponseWriter, r *http.Request) error {
	_, err := io.Copy(io.Discard, r.Body)
	return err
}

func writeAll(w http.ResponseWriter, _ *http.Request) error { return flood(w) }

func awaitContext(_ http.ResponseWriter, r *http.Request) error {
	<-r.Context().Done()
	return r.Context().Err()
}

// watch returns a handler that reports when s begins, and then how it ended.
func watch(s script) (http.HandlerFunc, <-chan error) {
	events := make(chan error, 2)
	return func(w http.ResponseWriter, r *http.Request) {
		events <- nil
		events <- s(w, r)
	}, events
}

var halfABody = post("/", "Content-Length: 100000") + "abc"

func TestAHandlerIsFreedWhenTheClientGoes(t *testing.T) {
	closeNotify := func(w http.ResponseWriter, _ *http.Request) error {
		<-w.(interface{ CloseNotify() <-chan bool }).CloseNotify()
		return errors.New("gone")
	}
	for name, c := range map[string]struct {
		request string
		script  script
	}{
		"waiting":  {get("/"), awaitContext},
		"notified": {get("/"), closeNotify},
		"reading":  {halfABody, readAll},
		"writing":  {get("/"), writeAll},
	} {
		for how, leave := range map[string]func(peer){"close": func(p peer) { _ = p.Close() }, "reset": peer.Reset} {
			t.Run(name+" "+how, func(t *testing.T) {
				handler, events := watch(c.script)
				p := dial(t, serve(t, handler).PlainAddr(), c.request)
				_ = testkit.Receive(t, "the handler to begin", events)
				leave(p)
				if testkit.Receive(t, "the handler to end", events) == nil {
					t.Error("the handler saw no error")
				}
			})
		}
	}
}

// The input that waits keeps the connection open, though nothing can be sent on it.
func TestAWriterIsFreedWhenTheClientGoesAndLeavesInput(t *testing.T) {
	for name, c := range map[string]struct {
		input  string
		writer func(http.ResponseWriter) io.Writer
	}{
		"a response": {get("/next"), func(w http.ResponseWriter) io.Writer { return w }},
		"a tunnel":   {strings.Repeat("x", 40<<10), func(w http.ResponseWriter) io.Writer { return hijack(w) }},
	} {
		for when, reads := range map[string]bool{"before it writes": false, "while it waits": true} {
			t.Run(name+" "+when, func(t *testing.T) {
				proceed, full := make(chan struct{}), make(chan struct{}, 1)
				handler, events := watch(func(w http.ResponseWriter, _ *http.Request) error {
					out := c.writer(w)
					if conn, ok := out.(net.Conn); ok {
						defer hangUp(conn)
					}
					<-proceed
					return flood(stalling{out, full})
				})
				r := serve(t, handler)
				p := dial(t, r.PlainAddr(), get("/")+c.input)
				_ = testkit.Receive(t, "the handler to begin", events)
				if reads {
					p.CloseWrite()
					close(proceed)
					_ = testkit.Receive(t, "the output to back up", full)
				}
				_ = p.Close()
				if !reads {
					close(proceed)
				}
				if err := testkit.Receive(t, "the handler to end", events); !errors.Is(err, syscall.EPIPE) && !errors.Is(err, syscall.ECONNRESET) {
					t.Errorf("the handler saw %v", err)
				}
			})
		}
	}
}

// A stalling tells of a Write that does not return.
type stalling struct {
	io.Writer
	stalled chan<- struct{}
}

func (s stalling) Write(p []byte) (int, error) {
	defer time.AfterFunc(100*time.Millisecond, func() {
		select {
		case s.stalled <- struct{}{}:
		default:
		}
	}).Stop()
	return s.Writer.Write(p)
}

func TestABadBodyIsAnErrorToBothSides(t *testing.T) {
	for name, c := range map[string]struct{ request, want string }{
		"cut short": {halfABody, io.ErrUnexpectedEOF.Error()},
		"malformed": {post("/", "Transfer-Encoding: chunked") + "1\r\na\r\nzz\r\n", "malformed chunked body"},
	} {
		t.Run(name, func(t *testing.T) {
			handler, events := watch(readAll)
			p := dial(t, serve(t, handler).PlainAddr(), c.request)
			_ = testkit.Receive(t, "the handler to begin", events)
			p.CloseWrite()
			if err := testkit.Receive(t, "the handler to end", events); err == nil || err.Error() != c.want {
				t.Errorf("the handler read %v, want %s", err, c.want)
			}
			if status := p.response().StatusCode; status != 400 {
				t.Errorf("the status is %d", status)
			}
		})
	}
}

func TestACauseOfEOFDoesNotEndTheBody(t *testing.T) {
	handler, events := watch(readAll)
	r := serveHooks(t, fixture.Hooks{Handler: handler, Request: func(c fixture.Conn, _ http1.Request) {
		_ = c.Ref().Do(func(c fixture.Conn) { c.Close(io.EOF) })
	}})
	dial(t, r.PlainAddr(), halfABody)
	_ = testkit.Receive(t, "the handler to begin", events)
	if err := testkit.Receive(t, "the handler to end", events); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the handler read %v", err)
	}
}

func TestAHalfClosedClientGetsItsResponse(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		say(w, long)
	})
	p := dial(t, r.PlainAddr(), get("/"))
	p.CloseWrite()
	expect(t, p.response(), 200, long)
}

func TestDeadlinesFreeAHandler(t *testing.T) {
	soon := func() time.Time { return time.Now().Add(20 * time.Millisecond) }
	t.Run("read", func(t *testing.T) {
		r := serve(t, func(w http.ResponseWriter, r *http.Request) {
			control := http.NewResponseController(w)
			_ = control.SetReadDeadline(time.Now().Add(time.Hour))
			_ = control.SetReadDeadline(soon())
			if errors.Is(readAll(w, r), os.ErrDeadlineExceeded) {
				http.Error(w, "too slow", http.StatusRequestTimeout)
			}
		})
		expect(t, dial(t, r.PlainAddr(), halfABody).response(), 408, "too slow\n")
	})
	t.Run("write", func(t *testing.T) {
		handler, events := watch(func(w http.ResponseWriter, r *http.Request) error {
			_ = http.NewResponseController(w).SetWriteDeadline(soon())
			err := flood(w)
			<-r.Context().Done()
			return err
		})
		p := dial(t, serve(t, handler).PlainAddr(), get("/"))
		_ = testkit.Receive(t, "the handler to begin", events)
		if err := testkit.Receive(t, "the handler to end", events); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the handler met %v", err)
		}
		if _, err := io.Copy(io.Discard, p.in); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the connection was not reset: %v", err)
		}
	})
	t.Run("cleared", func(t *testing.T) {
		r := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			expire(w)
			_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
			say(w, long)
		})
		expect(t, r.do("GET", "/", nil), 200, long)
	})
}

func TestTheCodecsTimeoutsFreeAHandler(t *testing.T) {
	for request, s := range map[string]script{halfABody: readAll, get("/"): writeAll} {
		t.Run(request[:3], func(t *testing.T) {
			handler, events := watch(s)
			dial(t, serve(t, handler).HastyAddr(), request)
			_ = testkit.Receive(t, "the handler to begin", events)
			if testkit.Receive(t, "the handler to end", events) == nil {
				t.Error("the handler saw no error")
			}
		})
	}
}

func TestASlowHandlerIsNotAnIdleClient(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(400 * time.Millisecond) // past each timeout of the listener
		say(w, "late")
	})
	expect(t, dial(t, r.HastyAddr(), get("/")).response(), 200, "late")
}

func TestWhatAHandlerLeavesBehindIsFreed(t *testing.T) {
	left := make(chan error, 3)
	writers := make(chan http.ResponseWriter, 1)
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			_, _ = io.ReadFull(r.Body, make([]byte, 3))
			go func() { left <- readAll(w, r) }()
			go func() { left <- awaitContext(w, r) }()
			writers <- w
		}
	})
	p := dial(t, r.PlainAddr(), halfABody)
	expect(t, p.response(), 200, "")
	left <- flood(<-writers)
	for range 3 {
		if testkit.Receive(t, "a goroutine to end", left) == nil {
			t.Error("it saw no error")
		}
	}
	p.Send(long[:100000-3] + get("/loop"))
	expect(t, p.response(), 200, "on the loop")
}

func explode(http.ResponseWriter) { panic("boom") }

func TestPanics(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch say(w, "x"); r.URL.Path {
		case "/begun":
			flush(w)
		case "/exit":
			runtime.Goexit()
		case "/abort":
			abort(w)
		case "/gone":
			_ = flood(w)
			panic("after the close")
		}
		explode(w)
	})
	if rest := dial(t, r.PlainAddr(), get("/abort")).Rest(); rest != "" || strings.Contains(r.log.String(), "abort") {
		t.Errorf("ErrAbortHandler sent %q, and logged %s", rest, r.log)
	}
	expect(t, r.do("GET", "/", nil), 500, "Internal Server Error\n")
	r.log.Await(t, "panic: boom")
	r.log.Await(t, "nethttp_test.explode")
	expect(t, r.do("GET", "/exit", nil), 500, "Internal Server Error\n")
	if body, err := io.ReadAll(r.do("GET", "/begun", nil).Body); err == nil {
		t.Errorf("%q passed for the whole body", body)
	}
	_ = r.do("GET", "/gone", nil).Body.Close()
	r.log.Await(t, "panic: after the close")
}

func TestAStageThatFailsAWriteFreesTheHandler(t *testing.T) {
	for name, fail := range map[string]func(http1.Response) error{
		"error": func(http1.Response) error { return errors.New("no") },
		"panic": func(http1.Response) error { panic("no") },
	} {
		t.Run(name, func(t *testing.T) {
			handler, events := watch(writeAll)
			r := serveHooks(t, fixture.Hooks{Handler: handler, Write: func(r http1.Response) error {
				if r.Status == 200 {
					return fail(r)
				}
				return nil
			}})
			expect(t, r.do("GET", "/", nil), 500, "Internal Server Error\n")
			_ = testkit.Receive(t, "the handler to begin", events)
			if testkit.Receive(t, "the handler to end", events) == nil {
				t.Error("the handler saw no error")
			}
		})
	}
}

func TestOnCloseWaitsForTheRoute(t *testing.T) {
	var running atomic.Bool
	proceed, overlapped := make(chan struct{}), make(chan bool, 2)
	handler, events := watch(awaitContext)
	r := serveHooks(t, fixture.Hooks{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			running.Store(true)
			defer running.Store(false)
			handler(w, r)
			<-proceed
		}),
		Close: func(error) { overlapped <- running.Load() },
	})
	other, p := dial(t, r.PlainAddr(), ""), dial(t, r.PlainAddr(), get("/"))
	_ = testkit.Receive(t, "the handler to begin", events)
	p.Reset()
	_ = testkit.Receive(t, "the context to end", events)
	other.Send(get("/loop")) // a later turn of the same loop
	expect(t, other.response(), 200, "on the loop")
	close(proceed)
	if testkit.Receive(t, "OnClose", overlapped) {
		t.Error("OnClose ran before the route had returned")
	}
}

func TestShutdown(t *testing.T) {
	t.Run("finishes what is under way", func(t *testing.T) {
		var r *rig
		r = serve(t, func(w http.ResponseWriter, request *http.Request) {
			if err := r.Shutdown(context.Background()); err == nil { // which would wait for itself
				body, _ := io.ReadAll(request.Body)
				say(w, string(body))
			}
		})
		idle := dial(t, r.PlainAddr(), get("/loop"))
		expect(t, idle.response(), 200, "on the loop")
		p := dial(t, r.PlainAddr(), post("/", "Content-Length: 200000"))
		idle.Rest()
		p.Send(long)
		response := p.response()
		if expect(t, response, 200, long); !response.Close {
			t.Error("the response does not say that it is the last")
		}
		testkit.Receive(t, "the server to stop", r.Done())
	})
	for name, c := range map[string]struct {
		request string
		script  script
	}{"waiting": {get("/"), awaitContext}, "reading": {halfABody, readAll}, "writing": {get("/"), writeAll}} {
		t.Run("cuts off a handler that is "+name, func(t *testing.T) {
			handler, events := watch(c.script)
			r := unstarted(t, fixture.Hooks{Handler: handler})
			testkit.Must(t, r.Start())
			dial(t, r.PlainAddr(), c.request)
			_ = testkit.Receive(t, "the handler to begin", events)
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			_ = r.Shutdown(ctx)
			if err := r.Shutdown(t.Context()); !errors.Is(err, loop.ErrShutdownTimeout) {
				t.Errorf("the shutdown ended with %v", err)
			}
			if len(events) == 0 || <-events == nil {
				t.Error("the server stopped before the handler had failed")
			}
		})
	}
}
