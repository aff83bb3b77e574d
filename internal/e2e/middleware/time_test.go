package middleware_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// The race detector checks that the route, the next request and OnClose take turns with the handler.
func TestARouteThatOutlastsItsMiddleware(t *testing.T) {
	for name, after := range map[string]func(*rig){"a request": func(r *rig) { r.Send(request("GET /loop", "")) }, "a close": (*rig).Reset} {
		t.Run(name, func(t *testing.T) {
			entered, proceed, closed := make(chan struct{}), make(chan struct{}), make(chan struct{}, 2)
			r := serve(t, Hooks{
				Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					ctx, cancel := context.WithCancel(r.Context())
					go func() { <-entered; cancel() }()
					http.TimeoutHandler(next, time.Hour, "").ServeHTTP(w, r.WithContext(ctx))
				}),
				Raw: func(context.Context, http1.Request) (http1.Response, error) {
					close(entered)
					<-proceed
					return http1.Response{}, errSecret
				},
				Close: func() { closed <- struct{}{} },
			})
			r.expect(request("GET /api/raw/", ""), 503, "")
			after(r)
			r.another().expectUsable() // by when the loop has seen what came after
			if len(closed) > 0 {
				t.Error("OnClose ran while the route did")
			}
			close(proceed)
			r.log.Await(t, "error after the answer")
			if name == "a request" {
				r.expect("", 200, "on the loop")
			} else {
				testkit.Receive(t, "OnClose", closed)
			}
		})
	}
}

func TestNextMayBeCalledManyTimesAtOnce(t *testing.T) {
	calls := 0
	r := serve(t, Hooks{
		Outer: around(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			var tries sync.WaitGroup
			statuses := make(chan int, 20)
			for range cap(statuses) {
				tries.Go(func() {
					recorder := httptest.NewRecorder()
					next.ServeHTTP(recorder, r.Clone(r.Context()))
					statuses <- recorder.Code
				})
			}
			tries.Wait()
			close(statuses)
			counts := map[int]int{}
			for status := range statuses {
				counts[status]++
			}
			say(w, fmt.Sprint(counts))
		}),
		Raw: func(context.Context, http1.Request) (http1.Response, error) {
			if calls++; calls%2 == 0 {
				return http1.Response{}, &http1.Error{Status: 409}
			}
			return http1.Response{}, nil
		},
	})
	r.expect(request("GET /api/inner", ""), 200, "map[200:10 409:10]")
	r.expectUsable()
}

func TestALateCallDoesNotRunTheRoute(t *testing.T) {
	late := make(chan func() int, 1)
	r := serve(t, Hooks{Outer: around(func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		late <- func() int {
			recorder := httptest.NewRecorder()
			next.ServeHTTP(recorder, r)
			return recorder.Code
		}
	})})
	r.expect(request("GET /api/raw/", ""), 200, "")
	if status := (<-late)(); status != 503 {
		t.Errorf("got %d", status)
	}
	r.log.Await(t, "after it had returned")
	r.expectUsable()
}

// http.TimeoutHandler makes such a call if the client leaves before its goroutine has started.
func TestALateCallIsNoMistakeOnceTheClientHasLeft(t *testing.T) {
	entered, closed, late := make(chan struct{}), make(chan struct{}, 2), make(chan func(), 1)
	r := serve(t, Hooks{Close: func() { closed <- struct{}{} }, Outer: around(func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		close(entered)
		<-r.Context().Done()
		late <- func() { next.ServeHTTP(httptest.NewRecorder(), r) }
	})})
	r.Send(request("GET /api/raw/", ""))
	testkit.Receive(t, "the request", entered)
	r.Reset()
	testkit.Receive(t, "OnClose", closed)
	(<-late)()
	r.another().expectUsable()
	if log := r.log.String(); strings.Contains(log, "did not run") {
		t.Errorf("the log has %s", log)
	}
}

func TestARoutesTimeout(t *testing.T) {
	outer, seen := recording()
	ends := make(chan error, 1)
	wait := func(ctx context.Context) {
		child, cancel := context.WithCancel(ctx)
		defer cancel()
		<-child.Done()
		ends <- child.Err()
	}
	r := serve(t, Hooks{
		Outer: outer,
		Plain: func(_ http.ResponseWriter, r *http.Request) { wait(r.Context()) },
		Raw: func(ctx context.Context, _ http1.Request) (http1.Response, error) {
			wait(ctx)
			return http1.Response{}, nil
		},
	})
	for range 5 {
		for _, path := range []string{"/api/hasty", "/api/hasty/plain", "/bare/hasty"} {
			r.expect(request("GET "+path, ""), 504, "")
			if err := testkit.Receive(t, "the context's end", ends); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the context of %s ended with %v", path, err)
			}
		}
		if status := (<-seen).Code; status != 504 {
			t.Errorf("the middleware saw %d", status)
		}
		<-seen
	}
}

func TestHijackLiftsTheTimeout(t *testing.T) {
	contexts := make(chan context.Context, 1)
	r := serve(t, Hooks{Plain: func(w http.ResponseWriter, r *http.Request) {
		at, _ := r.Context().Deadline()
		c, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = c.Close() }()
		_ = c.SetReadDeadline(at.Add(50 * time.Millisecond))
		_, _ = c.Read(make([]byte, 1))
		_, limited := r.Context().Deadline()
		say(c, fmt.Sprint(limited, r.Context().Err()))
		contexts <- r.Context()
	}})
	r.Send(request("GET /bare/patient", ""))
	if got := r.Rest(); got != "false <nil>" {
		t.Fatalf("got %q", got)
	}
	testkit.Receive(t, "the context's end", (<-contexts).Done())
}
