package nethttp_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/nethttp/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestEveryKindOfRouteLearnsOfAShutdown(t *testing.T) {
	for _, path := range []string{"/events", "/poll/blocking", "/poll/reply"} {
		t.Run(path, func(t *testing.T) {
			arrived := make(chan struct{}, 1)
			r := serveHooks(t, fixture.Hooks{
				Request: func(fixture.Conn, http1.Request) { arrived <- struct{}{} },
				Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					flush(w)
					<-loop.Stopping(r.Context())
					if r.Context().Err() == nil {
						say(w, "stopping")
					}
				}),
			})
			p := dial(t, r.PlainAddr(), get(path))
			testkit.Receive(t, "the request", arrived)
			testkit.Must(t, r.Shutdown(t.Context()))
			expect(t, p.response(), 200, "stopping")
		})
	}
}

func TestStoppingIsOpenUntilAShutdown(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-loop.Stopping(r.Context()):
			say(w, "stopping")
		case <-loop.Stopping(context.Background()):
			say(w, "no server")
		default:
			say(w, "serving")
		}
	})
	expect(t, r.do("GET", "/", nil), 200, "serving")
}
