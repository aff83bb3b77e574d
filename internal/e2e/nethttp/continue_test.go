package nethttp_test

import (
	"io"
	"net/http"
	"testing"
)

// ReverseProxy reads the body and passes on its upstream's 100, in either order.
func TestAClientIsToldOnceToContinue(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/first" {
			w.WriteHeader(http.StatusContinue)
		}
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusContinue)
		say(w, string(body))
	})
	p := dial(t, r.PlainAddr(), "")
	for _, head := range []string{
		post("/", "Expect: 100-continue", "Content-Length: 2"),
		post("/first", "Expect: 100-continue", "Content-Length: 2"),
		post("/", "Expect: 100-continue", "Content-Length: 2", "X-Collect: yes"),
	} {
		p.Send(head)
		expect(t, p.response(), 100, "")
		p.Send("hi")
		expect(t, p.response(), 200, "hi")
	}
}
