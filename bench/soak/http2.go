package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
)

// http2 is for the routes that web has on HTTP/1.
var http2 = protocol{largest: 1_000_000, open: func(socket net.Conn, window int) (session, error) {
	transport := &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) { return socket, nil },
		Protocols:   new(http.Protocols),
		HTTP2:       &http.HTTP2Config{MaxReceiveBufferPerStream: window, StrictMaxConcurrentRequests: true},
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	c, err := transport.NewClientConn(context.Background(), "http", socket.RemoteAddr().String())
	return webSession{c}, err
}}

type webSession struct{ *http.ClientConn }

// A fetch is a request, and what it must get.
type fetch struct {
	method, target string
	body           string
	sized          bool // it has a Content-Length
	pauses         bool // in the middle of its body, and not of the response
	token          string
	status         int
	want           string
}

func (s webSession) next(w *worker, size int) call {
	kinds := 9
	if size > 4000 {
		kinds = 5
	}
	f := fetch{method: "GET", token: token, status: 200}
	switch body := w.text(size); w.rand.IntN(kinds) {
	case 0, 1:
		f.method, f.target, f.body, f.want = "POST", "/echo", body, body
		f.sized, f.pauses = w.rand.IntN(2) == 0, w.rand.IntN(2) == 0
	case 2, 3:
		f.target, f.want = fmt.Sprint("/download?lines=", size/10), download(size/10)
	case 4: // refused before its body is read
		f.method, f.target, f.body, f.token, f.status, f.want = "POST", "/notes", body, "wrong", 401, `{"error":"Unauthorized"}`
	case 5:
		f.target, f.want = "/plaintext", "Hello, World!"
	case 6:
		f.target, f.want = "/json", `{"message":"Hello, World!"}`
	case 7:
		f.method, f.target = "HEAD", "/download"
	default:
		f.target, f.want = "/notes", "[]"
	}
	return func(ctx context.Context, midway func() error) error {
		if err := f.play(ctx, s, midway); err != nil {
			return fmt.Errorf("%s %s: %w", f.method, f.target, err)
		}
		return nil
	}
}

func (f fetch) play(ctx context.Context, client http.RoundTripper, midway func() error) error {
	request, err := http.NewRequestWithContext(ctx, f.method, "http://soak"+f.target, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+f.token)
	if f.sized {
		request.ContentLength = int64(len(f.body))
	}
	if f.body != "" {
		request.Body = io.NopCloser(strings.NewReader(f.body))
	}
	if f.pauses {
		half := len(f.body) / 2
		request.Body = io.NopCloser(io.MultiReader(strings.NewReader(f.body[:half]), interlude(midway), strings.NewReader(f.body[half:])))
	}
	r, err := client.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = r.Body.Close() }()
	if !f.pauses {
		if err := midway(); err != nil {
			return err
		}
	}
	body, err := io.ReadAll(r.Body)
	return errors.Join(err, same(strconv.Itoa(r.StatusCode), strconv.Itoa(f.status)), same(strings.TrimSpace(string(body)), strings.TrimSpace(f.want)))
}

// An interlude is an empty part of a body, which calls midway.
type interlude func() error

func (midway interlude) Read([]byte) (int, error) { return 0, cmp.Or(midway(), io.EOF) }
