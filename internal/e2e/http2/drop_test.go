package http2_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/http2/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestARouteThatGivesUpIsAnError(t *testing.T) {
	type reply = loop.Reply[http1.Response]
	const failed = "1: 500 22B end"
	for _, err := range []error{loop.Drop, fmt.Errorf("skipped: %w", loop.Drop), loop.ErrAnswered} {
		type route struct {
			path  string
			reply func(reply) error
			want  string
		}
		each(t, map[string]route{
			"blocking":    {path: "/blocking", want: failed},
			"wrapped":     {path: "/api/wrapped", want: failed},
			"a panic":     {path: "/conn", want: failed},
			"a std panic": {path: "/std", want: failed},
			"a Fail":      {"/reply", func(r reply) error { r.Fail(err); return nil }, failed},
			"a Ref's":     {"/reply", func(r reply) error { return r.Ref().Fail(err) }, failed},
			"a Drop":      {"/reply", func(reply) error { return loop.Drop }, failed},
			"answered":    {"/reply", func(r reply) error { return cmp.Or(r.Send(sized(1)), err) }, "1: 200 1B end"},
			"begun": {"/reply", func(r reply) error {
				return cmp.Or(r.Conn().Write(http1.Response{Part: http1.First}), r.Ref().Fail(err))
			}, "1: 200 INTERNAL_ERROR"},
		}, func(w *world, r route) {
			w.Blocking = func(context.Context, http1.Request) (http1.Response, error) { return http1.Response{}, err }
			w.Reply = func(to reply, _ http1.Request) error { return r.reply(to) }
			w.Conn = func(fixture.Conn, http1.Request) error { panic(err) }
			w.Std = func(http.ResponseWriter, *http.Request) { panic(err) }
			c := w.greet(wide)
			c.get(r.path)
			c.expect(r.want)
		})
	}
}
