package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/generated/api"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/wstest"
)

type service struct {
	*api.Server
	t      *testing.T
	client *http.Client
}

func start(t *testing.T) service {
	testkit.NoLeaks(t)
	srv, err := api.New(api.Config{
		Addr: "127.0.0.1:0", Logger: testkit.NewLog(t).Logger(),
		Users: map[string]string{"ann": "ann's", "bob": "bob's", "unset": ""},
	})
	testkit.Must(t, err)
	testkit.Start(t, srv)
	client := &http.Client{Transport: new(http.Transport), Timeout: testkit.Patience}
	t.Cleanup(client.CloseIdleConnections)
	return service{srv, t, client}
}

// A call is a request, such as "GET /json", and the response that it must get.
type call struct {
	request, token, body string
	status               int
	want                 string
}

func (s service) do(c call) (*http.Response, string) {
	s.t.Helper()
	method, path, _ := strings.Cut(c.request, " ")
	r, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.Addr().String()+path, strings.NewReader(c.body))
	testkit.Must(s.t, err)
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := s.client.Do(r)
	testkit.Must(s.t, err)
	body, err := io.ReadAll(response.Body)
	testkit.Must(s.t, err)
	return response, string(body)
}

func (s service) expect(calls ...call) {
	s.t.Helper()
	for _, c := range calls {
		if response, body := s.do(c); response.StatusCode != c.status || body != c.want {
			s.t.Errorf("%s: got %d %.100q, want %d %.100q", c.request, response.StatusCode, body, c.status, c.want)
		}
	}
}

func TestPublicRoutes(t *testing.T) {
	large := strings.Repeat("0123456789", 300_000)
	start(t).expect(
		call{request: "GET /plaintext", status: 200, want: "Hello, World!"},
		call{request: "GET /json", status: 200, want: `{"message":"Hello, World!"}`},
		call{request: "POST /echo", body: "hi", status: 200, want: "hi"},
		call{request: "POST /echo", body: large, status: 200, want: large},
		call{request: "GET /ws", status: 426, want: "this is a WebSocket endpoint\n"},
	)
}

func TestAllOfTheGroupNeedsAUser(t *testing.T) {
	start(t).expect(
		call{"GET /other", "", "", 404, `{"error":"Not Found"}`},
		call{"GET /notes/1/other", "", "", 401, `{"error":"Unauthorized"}`},
		call{"PUT /notes", "", "", 401, `{"error":"Unauthorized"}`},
		call{"PUT /notes", "ann's", "", 405, `{"error":"Method Not Allowed"}`},
		call{"GET /notes", " ", "", 401, `{"error":"Unauthorized"}`},
	)
}

func TestNotes(t *testing.T) {
	const note, missing, unknown = `{"id":"1","text":"milk"}`, `{"error":"there is no such note"}`, `{"error":"Unauthorized"}`
	start(t).expect(
		call{"GET /notes", "", "", 401, unknown},
		call{"POST /n%6ftes", "eve's", `{"text": "milk"}`, 401, unknown},
		call{"POST /notes", "ann's", `{"text": "milk"}`, 201, note},
		call{"POST /notes", "ann's", `{"text": 1}`, 400, `{"error":"text cannot be a JSON number","fields":[{"name":"text","error":"must be a string, not a number (at offset 9)"}]}`},
		call{"POST /notes", "ann's", `{}`, 400, `{"error":"text: is required","fields":[{"name":"text","error":"is required"}]}`},
		call{"GET /notes", "bob's", "", 200, "[]"},
		call{"GET /notes/1", "bob's", "", 404, missing},
		call{"DELETE /notes/1", "bob's", "", 404, missing},
		call{"GET /notes", "ann's", "", 200, "[" + note + "]"},
		call{"GET /notes?q=bread", "ann's", "", 200, "[]"},
		call{"GET /notes/1", "ann's", "", 200, note},
		call{"DELETE /notes/1", "ann's", "", 204, ""},
		call{"GET /notes/1", "ann's", "", 404, missing},
	)
}

func TestDownload(t *testing.T) {
	var lines strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&lines, "line %d\n", i+1)
	}
	s := start(t)
	s.expect(
		call{request: "GET /download?lines=50000", status: 200, want: lines.String()},
		call{request: "HEAD /download?lines=1000000000", status: 200},
		call{request: "GET /download?lines=-1", status: 400, want: "lines must be a number from 0 to 1000000000\n"},
	)

	// This would be 15 GB. It begins at once, and its goroutine ends with its client.
	c := testkit.Dial(t, s.Addr())
	c.Send("GET /download?lines=1000000000 HTTP/1.0\r\n\r\n")
	for c.Line() != "\r" {
	}
	c.Expect(lines.String())
	c.Reset()
}

func TestPage(t *testing.T) {
	response, body := start(t).do(call{request: "GET /"})
	if kind := response.Header.Get("Content-Type"); kind != "text/html; charset=utf-8" || !strings.Contains(body, "new WebSocket(") {
		t.Errorf("got %s: %.100q", kind, body)
	}
}

func TestWebSocket(t *testing.T) {
	s := start(t)
	dial := func() *testkit.Client {
		c := testkit.Dial(t, s.Addr())
		c.Send(wstest.Handshake("/ws", "Origin: http://example.com", "Sec-WebSocket-Protocol: chat, echo"))
		c.Expect(wstest.Accepted + "Sec-WebSocket-Protocol: echo\r\n\r\n")
		return c
	}
	c := dial()
	for kind, message := range map[byte]string{wstest.Text: "größe", wstest.Binary: strings.Repeat("\xff", 16<<20)} {
		c.Send(wstest.Client(wstest.Final|kind, message))
		c.Expect(wstest.Server(kind, message))
	}
	c.Send(wstest.Header(wstest.Final|wstest.Binary, 16<<20+1))
	c.Expect(wstest.Server(wstest.Close, wstest.Status(1009, "the message is too big")))
	testkit.Must(t, c.Close())

	c = testkit.Dial(t, s.Addr())
	c.Send(wstest.Handshake("/ws", "Origin: http://other.example"))
	c.Expect("HTTP/1.1 403 ")

	c = dial()
	go func() { _ = s.Shutdown(context.WithoutCancel(t.Context())) }() // start checks the result
	c.Expect(wstest.Server(wstest.Close, wstest.Status(1001, "the server is shutting down")))
}
