package http_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

var (
	getHook  = request("GET /hook")
	headHook = request("HEAD /hook")
	oldHook  = "GET /hook HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"
)

type exchange struct {
	input string
	parts []http1.Response
	want  string
}

func parts(p ...http1.Response) []http1.Response { return p }

func TestResponses(t *testing.T) {
	const ok, first, more, last = "HTTP/1.1 200 OK|", http1.First, http1.More, http1.Last
	with := func(header ...string) []http1.Response { return parts(part(http1.Whole, "abc", header...)) }
	stream := parts(part(first, "a"), part(more, ""), part(more, xs(26), "no name", ""), part(last, "z", "Sum", "1"))
	known := parts(part(first, "a", "content-length", "3"), part(more, "b"), part(last, "c", "Sum", "1"))
	hints := parts(http1.Response{Status: 103, Header: fields("Link", "</a>"), Body: []byte("no")}, body("abc"))
	each(t, map[string]exchange{
		"empty":            {getHook, parts(http1.Response{}), ok + "Content-Length: 0||"},
		"text":             {getHook, parts(http1.Text(404, "no")), "HTTP/1.1 404 Not Found|Content-Type: text/plain; charset=utf-8|Content-Length: 2||no"},
		"unknown status":   {getHook, parts(http1.Response{Status: 599}), "HTTP/1.1 599 |Content-Length: 0||"},
		"204":              {getHook, parts(http1.Response{Status: 204, Body: []byte("no"), Header: fields("Content-Length", "2")}), "HTTP/1.1 204 No Content||"},
		"304":              {getHook, parts(http1.Response{Status: 304, Body: []byte("no")}), "HTTP/1.1 304 Not Modified||"},
		"repeated field":   {getHook, with("A", "1", "A", "2"), ok + "A: 1|A: 2|Content-Length: 3||abc"},
		"own framing":      {getHook, with("Content-Length", "3", "transfer-encoding", "chunked"), ok + "Content-Length: 3||abc"},
		"own date":         {getHook, with("date", "then"), ok + "date: then|Content-Length: 3||abc"},
		"own close":        {getHook, with("Connection", "Close"), ok + "Connection: close|Content-Length: 3||abc"},
		"own keep-alive":   {request("GET /hook", "Connection: close"), with("Connection", "keep-alive"), ok + "Connection: close|Content-Length: 3||abc"},
		"two types":        {getHook, parts(http1.Response{ContentType: "a/b", Header: fields("Content-Type", "c/d")}), ok + "Content-Type: c/d|Content-Length: 0||"},
		"HEAD":             {headHook, with(), ok + "Content-Length: 3||"},
		"HEAD, no body":    {headHook, parts(http1.Response{}), ok + "|"},
		"HEAD, own length": {headHook, parts(part(http1.Whole, "", "Content-Length", "99")), ok + "Content-Length: 99||"},
		"hints":            {getHook, hints, "HTTP/1.1 103 Early Hints|Link: </a>||" + ok + "Content-Length: 3||abc"},
		"hints, 1.0":       {oldHook, hints, "HTTP/1.0 200 OK|Connection: keep-alive|Content-Length: 3||abc"},

		"stream":            {getHook, stream, ok + "Transfer-Encoding: chunked||1|a|1a|" + xs(26) + "|1|z|0|Sum: 1||"},
		"stream, empty":     {getHook, parts(part(first, ""), part(last, "")), ok + "Transfer-Encoding: chunked||0||"},
		"stream, 1.0":       {oldHook, stream, "HTTP/1.0 200 OK|Connection: close||a" + xs(26) + "z"},
		"stream, HEAD":      {headHook, stream, ok + "|"},
		"known length":      {getHook, known, ok + "Content-Length: 3||abc"},
		"known length, 1.0": {oldHook, known, "HTTP/1.0 200 OK|Connection: keep-alive|Content-Length: 3||abc"},
		"known, HEAD":       {headHook, known, ok + "Content-Length: 3||"},
		"framing trailers":  {getHook, parts(part(first, ""), part(last, "", "Content-Length", "1", "Transfer-Encoding", "x")), ok + "Transfer-Encoding: chunked||0||"},

		"split value":   {getHook, with("A", "b\r\nSet-Cookie: c\r\n\r\n\x00\x7f\té"), ok + "A: b  Set-Cookie: c      \té|Content-Length: 3||abc"},
		"split type":    {getHook, parts(http1.Response{ContentType: "a\nb\r"}), ok + "Content-Type: a b |Content-Length: 0||"},
		"split trailer": {getHook, parts(part(first, ""), part(last, "", "A", "\r\n\r\nb")), ok + "Transfer-Encoding: chunked||0|A:     b||"},
		"split hint":    {getHook, parts(http1.Response{Status: 103, Header: fields("A", "\nb")}, body("")), "HTTP/1.1 103 Early Hints|A:  b||" + ok + "Content-Length: 0||"},
	}, func(w world, x exchange) {
		w.writes(x.parts...)
		c := w.web()
		c.Send(x.input)
		if c.wire(x.want); strings.Contains(x.want, "Connection: close") {
			c.ExpectEOF()
		} else {
			c.goesOn()
		}
		w.logged("")
	})
}

