package routes

import (
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

func classify(r http1.Request) {
	method, _, _ := strings.Cut(r.Pattern(), " ")
	// These name a kind of route, of which there may be none yet.
	use(method == "PATCH", strings.HasPrefix(r.Pattern(), "PUT "), strings.HasSuffix(r.Pattern(), "/"))
	use(method == "DELEET")      // want no route is "DELEET"
	use(r.Pattern() == "DELETE") // want no route is "DELETE"
	use(r.Pattern() == "/")      // want no route is "/"

	for _, open := range []string{"GET /files/*", "GET /j"} { // want no route is "GET /j"
		use(open == r.Pattern() || strings.HasSuffix(open, "*") && strings.HasPrefix(r.Pattern(), open[:len(open)-1]))
	}

	label := r.Pattern()
	if label == "" {
		label = "unmatched"
	}
	use(label == "unmatched", label == "GET /orders/{id}")
	use(label == "GET /k") // want no route is "GET /k"

	use(strings.TrimSpace(r.Pattern()) == "GET /l") // want no route is "GET /l"
	use(viaInterface(r), viaConstraint(r))
}

type routed interface{ Pattern() string }

func viaInterface(r routed) bool {
	return r.Pattern() == "GET /m" // want no route is "GET /m"
}

func viaConstraint[R routed](r R) bool {
	return r.Pattern() == "GET /n" // want no route is "GET /n"
}
