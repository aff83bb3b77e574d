package http_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

func TestEveryRouteGetsAWholeBody(t *testing.T) {
	const text = "0123456789abcdef0123456789ABCDE"
	long := ""
	for len(long) < 200<<10 {
		long += text + long
	}
	type route struct {
		dial           func(world) client
		line, want     string
		field, mention string
	}
	each(t, map[string]route{
		"loop":               {world.web, "POST /echo", "200", "A: b", ""},
		"blocking":           {world.web, "POST /blocking/echo", "200", "A: b", ""},
		"deferred":           {world.web, "POST /later", "200", "A: b", ""},
		"route_by":           {world.keyed, "PUT /", "202", "A: b", ""},
		"route_by fallback":  {world.keyed, "POST /", "200", "A: b", ""},
		"cloned by a stage":  {world.web, "POST /echo", "200", "Guard: clone", ""},
		"needed by a stage":  {world.web, "POST /blocking/echo", "200", "Guard: body", "signed"},
		"needed by the next": {world.web, "POST /echo", "200", "Audit: yes", "audited"},
	}, func(w world, r route) {
		c := r.dial(w)
		for _, n := range []int{0, 1, 64 << 10, 64<<10 + 1, 200 << 10} {
			data, want := long[:n], r.want+" "+long[:n]
			if r.mention != "" {
				want += fmt.Sprint("|User: ", r.mention, " ", n)
			}
			c.Send(request(r.line, r.field, sized(n)) + data)
			c.Send(request(r.line, r.field, chunked) + chunks(data[:n/3], data[n/3:]))
			w.Advance(time.Second)
			c.gets(want, want)
		}
	})
}

func TestTrailers(t *testing.T) {
	each(t, map[string]string{"loop": "/echo", "blocking": "/blocking/echo"}, func(w world, path string) {
		c := w.web()
		for _, guard := range []string{"Guard: no", "Guard: clone"} {
			c.Send(request("POST "+path, chunked, guard, "Trailer: Sum") + "1\r\nx\r\n0\r\nSum: 1\r\nOther: 2\r\n\r\n" + post(path, "y"))
			c.gets("200 x|Trailed: Sum=1, Other=2", "200 y|Trailed: ")
		}
	})
}

func TestContinue(t *testing.T) {
	head := func(fields ...string) string { return request("POST /echo", append(fields, sized(3), expect100)...) }
	invited := func(c client, want string) {
		c.t.Helper()
		c.wire("HTTP/1.1 100 Continue||")
		c.Send("abc")
		c.gets(want)
		c.goesOn()
	}
	each(t, map[string]func(world, client){
		"accepted": func(_ world, c client) { c.Send(head()); invited(c, "200 abc") },
		"needed": func(_ world, c client) {
			c.Send(head("Guard: body", "Audit: y"))
			invited(c, "200 abc|User: signed 3audited 3")
		},
		"refused":       func(_ world, c client) { c.Send(head("Guard: refuse")); c.ends("401|close|WWW-Authenticate: Bearer") },
		"answered":      func(_ world, c client) { c.Send(head("Guard: answer")); c.ends("403|close") },
		"no such route": func(_ world, c client) { c.Send(request("PUT /none", sized(3), expect100)); c.ends("404|close") },
		"awaited and accepted": func(w world, c client) {
			c.Send(head("Guard: await", "User: ann"))
			w.after(time.Second, c)
			invited(c, "200 abc|User: ann")
		},
		"awaited and refused": func(w world, c client) {
			c.Send(head("Guard: await"))
			w.after(time.Second, c)
			c.ends("401|close")
		},
		"awaited, and the client does not wait": func(w world, c client) {
			c.Send(head("Guard: await", "User: ann"))
			c.Send("abc" + getHello)
			w.after(time.Second, c)
			c.gets("100", "200 abc|User: ann", "200 hello")
		},
		"refused, and the body looks like a request": func(_ world, c client) {
			c.Send(post("/echo", getHello, expect100, "Guard: refuse"))
			c.ends("401|close")
		},
		"after an earlier response": func(w world, c client) {
			c.Send(post("/later", "first") + head())
			w.after(time.Millisecond, c)
			c.gets("200 first", "100")
		},
		"invited by a stage that then refuses": func(w world, c client) {
			w.writes(http1.Response{Status: 100}, http1.Response{Status: 403})
			c.Send(head("Guard: hook"))
			c.gets("100", "403")
			c.Send("abc")
			c.goesOn()
		},
		"chunked": func(_ world, c client) {
			c.Send(request("POST /echo", chunked, "Expect: 100-Continue"))
			c.gets("100")
			c.Send(chunks("abc"))
			c.gets("200 abc")
		},
		"no body": func(_ world, c client) { c.Send(post("/echo", "", expect100)); c.gets("200"); c.goesOn() },
		"HTTP/1.0": func(_ world, c client) {
			c.Send("POST /echo HTTP/1.0\r\n" + expect100 + "\r\nContent-Length: 3\r\n\r\n")
			c.waits()
			c.Send("abc")
			c.ends("200 abc|close")
		},
	}, func(w world, test func(world, client)) { test(w, w.web()); w.logged("") })
}

