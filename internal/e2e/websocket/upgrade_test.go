package websocket_test

import (
	"bufio"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/wstest"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
)

func (r *rig) ask(request string) *http.Response {
	r.t.Helper()
	p := r.Dial()
	p.Send(request)
	response, err := http.ReadResponse(bufio.NewReader(strings.NewReader(p.Output())), nil)
	testkit.Must(r.t, err)
	return response
}

func TestHandshakes(t *testing.T) {
	const key = "dGhlIHNhbXBsZSBub25jZQ=="
	with := func(old, new string) string { return strings.Replace(wstest.Handshake("/"), old, new, 1) }
	simulate(t, Hooks{}, func(r *rig) {
		for request, want := range map[string]int{
			with("Connection: Upgrade", "connection: keep-alive, UPGRADE"):            101,
			with("Upgrade: websocket", "upgrade: WebSocket"):                          101,
			with("Sec-WebSocket-Key: ", "sec-websocket-key:\t"):                       101,
			wstest.Handshake("/", "Content-Length: 0"):                                101,
			"GET / HTTP/1.1\r\nHost: example.com\r\n\r\n":                             426,
			with("Upgrade: websocket", "Upgrade: h2c"):                                426,
			with("Connection: Upgrade", "Connection: keep-alive"):                     426,
			with("Version: 13", "Version: 8"):                                         426,
			with("Sec-WebSocket-Version: 13\r\n", ""):                                 426,
			wstest.Handshake("/", "Sec-WebSocket-Version: 8"):                         426,
			with("GET", "POST"):                                                       400,
			with("GET", "HEAD"):                                                       400,
			with("HTTP/1.1", "HTTP/1.0"):                                              400,
			with("Sec-WebSocket-Key", "X"):                                            400,
			with(key, "c2hvcnQ="):                                                     400,
			with(key, strings.TrimRight(key, "=")):                                    400,
			with(key, repeat("!", 24)):                                                400,
			wstest.Handshake("/", "Sec-WebSocket-Key: "+key):                          400,
			wstest.Handshake("/", "Content-Length: 2") + "hi":                         400,
			wstest.Handshake("/", "Transfer-Encoding: chunked") + "0\r\n\r\n":         400,
			wstest.Handshake("/", "Origin: https://example.com", "Origin: https://x"): 403,
		} {
			got := r.ask(request)
			if got.StatusCode != want {
				t.Errorf("%q: status %d, want %d", request, got.StatusCode, want)
			}
			if h := got.Header; want == 426 && (h.Get("Upgrade") != "websocket" || h.Get("Connection") != "Upgrade" || h.Get("Sec-WebSocket-Version") != "13") {
				t.Errorf("%q: a 426 has the fields %v", request, h)
			}
		}
		r.expectLogged("failed", 0)
	})
}

func TestARefusalKeepsTheConnectionInHTTP(t *testing.T) {
	simulate(t, Hooks{}, func(r *rig) {
		p := r.Dial()
		p.Send(wstest.Handshake("/", "Origin: https://other.example"))
		if out := p.Output(); !strings.HasPrefix(out, "HTTP/1.1 403 ") {
			t.Fatalf("got %q", out)
		}
		p.Send(wstest.Handshake("/"))
		p.Expect(wstest.Accepted + "\r\n")
		r.expectOpen(p)
	})
}

func TestOrigins(t *testing.T) {
	for _, c := range []struct{ list, allowed, refused []string }{{
		allowed: []string{"https://example.com", "http://EXAMPLE.com"},
		refused: []string{
			"", "null", "example.com", "https://example.com:8443", "https://a.example.com", "https://example.com.other.example",
			"https://example.com@other.example", "https://other.example/example.com", "https://user@example.com",
		},
	}, {
		list:    []string{"https://App.example", "https://*.pages.example", "http://localhost:*", "http://[::1]:3000"},
		allowed: []string{"https://example.com", "https://app.example", "https://a.b.pages.example", "http://localhost:5173", "http://[::1]:3000"},
		refused: []string{
			"null", "http://app.example", "https://app.example:444", "https://app.example.org", "https://pages.example",
			"https://mypages.example", "https://other.example/.pages.example", "http://localhost:80@other.example", "http://localhost.example",
		},
	}, {
		list: []string{"null"}, allowed: []string{"null"}, refused: []string{"https://null"},
	}, {
		list: []string{"*"}, allowed: []string{"null", "file://", "https://other.example"},
	}} {
		simulate(t, Hooks{Options: websocket.Options{Origins: c.list}}, func(r *rig) {
			for want, origins := range map[int][]string{101: c.allowed, 403: c.refused} {
				for _, origin := range origins {
					if got := r.ask(wstest.Handshake("/", "Origin: "+origin)).StatusCode; got != want {
						t.Errorf("%q with the list %q: status %d, want %d", origin, c.list, got, want)
					}
				}
			}
		})
	}
}

