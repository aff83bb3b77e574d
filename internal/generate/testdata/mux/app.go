package app

import (
	"context"
	"fmt"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// describe tells which of the three methods ran, and what it saw.
func describe(method int, pattern string, value func(name string) string) string {
	return fmt.Sprintf("%d %q %+q", method, pattern, []string{value("w0"), value("w1"), value("w2"), value("w3"), value("rest"), value("rest..."), value("$"), value("")})
}

func respond(method int, r http1.Request) http1.Response {
	text := describe(method, r.Pattern(), func(name string) string { return string(r.PathValue(name)) })
	return http1.Response{Header: []http1.Field{{Name: "Route", Value: text}}}
}

type H struct{}

func (H) Zero(c loop.Conn[http1.Response], r http1.Request) error { return c.Write(respond(0, r)) }
func (H) One(c loop.Conn[http1.Response], r http1.Request) error  { return c.Write(respond(1, r)) }

func (H) Two(_ context.Context, r http1.Request) (http1.Response, error) { return respond(2, r), nil }