func TestALargeBodyWaitsForTheStages(t *testing.T) {
	simulate(t, func(w world) {
		c := w.web()
		c.Send(request("POST /echo", sized(1<<20), "Guard: await", "User: ann"))
		c.Send(xs(1 << 20))
		equal(w.t, "unread", c.Unread(), 1<<20)
		w.Advance(time.Second)
		c.gets("200 " + xs(1<<20) + "|User: ann")
	})
}

func TestASmallBodyComesBeforeTheStages(t *testing.T) {
	simulate(t, func(w world) {
		c := w.web()
		c.Send(request("POST /echo", sized(64<<10), "Guard: refuse") + xs(64<<10-1))
		c.waits()
		c.Send("x")
		c.gets("401")
		c.goesOn()
	})
}

func TestAnUnwantedBodyIsSkipped(t *testing.T) {
	each(t, map[string][3]string{
		"refused":  {"POST /echo", "Guard: refuse", "401"},
		"answered": {"POST /echo", "Guard: answer", "403"},
		"404":      {"POST /none", "A: b", "404"},
		"405":      {"POST /hello", "A: b", "405"},
		"307":      {"POST //echo", "A: b", "307"},
	}, func(w world, x [3]string) {
		c := w.web()
		c.Send(request(x[0], x[1], sized(256<<10)))
		c.gets(x[2])
		c.Send(getHello + xs(256<<10-len(getHello)))
		c.waits()
		c.goesOn()
	})
}

func TestAnUnwantedBodyEndsTheConnection(t *testing.T) {
	each(t, map[string]string{"long": sized(256<<10 + 1), "chunked": chunked}, func(w world, framing string) {
		closed := false
		w.Close = func(error) { closed = true }
		c := w.web()
		c.Send(request("POST /echo", "Guard: refuse", framing))
		c.ends("401|close")
		for range 9 { // a peer that has not looked yet is not reset
			w.Advance(100 * time.Millisecond)
			c.Send(chunks() + getHello)
		}
		equal(w.t, "unread, aborted and closed", fmt.Sprint(c.Unread(), c.Aborted(), closed), "0 false false")
		w.Advance(100 * time.Millisecond)
		equal(w.t, "closed", closed, true)
		c.ends()
	})
}

func TestNeedBodyWhereNoneIsPending(t *testing.T) {
	simulate(t, func(w world) {
		w.Route = func(fixture.Conn, http1.Request) error { return http1.NeedBody }
		c := w.web()
		c.Send(getHook + request("POST /echo", chunked, "Guard: greedy") + chunks("a"))
		c.gets("500", "500")
		w.logged("needs the body")
		w.logged("is not pending")
	})
}
