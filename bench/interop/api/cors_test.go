//go:build interop

package api_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/e2e/stages/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// call yields what a page can see of a response.
const call = `((url, method, headers) => fetch(url, { method, headers, credentials: "include" }).then(
	async r => [r.status, r.headers.get("X-Request-Id")?.length, (await r.text()).length].join(), () => "blocked"))`

// firstEvent yields that of a stream which has not ended.
const firstEvent = `(url => new Promise(done => {
	const events = new EventSource(url);
	events.onmessage = events.onerror = e => { events.close(); done(e.data ?? "failed"); };
}))`

func TestCORSAndGzipInChromium(t *testing.T) {
	site := func() string {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "<p>"+r.Host) }))
		t.Cleanup(s.Close)
		return s.URL
	}
	listed, other := site(), site()
	s, err := fixture.New(fixture.Config{
		Logger:    testkit.NewLog(t).Logger(),
		LookupEnv: func(string) (string, bool) { return listed, true },
		Hooks: &fixture.Hooks{
			Answer: func(context.Context) (http1.Response, error) {
				return http1.Text(200, strings.Repeat("text ", 100_000)), nil
			},
			Std: func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/event-stream")
				_, _ = io.WriteString(w, "data: hello\n\n")
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			},
		},
	})
	testkit.Must(t, err)
	testkit.Start(t, s)
	api := `("http://` + s.WebAddr().String()

	b := rig.OpenBrowser(t, listed)
	b.Await("p", strings.TrimPrefix(listed, "http://"))
	rig.Equal(t, b.Eval(call+api+`/conn")`), "200,36,500000")
	rig.Equal(t, b.Eval(call+api+`/blocking", "PUT", {"X-Tenant": "a", "Authorization": "b", "Content-Type": "application/json"})`), "200,36,500000")
	rig.Equal(t, b.Eval(call+api+`/none")`), "404,36,21")
	rig.Equal(t, b.Eval(call+api+`/conn", "DELETE")`), "blocked")
	rig.Equal(t, b.Eval(call+api+`/conn", "GET", {"X-Other": "a"})`), "blocked")
	rig.Equal(t, b.Eval(firstEvent+api+`/std")`), "hello")

	b.Navigate(other)
	b.Await("p", strings.TrimPrefix(other, "http://"))
	rig.Equal(t, b.Eval(call+api+`/conn")`), "blocked")
}