func TestDate(t *testing.T) {
	simulate(t, func(w world) {
		c := w.web()
		for _, want := range []string{"00:00:00", "00:01:01", "00:02:02"} {
			c.Send(getHello + request("GET /none"))
			c.gets("200|Date: Sat, 01 Jan 2000 "+want+" GMT", "404|Date: Sat, 01 Jan 2000 "+want+" GMT")
			w.Advance(61 * time.Second)
		}
	})
}

func TestABadResponseIsReplaced(t *testing.T) {
	type bad struct {
		response http1.Response
		log      string
	}
	each(t, map[string]bad{
		"split name":   {part(http1.Whole, "", "A: b\r\nC", "d"), "cannot be the name"},
		"empty name":   {part(http1.Whole, "", "", "d"), "cannot be the name"},
		"low status":   {http1.Response{Status: 99}, "is not a status"},
		"high status":  {http1.Response{Status: 1000}, "is not a status"},
		"bad length":   {part(http1.Whole, "", "Content-Length", "-1"), "cannot be the Content-Length"},
		"two lengths":  {part(http1.Whole, "a", "Content-Length", "1", "Content-Length", "2"), "cannot be the Content-Length"},
		"body is long": {part(http1.First, "abc", "Content-Length", "2"), "does not have the length"},
		"body short":   {part(http1.Whole, "a", "Content-Length", "2"), "does not have the length"},
		"no First":     {part(http1.More, "a"), "needs a First"},
	}, func(w world, b bad) {
		w.writes(b.response)
		c := w.web()
		c.Send(getHello + getHook)
		c.gets("200 hello", "500 Internal Server Error\n")
		c.goesOn()
		w.logged(b.log)
	})
}

func TestASecondResponseIsNotSent(t *testing.T) {
	simulate(t, func(w world) {
		w.writes(body("one"), body("two"))
		c := w.web()
		c.Send(getHook + getHello)
		c.gets("200 one", "200 hello")
		c.goesOn()
		w.logged("dropping a late answer")
	})
}

