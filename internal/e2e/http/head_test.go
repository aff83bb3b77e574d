package http_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

type refusal struct{ input, status string }

func withChunks(body string) string { return request("POST /echo", chunked) + body }

var malformed = map[string]refusal{
	"no version":            {"GET /hello\r\n\r\n", "400"},
	"no target":             {"GET  HTTP/1.1\r\nHost: h\r\n\r\n", "400"},
	"space first":           {" " + getHello, "400"},
	"two spaces":            {request("GET  /hello"), "400"},
	"space in the path":     {request("GET /a b"), "400"},
	"space in the query":    {request("GET /a?b c"), "400"},
	"tab for a space":       {request("GET\t/hello"), "400"},
	"tab in the target":     {request("GET /a?\tb"), "400"},
	"space last":            {"GET /hello HTTP/1.1 \r\nHost: h\r\n\r\n", "400"},
	"method is no token":    {request("G(T /hello"), "400"},
	"lower case version":    {"GET /hello http/1.1\r\nHost: h\r\n\r\n", "400"},
	"long version":          {"GET /hello HTTP/1.10\r\nHost: h\r\n\r\n", "400"},
	"HTTP/2 preface":        {"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "505"},
	"HTTP/0.9":              {"GET /hello HTTP/0.9\r\n\r\n", "505"},
	"TLS hello":             {"\x16\x03\x01\x02\x00\x01", "400"},
	"relative target":       {request("GET hello"), "400"},
	"star without OPTIONS":  {request("GET *"), "400"},
	"bad escape":            {request("GET /a%zz"), "400"},
	"short escape":          {request("GET /a%4"), "400"},
	"userinfo":              {request("GET http://u:p@h/hello"), "400"},
	"target with no host":   {request("GET http:///hello"), "400"},
	"opaque target":         {request("GET mailto:a"), "400"},
	"no Host":               {"GET /hello HTTP/1.1\r\n\r\n", "400"},
	"no Host but in target": {"GET http://h/hello HTTP/1.1\r\n\r\n", "400"},
	"two Hosts":             {request("GET /hello", "Host: h"), "400"},
	"Host with a space":     {"GET /hello HTTP/1.1\r\nHost: a b\r\n\r\n", "400"},
	"Host with a path":      {"GET /hello HTTP/1.1\r\nHost: a/b\r\n\r\n", "400"},
	"folded Host":           {request("GET /hello", " more"), "400"},
	"folded first line":     {"GET /hello HTTP/1.1\r\n Host: h\r\n\r\n", "400"},
	"no colon":              {request("GET /hello", "Name"), "400"},
	"no name":               {request("GET /hello", ": v"), "400"},
	"name is not ASCII":     {request("GET /hello", "Größe: 1"), "400"},
	"NUL in a value":        {request("GET /hello", "A: b\x00c"), "400"},
	"DEL in a value":        {request("GET /hello", "A: b\x7fc"), "400"},
	"unknown expectation":   {request("GET /hello", "Expect: a-miracle"), "417"},

	// Shapes that have been used to smuggle a request past a proxy.
	"line of spaces":        {request("GET /hello", "A: b", " "), "400"},
	"trailer of spaces":     {withChunks("0\r\nA: b\r\n\t\r\n\r\n"), "400"},
	"CL and TE":             {request("POST /echo", sized(5), chunked) + chunks(), "400"},
	"TE and CL":             {request("POST /echo", chunked, sized(0)) + chunks(), "400"},
	"TE on 1.0":             {"POST /echo HTTP/1.0\r\nConnection: keep-alive\r\n" + chunked + "\r\n\r\n" + chunks(), "400"},
	"two CLs":               {request("POST /echo", sized(0), sized(5)), "400"},
	"two CLs, one padded":   {request("POST /echo", sized(1), "Content-Length: 01") + "x", "400"},
	"CL list":               {request("POST /echo", "Content-Length: 1, 1") + "x", "400"},
	"CL signed":             {request("POST /echo", "Content-Length: +1") + "x", "400"},
	"CL negative":           {request("POST /echo", sized(-1)), "400"},
	"CL in hex":             {request("POST /echo", "Content-Length: 0x1") + "x", "400"},
	"CL empty":              {request("POST /echo", "Content-Length:"), "400"},
	"CL wraps to 1":         {request("POST /echo", "Content-Length: 18446744073709551617") + "x", "400"},
	"CL folded":             {request("POST /echo", sized(1), " 0") + "x", "400"},
	"CL space before colon": {request("POST /echo", "Content-Length : 1") + "x", "400"},
	"CL after a bare CR":    {request("POST /echo", "A: b\rContent-Length: 1") + "x", "400"},
	"TE tab before colon":   {request("POST /echo", "Transfer-Encoding\t: chunked") + chunks(), "400"},
	"TE folded":             {request("POST /echo", "Transfer-Encoding:", " chunked") + chunks(), "400"},
	"TE twice":              {request("POST /echo", chunked, chunked) + chunks(), "400"},
	"TE identity":           {request("POST /echo", "Transfer-Encoding: identity"), "400"},
	"TE empty":              {request("POST /echo", "Transfer-Encoding:"), "400"},
	"TE chunked not last":   {request("POST /echo", chunked+", gzip") + chunks(), "400"},
	"TE quoted":             {request("POST /echo", `Transfer-Encoding: "chunked"`) + chunks(), "400"},
	"TE with a prefix":      {request("POST /echo", "Transfer-Encoding: xchunked") + chunks(), "400"},
	"TE with a Kelvin sign": {request("POST /echo", "Transfer-Encoding: chun\u212aed") + chunks(), "400"},
	"TE vertical tab":       {request("POST /echo", "Transfer-Encoding:\vchunked") + chunks(), "400"},
	"TE gzip":               {request("POST /echo", "Transfer-Encoding: gzip, chunked") + chunks(), "501"},
	"Trailer names CL":      {request("POST /echo", chunked, "Trailer: A, content-length") + chunks(), "400"},
	"size ends in LF":       {withChunks("1\nx\r\n0\r\n\r\n"), "400"},
	"LF in an extension":    {withChunks("1;a\nx\r\nx\r\n0\r\n\r\n"), "400"},
	"CR in an extension":    {withChunks("1;a\rx\r\nx\r\n0\r\n\r\n"), "400"},
	"data ends in LF":       {withChunks("1\r\nx\n0\r\n\r\n"), "400"},
	"data overruns":         {withChunks("1\r\nxyz0\r\n\r\n"), "400"},
	"body ends in LF":       {withChunks("0\r\n\n"), "400"},
	"trailer ends in LF":    {withChunks("0\r\nA: b\n\r\n"), "400"},
	"trailer is a request":  {withChunks("0\r\n"), "400"},
	"trailer folded first":  {withChunks("0\r\n A: b\r\n\r\n"), "400"},
	"size empty":            {withChunks("\r\n\r\n"), "400"},
	"size with 0x":          {withChunks("0x1\r\nx\r\n0\r\n\r\n"), "400"},
	"size signed":           {withChunks("+1\r\nx\r\n0\r\n\r\n"), "400"},
	"size with underscore":  {withChunks("0_1\r\nx\r\n0\r\n\r\n"), "400"},
	"size after a space":    {withChunks(" 1\r\nx\r\n0\r\n\r\n"), "400"},
	"size wraps to 1":       {withChunks("10000000000000001\r\nx\r\n0\r\n\r\n"), "400"},
	"size is negative":      {withChunks("ffffffffffffffff\r\nx\r\n0\r\n\r\n"), "400"},
}

// What comes before a bad request is answered, and nothing after it is.
func TestMalformed(t *testing.T) {
	each(t, malformed, func(w world, r refusal) {
		for _, send := range []func(client, string){client.Send, client.Trickle} {
			c := w.web()
			send(c, getHello+r.input+getHello)
			c.ends("200 hello", r.status+"|close|X-Content-Type-Options: nosniff")
		}
		w.logged("")
	})
}

var tolerated = map[string]string{
	"empty lines first":    "\r\n\n\r\n" + post("/echo", "abc"),
	"bare LF":              "POST /echo HTTP/1.1\nHost: h\nContent-Length: 3\n\nabc",
	"later minor version":  "POST /echo HTTP/1.2\r\nHost: h\r\nContent-Length: 3\r\n\r\nabc",
	"empty Host":           "POST /echo HTTP/1.1\r\nHost:\r\nContent-Length: 3\r\n\r\nabc",
	"absolute target":      post("http://other/echo?a", "abc"),
	"GET with a body":      request("GET /echo", sized(3)) + "abc",
	"unknown method":       request("BREW /echo", sized(3)) + "abc",
	"same CL twice":        post("/echo", "abc", sized(3)),
	"CL padded":            request("POST /echo", "content-LENGTH:\t003 ") + "abc",
	"a fold that hides TE": post("/echo", "abc", "A: b", " "+chunked),
	"a name like TE":       post("/echo", "abc", "Transfer_Encoding: chunked"),
	"TE in any case":       request("POST /echo", "transfer-encoding:  CHUNKED\t") + chunks("a", "bc"),
	"extensions":           withChunks("1;a=\"b;c\"\r\na\r\n0002 \r\nbc\r\n0;last\r\n\r\n"),
	"CL in a trailer":      withChunks("3\r\nabc\r\n0\r\nContent-Length: 9\r\n\r\n"),
}

func TestTolerated(t *testing.T) {
	each(t, tolerated, func(w world, input string) {
		c := w.web()
		c.Send(input + input)
		c.Trickle(input)
		c.gets("200 abc", "200 abc", "200 abc")
		c.goesOn()
	})
}

func TestKeepAlive(t *testing.T) {
	const old = "GET /hello HTTP/1.0\r\n"
	each(t, map[string]struct{ input, want string }{
		"1.1":            {getHello, "HTTP/1.1 200 OK|"},
		"1.1 close":      {request("GET /hello", "Connection: TE , Close"), "HTTP/1.1 200 OK|Connection: close|"},
		"1.1 not close":  {request("GET /hello", "Connection: closed"), "HTTP/1.1 200 OK|"},
		"1.0":            {old + "\r\n", "HTTP/1.0 200 OK|Connection: close|"},
		"1.0 keep-alive": {old + "Connection: Keep-Alive\r\n\r\n", "HTTP/1.0 200 OK|Connection: keep-alive|"},
		"1.0 both":       {old + "Connection: keep-alive\r\nConnection: close\r\n\r\n", "HTTP/1.0 200 OK|Connection: close|"},
	}, func(w world, x struct{ input, want string }) {
		c, want := w.web(), x.want+"Content-Length: 5||hello"
		if c.Send(x.input + x.input); strings.Contains(want, "close") {
			c.wire(want)
			c.ExpectEOF()
			return
		}
		c.wire(want + want)
		c.waits()
	})
}

func describe(r http1.Request) string {
	text := fmt.Sprintf("%s %s %s host=%s path=%s query=%s length=%d body=%s", r.Method(), r.Target(), r.Proto(), r.Host(), r.Path(), r.RawQuery(), r.ContentLength(), r.Body())
	for name, value := range r.Headers() {
		text += fmt.Sprintf(" [%s=%s]", name, value)
	}
	for name, value := range r.Trailers() {
		text += fmt.Sprintf(" <%s=%s>", name, value)
	}
	return text
}

func TestRequestAndItsClone(t *testing.T) {
	each(t, map[string]struct{ input, want string }{
		"plain": {post("/h%6Fok?a=1", "abc", "a:  b c\t", "A:", "F: 1 ", "\t2"),
			"POST /h%6Fok?a=1 HTTP/1.1 host=h path=/hook query=a=1 length=3 body=abc [Host=h] [a=b c] [A=] [F=1 2] [Content-Length=3]"},
		"absolute": {request("PUT http://other:80/hook?", chunked) + "1\r\nx\r\n0\r\nSum: 1\r\n 2\r\n\r\n",
			"PUT http://other:80/hook? HTTP/1.1 host=other:80 path=/hook query= length=-1 body=x [Host=h] [Transfer-Encoding=chunked] <Sum=1 2>"},
		"old": {"GET /hook HTTP/1.0\r\nConnection: keep-alive\r\n\r\n", "GET /hook HTTP/1.0 host= path=/hook query= length=0 body= [Connection=keep-alive]"},
	}, func(w world, x struct{ input, want string }) {
		var kept http1.Request
		w.Route = func(c fixture.Conn, r http1.Request) error {
			kept = r.Clone()
			return c.Write(body(describe(r)))
		}
		c := w.web()
		c.Send(x.input)
		c.gets("200 " + x.want)
		c.goesOn()
		equal(w.t, "the clone", describe(kept)+" "+kept.Pattern(), x.want+" /hook")
	})
}

func TestLookUps(t *testing.T) {
	simulate(t, func(w world) {
		var r http1.Request
		w.Route = func(c fixture.Conn, got http1.Request) error { r = got.Clone(); return c.Write(body("")) }
		w.web().Send(request("GET /hook?a=1&a=2&b&c=x+y%21&d=1;e=2&%66=3&%zz=4&g=5%25+or+100%&h=%4", "X: 1", "x: a, B", "Empty:"))
		show := func(b []byte) string {
			if b == nil {
				return "nil"
			}
			return string(b)
		}
		for name, want := range map[string]string{"a": "1", "b": "", "c": "x y!", "d": "1;e=2", "e": "nil", "f": "3", "%zz": "4", "g": "5% or 100%", "h": "%4", "A": "nil", "": "nil"} {
			equal(w.t, "Query of "+name, show(r.Query(name)), want)
		}
		for name, want := range map[string]string{"x": "1", "EMPTY": "", "Y": "nil"} {
			equal(w.t, "Header of "+name, show(r.Header(name)), want)
		}
		equal(w.t, "HasToken", [...]bool{r.HasToken("X", "b"), r.HasToken("X", "c"), r.HasToken("Y", "b")}, [...]bool{true, false, false})
	})
}
