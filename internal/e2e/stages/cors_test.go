package stages_test

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/stages/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	app         = "https://app.example.com"
	allowOrigin = "Access-Control-Allow-Origin: "
	askMethod   = "Access-Control-Request-Method: "
	askHeaders  = "Access-Control-Request-Headers: "
)

var granted = []string{allowOrigin + app, "Access-Control-Allow-Credentials: true", "Access-Control-Expose-Headers: X-Request-Id"}

func TestOnlyListedOriginsAreAllowed(t *testing.T) {
	simulate(t, func(w world) {
		c := w.web()
		for _, origin := range []string{app, "https://a.example.org", "https://a.b.example.org", "http://localhost", "http://localhost:3000"} {
			c.ask("GET /conn", "Origin: "+origin).is(200, allowOrigin+origin, "Vary: Origin")
		}
		for _, origin := range []string{
			"", "null", "http://app.example.com", app + ":8443", app + ".example.net", "https://example.org", "https://.example.org",
			"https://aexample.org", "https://a/.example.org", "https://a.example.org:1", "http://localhost.example.net", "http://localhost:1x",
		} {
			c.ask("GET /conn", "Origin: "+origin).is(200, allowOrigin, "Access-Control-Allow-Credentials:", "Vary: Origin")
		}
		c.ask("GET /conn").is(200, allowOrigin, "Vary: Origin")
		w.open().ask("GET /").is(200, allowOrigin+"*", "Access-Control-Allow-Credentials:", "Vary:")
	})
}

func TestTheFieldsMergeWithTheRoutes(t *testing.T) {
	eachKind(t, func(w world, path string) {
		own := fields("vary: Cookie, origin", allowOrigin+"*", "Vary: Accept")
		shared := append(own, http1.Field{Name: "Spare"})
		w.answers(http1.Response{ContentType: "text/plain", Header: shared[:len(own)]})
		r := w.web().ask("GET "+path, "Origin: "+app).is(200, granted...)
		if path != "/typed/7" {
			r.is(200, "Vary: Cookie, origin, Accept")
		}
		equal(w.t, "the route's memory", shared[len(own)].Name, "Spare")
	})
}

func TestEveryAnswerHasTheStagesFields(t *testing.T) {
	fails := func(err error) func(world) {
		return func(w world) {
			w.Answer = func(context.Context) (http1.Response, error) { return http1.Response{}, err }
		}
	}
	type answer struct {
		status        int
		target, field string
		prepare       func(world)
	}
	each(t, map[string]answer{
		"redirect":   {307, "GET //conn", "A: b", nil},
		"refused":    {401, "GET /conn", "Stranger: yes", nil},
		"no route":   {404, "GET /none", "A: b", nil},
		"no method":  {405, "POST /typed/1", "A: b", nil},
		"large body": {413, "POST /conn", "Content-Length: 101", nil},
		"error":      {500, "GET /blocking", "A: b", fails(errors.New("no"))},
		"panic":      {500, "GET /conn", "A: b", func(w world) { w.Answer = nil }},
		"bad field":  {500, "GET /conn", "A: b", func(w world) { w.answers(text(prose(1<<20), "bad name: x")) }},
		"full": {503, "GET /std", "A: b", func(w world) {
			w.Std = func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) }
			w.web().Send(request("GET /std"))
		}},
		"timeout": {504, "GET /reply", "A: b", func(w world) { w.Reply = func(loop.Reply[http1.Response]) error { return nil } }},
	}, func(w world, a answer) {
		if a.prepare != nil {
			a.prepare(w)
		}
		c := w.web()
		c.Send(request(a.target, a.field, "Origin: "+app, "X-Request-Id: r1", gzipped))
		w.Advance(time.Minute)
		c.responses("GET", 1)[0].is(a.status, granted...).is(a.status, "Vary: Origin", "X-Request-Id: r1", "Content-Encoding:")
		spans := w.spans.all()
		equal(w.t, "the span's status", spans[len(spans)-1].status(), a.status)
	})
}

func TestInputThatIsNoRequestGetsNothingOfTheLastOne(t *testing.T) {
	simulate(t, func(w world) {
		c := w.web()
		c.ask("GET /conn", "Origin: "+app)
		c.ask("GET /conn", "not a field").is(400, allowOrigin, "X-Request-Id:", "Vary:")
	})
}

func TestPreflights(t *testing.T) {
	const vary = "Vary: Origin, Access-Control-Request-Method, Access-Control-Request-Headers"
	simulate(t, func(w world) {
		c := w.web()
		c.ask("OPTIONS /typed/1", "Stranger: yes", "Origin: "+app, askMethod+"PUT", askHeaders+"content-type,X-Tenant", askHeaders+"authorization").
			is(204, vary, granted[0], granted[1], "Access-Control-Allow-Methods: PUT", "Access-Control-Max-Age: 3600",
				"Access-Control-Allow-Headers: content-type, x-tenant, authorization")
		for cause, asked := range map[string][]string{
			`"https://other.example.com" is not among the allowed origins`: {"Origin: https://other.example.com", askMethod + "GET"},
			`"DELETE" is not among the allowed methods`:                    {"Origin: " + app, askMethod + "DELETE"},
			`"x-other" is not among the allowed headers`:                   {"Origin: " + app, askMethod + "GET", askHeaders + "x-tenant, x-other"},
		} {
			c.ask("OPTIONS /conn", asked...).is(403, vary, allowOrigin).says("cors: " + cause + "\n")
		}
		c.ask("OPTIONS /conn", "Origin: "+app).is(200, granted...).says("ok")
		w.open().ask("OPTIONS /", "Origin: null", askMethod+"REPORT", askHeaders+"x-any").
			is(204, allowOrigin+"*", "Access-Control-Allow-Methods: REPORT", "Access-Control-Allow-Headers: x-any", "Access-Control-Max-Age: 600")
	})
}

func TestOriginsFromAVariable(t *testing.T) {
	config := func(origins string) fixture.Config {
		hooks := &fixture.Hooks{Route: func(c fixture.Conn, _ http1.Request) error { return c.Write(http1.Response{}) }}
		return fixture.Config{Hooks: hooks, LookupEnv: func(string) (string, bool) { return origins, true }}
	}
	c := testkit.Dial(t, listen(t, config("https://a.example.net, HTTP://[::1]:80/")).WebAddr())
	for _, origin := range []string{"https://a.example.net", "http://[::1]"} {
		c.Send(request("GET /conn", "Origin: "+origin))
		readResponse(t, bufio.NewReader(c), "GET").is(200, allowOrigin+origin)
	}
	for origins, cause := range map[string]string{"*": "with credentials", "hidden.example.com": "item 4 of origins: an origin needs its scheme"} {
		_, err := fixture.New(config(origins))
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s: %v", origins, err)
		}
	}
}
