package routes

import (
	"regexp"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

type Conn = loop.Conn[http1.Response]

func use(...any) {}

const deleteOrder = "DELETE /orders/{id}"

var (
	getOrder = "GET /orders/{id}"
	oldOrder = "GET /order/{id}"
	admin    = regexp.MustCompile(`^\w+ /admin`) // want no route matches
)

type Direct struct{}

func (Direct) OnMessage(_ Conn, r http1.Request) (http1.Request, error) {
	use(r.Pattern() == "DELETE /orders/{id}") // want did you mean "DELETE /orders/{orderID}"?
	use("GET /orders" != r.Pattern())         // want no route is "GET /orders"
	use(r.Pattern() == deleteOrder)           // want no route is "DELETE /orders/{id}"
	use(r.Pattern() == oldOrder)              // want did you mean "GET /orders/{id}"?
	use(r.Pattern() == "POST /jobs/{job}")    // want no route is
	use(r.Pattern() == getOrder, r.Pattern() == "", r.Pattern() == "DELETE "+"/orders/{orderID}")
	use(r.Pattern() == "GET /elsewhere") //loopgen:ignore

	switch route := r.Pattern(); route {
	case "", "GET /orders/{id}":
	case "GET /files/{path...}", "GET /files/{path}": // want no route is "GET /files/{path}"
	}

	use(strings.HasPrefix(r.Pattern(), "DELETE /orders"), strings.Contains(r.Pattern(), " /files"))
	use(strings.HasPrefix(r.Pattern(), "/orders"))   // want no route begins with "/orders"
	use(strings.HasSuffix(r.Pattern(), "/{name}"))   // want no route ends with
	use(strings.Contains(r.Pattern(), " /notes"))    // want no route contains
	use(strings.EqualFold("get /gone", r.Pattern())) // want no route is
	use(strings.EqualFold("get /orders/{id}", r.Pattern()), admin.MatchString(r.Pattern()))

	method, path, _ := strings.Cut(r.Pattern(), " ")
	use(method == "DELETE", path == "/orders/{orderID}")
	use(path == "/orders/{order}") // want no route is "/orders/{order}"

	classify(r)

	either := r.Pattern()
	if either == "" {
		either = string(r.Path())
	}
	use(either == "/health", string(r.Path()) == "/health")
	return r, nil
}

// Shared is on both listeners.
type Shared struct{}

func (Shared) OnMessage(_ Conn, r http1.Request) (http1.Request, error) {
	use(r.Pattern() == "POST /jobs/{job}", r.Pattern() == "GET /orders/{id}", r.PathValue("job"), r.PathValue("id"))
	use(r.Pattern() == "POST /jobs") // want no route is
	use(r.PathValue("ID"))           // want did you mean "id"?
	return r, nil
}

// Unused is in no pipeline.
type Unused struct{}

func (Unused) OnMessage(_ Conn, r http1.Request) (http1.Request, error) {
	use(r.Pattern() == "GET /gone")
	return r, nil
}