// The client must see that it is cut short, and still gets the response before it.
func TestAStreamThatFails(t *testing.T) {
	const hello = "HTTP/1.1 200 OK|Content-Length: 5||hello"
	open, sized := part(http1.First, "a"), part(http1.First, "a", "Content-Length", "3")
	each(t, map[string]exchange{
		"starts again":  {"a More or a Last can follow", parts(open, body("b")), "Transfer-Encoding: chunked||1|a|"},
		"bad trailer":   {"cannot be the name", parts(open, part(http1.Last, "b", "a b", "")), "Transfer-Encoding: chunked||1|a|"},
		"goes too far":  {"does not have the length", parts(sized, part(http1.More, "bcd")), "Content-Length: 3||a"},
		"ends too soon": {"does not have the length", parts(sized, part(http1.Last, "b")), "Content-Length: 3||a"},
	}, func(w world, x exchange) {
		w.writes(x.parts...)
		c := w.web()
		c.Send(getHello + getHook + getHello)
		c.wire(hello + "HTTP/1.1 200 OK|" + x.want)
		equal(w.t, "reset", c.Aborted(), true)
		w.logged(x.input)
	})
}

func TestAStreamThatOnlyACloseEndsFailsWithAReset(t *testing.T) {
	each(t, map[string]func() error{
		"error": func() error { return errors.New("the disk failed") },
		"panic": func() error { panic("the disk failed") },
	}, func(w world, fail func() error) {
		w.Route = func(c fixture.Conn, _ http1.Request) error {
			c.After(time.Second, func(fixture.Conn) error { return fail() })
			return c.Write(part(http1.First, "a"))
		}
		c := w.web()
		c.Send(oldHook)
		c.wire("HTTP/1.0 200 OK|Connection: close||a")
		w.Advance(time.Second)
		equal(w.t, "aborted", c.Aborted(), true)
		w.logged("the disk failed")
	})
}

// download makes /hook stream that many KiB, as fast as they are taken.
func download(h *fixture.Hooks, total int) (written *int) {
	written, piece := new(int), part(http1.More, xs(1<<10))
	h.Writable = func(c fixture.Conn) error {
		for ; c.Writable() && *written < total; *written++ {
			if *written == total-1 {
				piece.Part = http1.Last
			}
			if err := c.Write(piece); err != nil {
				return err
			}
		}
		return nil
	}
	h.Route = func(c fixture.Conn, _ http1.Request) error {
		if err := c.Write(part(http1.First, "")); err != nil {
			return err
		}
		return h.Writable(c)
	}
	return written
}

func TestAStreamFollowsItsReader(t *testing.T) {
	simulate(t, func(w world) {
		written, c := download(w.Hooks, 1000), w.web()
		c.Stall()
		c.Send(getHook + getHello)
		equal(w.t, "KiB written to a stalled peer", *written, 64)
		c.Unstall()
		c.gets("200 "+xs(1000<<10), "200 hello")
	})
}

func TestAnEndlessStreamToAHeadStops(t *testing.T) {
	simulate(t, func(w world) {
		written, c := download(w.Hooks, 1<<20), w.web()
		c.Send(headHook)
		c.wire("HTTP/1.1 200 OK||")
		c.ExpectEOF()
		equal(w.t, "KiB written", *written, 1025)
		w.logged("")
	})
}

func TestSwitchingProtocolsEndsHTTP(t *testing.T) {
	each(t, map[string]exchange{
		"101":     {getHook, parts(http1.Response{Status: 101, Header: fields("Connection", "Upgrade", "Upgrade", "x")}), "HTTP/1.1 101 Switching Protocols|Connection: Upgrade|Upgrade: x||"},
		"CONNECT": {request("CONNECT /hook"), parts(body("no")), "HTTP/1.1 200 OK||"},
	}, func(w world, x exchange) {
		w.writes(x.parts...)
		c := w.web()
		c.Send(x.input + getHello)
		c.wire(x.want)
		c.ExpectEOF()
		w.logged("did not Switch")
	})
}

func TestSendCopiesAResponse(t *testing.T) {
	simulate(t, func(w world) {
		w.Route = func(c fixture.Conn, r http1.Request) error {
			header := fields("A", "b")
			defer clear(header)
			return c.Ref().Send(http1.Response{Header: header, Body: r.Body()})
		}
		c := w.web()
		c.Send(post("/hook", "borrowed"))
		c.gets("200 borrowed|A: b")
	})
}
