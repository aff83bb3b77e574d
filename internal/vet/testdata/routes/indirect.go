package routes

import (
	"context"

	"example.com/app/policy"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

type Indirect struct{ checker policy.Checker }

func same(a, b string) bool { return a == b }

func routeOf(r http1.Request) string { return r.Pattern() }

func (i Indirect) OnMessage(_ Conn, r http1.Request) (http1.Request, error) {
	use(policy.Destructive(r.Pattern()), i.checker.Check(r))
	use(same(r.Pattern(), "GET /e")) // want no route is
	use(same(string(r.Path()), "/e"), same(r.Pattern(), "GET /orders/{id}"))
	use(routeOf(r) == "GET /f") // want no route is
	is := func(p string) bool { return r.Pattern() == p }
	use(is("GET /g")) // want no route is

	if r.Pattern() == "DELETE /orders/{orderID}" {
		use(r.PathValue("id")) // want did you mean "orderID"?
	} else {
		use(r.PathValue("id"))
	}
	switch r.Pattern() {
	case "GET /orders/{id}":
		use(r.PathValue("id"))
		use(r.PathValue("path")) // want has a wildcard "path"
		fallthrough
	case "GET /files/{path...}":
		use(r.PathValue("id"), r.PathValue("path"))
	}
	if r.Pattern() != "GET /users/{user}/{$}" {
		return r, nil
	}
	use(r.PathValue("user"))
	use(r.PathValue("id")) // want has a wildcard "id"
	return r, nil
}

type Authed struct {
	http1.Request
	Route string
}

func (a Authed) Context(parent context.Context) context.Context {
	use(a.Pattern() == "GET /h") // want no route is
	return parent
}

type Login struct{}

func (Login) OnMessage(_ Conn, r http1.Request) (Authed, error) { return Authed{r, r.Pattern()}, nil }

type API struct{}

func (API) Get(_ Conn, r Authed) error {
	use(r.PathValue("id"), policy.Param(r.Request, "id"), order(r))
	use(r.Route == "GET /i") // want no route is
	use(r.Pattern() == "DELETE /orders/{orderID}")
	return nil
}

func (API) Delete(_ context.Context, r Authed) error {
	use(r.PathValue("id"))             // want did you mean "orderID"?
	use(policy.Param(r.Request, "id")) // want has a wildcard "id"
	use(order(r))
	return nil
}

func order(r Authed) []byte {
	use(r.PathValue("user")) // want has a wildcard "user"
	return append(r.PathValue("id"), r.PathValue("orderID")...)
}

func (API) Either(_ Conn, r Authed) error {
	use(r.PathValue("path"), r.PathValue("user"))
	use(r.PathValue("$")) // want has a wildcard "$"
	return nil
}

func (API) Other(_ Conn, r Authed) error {
	use(r.PathValue("id")) // want has a wildcard "id"
	return nil
}

type Internal struct{}

func (Internal) Run(_ Conn, r http1.Request) error {
	use(r.PathValue("job"))
	return nil
}