func TestSubprotocolsAndFields(t *testing.T) {
	const offer = "Sec-WebSocket-Protocol: "
	options := websocket.Options{Subprotocols: []string{"v2", "v1"}, Header: []http1.Field{{Name: "Set-Cookie", Value: "a=b"}}}
	simulate(t, Hooks{Options: options}, func(r *rig) {
		for _, c := range []struct{ fields, want []string }{
			{nil, nil},
			{[]string{offer + "v3, V1, v22"}, nil},
			{[]string{offer + "v3,v1"}, []string{"v1"}},
			{[]string{offer + "v1 , v2"}, []string{"v2"}},
			{[]string{offer + "v1", offer + "v2"}, []string{"v2"}},
			{[]string{"Sec-WebSocket-Extensions: permessage-deflate"}, nil},
		} {
			got := r.ask(wstest.Handshake("/", c.fields...))
			if h := got.Header; got.StatusCode != 101 || !slices.Equal(h.Values("Sec-WebSocket-Protocol"), c.want) ||
				h.Get("Set-Cookie") != "a=b" || h.Get("Sec-WebSocket-Extensions") != "" {
				t.Errorf("%q: got %d with %v, want the subprotocol %q", c.fields, got.StatusCode, h, c.want)
			}
		}
	})
}

func TestABadFieldIsAnErrorAndNoUpgrade(t *testing.T) {
	simulate(t, Hooks{Options: websocket.Options{Header: []http1.Field{{Name: "a b"}}}}, func(r *rig) {
		p := r.Dial()
		for range 2 {
			p.Send(wstest.Handshake("/"))
			if out := p.Output(); !strings.HasPrefix(out, "HTTP/1.1 500 ") {
				t.Fatalf("got %q", out)
			}
		}
	})
}

func TestFramesMayComeWithTheHandshake(t *testing.T) {
	greet := func(c Conn) error { return c.Write(websocket.Text("welcome")) }
	simulate(t, Hooks{Open: greet}, func(r *rig) {
		p, second := r.Dial(), frame(text, "two")
		p.Send(wstest.Handshake("/") + frame(text, "one") + second[:7])
		p.Send(second[7:])
		p.Expect(wstest.Accepted + "\r\n" + reply(text, "welcome") + reply(text, "one") + reply(text, "two"))
	})
}

func TestStages(t *testing.T) {
	simulate(t, Hooks{}, func(r *rig) {
		addr := r.Server.StagesAddr()
		p := r.openAt(addr, "/json")
		p.Send(frame(text, "[1, 2]") + frame(text, "[1,"))
		r.expectFailure(p, reply(text, "3"), 1007)

		p = r.openAt(addr, "/json")
		p.Send(frame(data, "[1, 2]"))
		p.Expect(reply(bye, status(1003, "messages must be text")))

		p = r.openAt(addr, "/bytes")
		p.Send(frame(data, "\xff") + fragment(data, "a") + frame(more, "b") + frame(text, "c"))
		p.Expect(reply(data, "\xff\xff") + reply(data, "abab") + reply(bye, status(1003, "messages must be binary")))
	})
}

func TestNetHTTPIsNotLinked(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./fixture").Output()
	testkit.Must(t, err)
	if deps := strings.Fields(string(out)); slices.Contains(deps, "net/http") || !slices.Contains(deps, "crypto/sha1") {
		t.Errorf("the server imports %q", deps)
	}
}
