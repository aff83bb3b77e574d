package groups

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// timesOut checks that nothing comes before d has passed, and a 504 then.
func (w *world) timesOut(d time.Duration) {
	w.t.Helper()
	time.Sleep(d - time.Millisecond)
	w.gets()
	time.Sleep(2 * time.Millisecond)
	if got := w.responses(); len(got) != 1 || !strings.HasPrefix(got[0], "504 ") || !strings.HasSuffix(got[0], "|orders") {
		w.t.Errorf("after %v got %q", d, got)
	}
}

func TestTimeoutOnEveryKindOfRoute(t *testing.T) {
	for _, route := range []string{"conn", "reply", "blocks"} {
		t.Run(route, func(t *testing.T) {
			simulate(t, func(w *world) {
				for range 2 {
					w.Send(request("GET /orders/"+route, ann))
					w.timesOut(2 * time.Second)
				}
				w.goesOn()
				if n := strings.Count(w.log.String(), "level=ERROR") + strings.Count(w.log.String(), "level=WARN"); n != 2 {
					t.Errorf("%d lines for two timeouts:\n%s", n, w.log)
				}
			})
		})
	}
}

func TestTheContextHasTheDeadline(t *testing.T) {
	simulate(t, func(w *world) {
		w.Send(request("GET /orders/blocks", ann))
		w.timesOut(2 * time.Second)
		w.mu.Lock()
		defer w.mu.Unlock()
		if !slices.Contains(w.notes, context.DeadlineExceeded.Error()) || !slices.Contains(w.notes, "orders") {
			t.Errorf("the notes are %q", w.notes)
		}
	})
}

func TestEachRequestHasItsOwnTimeout(t *testing.T) {
	simulate(t, func(w *world) {
		w.Send(request("GET /orders/7", ann))
		w.gets(`200 "orders 7 for ann"|orders`)
		time.Sleep(time.Second)
		w.Send(request("GET /orders/patient", ann))
		w.timesOut(7 * time.Second)

		w.Send(request("GET /orders/7", ann) + request("GET /orders/quick", ann))
		w.gets(`200 "orders 7 for ann"|orders`)
		w.timesOut(time.Second)

		w.Send(request("GET /orders/7", ann) + request("GET /orders/endless", ann))
		time.Sleep(time.Minute)
		w.gets(`200 "orders 7 for ann"|orders`)
		w.Reset()
	}, "PATIENT", "7s")
}

func TestAnIdleConnectionOutlastsATimeout(t *testing.T) {
	simulate(t, func(w *world) {
		w.Send(request("GET /orders/plain", ann))
		time.Sleep(time.Minute)
		w.gets("200 pong|orders")
		w.noted()
		w.goesOn()
	})
}

func TestTimeoutCutsAStreamShort(t *testing.T) {
	simulate(t, func(w *world) {
		w.Send(request("GET /orders/stream", ann))
		time.Sleep(3 * time.Second)
		if output := w.Output(); !w.Closed() || !strings.HasSuffix(output, "some\r\n") {
			t.Errorf("closed is %v after %q", w.Closed(), output)
		}
	})
}

func TestTimeoutCoversTheBody(t *testing.T) {
	simulate(t, func(w *world) {
		whole := withBody("PUT /orders", 80<<10, ann)
		w.Send(whole[:1000])
		w.timesOut(2 * time.Second)
		w.Send(whole[1000:])
		w.goesOn()
		w.noted("orders", "root", "bearer", "trunk")
	})
}

// The client has been told that its request failed, so the route must not run.
func TestTimeoutDuringAStagesAwait(t *testing.T) {
	for name, verify := range map[string]func(context.Context) error{
		"that heeds it":   func(ctx context.Context) error { <-ctx.Done(); time.Sleep(time.Second); return ctx.Err() },
		"that ignores it": func(context.Context) error { time.Sleep(3 * time.Second); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(w *world) {
				w.hooks.Verify = verify
				w.Send(withBody("POST /orders", 1, ann, "Verify: 1"))
				w.timesOut(2 * time.Second)
				time.Sleep(2 * time.Second)
				w.noted("orders", "root", "bearer", "trunk")
				w.goesOn()
			})
		})
	}
}

func TestAStageOfAGroupCanAwait(t *testing.T) {
	simulate(t, func(w *world) {
		w.hooks.Verify = func(context.Context) error { time.Sleep(time.Second); return nil }
		w.Send(withBody("PUT /orders", 80<<10, ann, "Verify: 1", "Signed: 1") + request("GET /ping"))
		time.Sleep(time.Second)
		synctest.Wait()
		w.gets("201 81920|orders", "200 pong")
	})
}

func TestMaxBody(t *testing.T) {
	const tooLarge = "413 Request Entity Too Large"
	chunked := request("POST /orders", ann, "Transfer-Encoding: chunked")
	for name, c := range map[string][2]string{
		"at the limit":            {withBody("POST /orders", 8, ann), "201 8|orders"},
		"over it":                 {withBody("POST /orders", 9, ann), tooLarge + "|orders"},
		"and a stage needs it":    {withBody("POST /orders", 9, ann, "Signed: 1"), tooLarge + "|orders"},
		"the guard comes first":   {withBody("POST /orders", 9), "401 Unauthorized|orders"},
		"chunks at the limit":     {chunked + "4\r\nxxxx\r\n4\r\nxxxx\r\n0\r\n\r\n", "201 8|orders"},
		"chunks over it":          {chunked + "4\r\nxxxx\r\n5\r\nxxxxx\r\n0\r\n\r\n", tooLarge + "|orders"},
		"above the codec's":       {withBody("PUT /orders", 2000, ann), "201 2000|orders"},
		"a variable":              {withBody("PUT /orders", 3001, ann), tooLarge + "|orders"},
		"the codec's, for others": {withBody("PUT /files/a", 1025), tooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(w *world) {
				w.Send(c[0])
				w.gets(c[1])
				if name != "chunks over it" {
					w.goesOn()
				}
			}, "LARGE", "3000")
		})
	}
}
