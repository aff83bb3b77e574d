package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

func get(target string, fields ...string) string {
	return strings.Join(append([]string{"GET " + target + " HTTP/1.1", "Host: soak"}, fields...), "\r\n") + "\r\n\r\n"
}

func response(request string, status int, check func(r *http.Response, body string) error) exchange {
	return exchange{request, func(in *bufio.Reader) error {
		r, err := http.ReadResponse(in, nil)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(r.Body)
		return errors.Join(err, same(strconv.Itoa(r.StatusCode), strconv.Itoa(status)), check(r, string(body)))
	}}
}

func ok(request, want string) exchange {
	return response(request, 200, func(_ *http.Response, body string) error { return same(strings.TrimSpace(body), want) })
}

// download is what /download sends.
func download(lines int) string {
	var text []byte
	for i := range lines {
		text = append(strconv.AppendInt(append(text, "line "...), int64(i+1), 10), '\n')
	}
	return string(text)
}

var web = dialect{largest: 1_000_000, next: func(w *worker, size int) exchange {
	const post = "POST /echo HTTP/1.1\r\nHost: soak\r\n"
	kinds := 6
	if size > 4000 {
		kinds = 3
	}
	switch body := w.text(size); w.rand.IntN(kinds) {
	case 0:
		return ok(fmt.Sprintf(post+"Content-Length: %d\r\n\r\n%s", size, body), body)
	case 1:
		return ok(fmt.Sprintf(post+"Transfer-Encoding: chunked\r\n\r\n1\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n", body[:1], size-1, body[1:]), body)
	case 2:
		want := download(size / 10)
		w.unpaid += len(want)
		return ok(get(fmt.Sprint("/download?lines=", size/10)), strings.TrimSpace(want))
	case 3:
		return ok(get("/plaintext"), "Hello, World!")
	case 4:
		return ok(get("/json"), `{"message":"Hello, World!"}`)
	default:
		return ok(get("/notes", "Authorization: Bearer "+token), "[]")
	}
}}

var webSocket = dialect{
	largest: 2 << 20,
	greet: func(c *conn) error {
		// The key and its answer are those of RFC 6455, section 1.3.
		request := get("/ws", "Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==")
		return c.play(manner{name: "upgrade"}, response(request, 101, func(r *http.Response, _ string) error {
			return same(r.Header.Get("Sec-WebSocket-Accept"), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=")
		}))
	},
	next: func(w *worker, size int) exchange {
		const final, continuation, text, ping, pong = 0x80, 0, 1, 9, 10
		body, mask := w.text(size), w.text(4)
		request := frame(final|text, mask, body)
		if w.rand.IntN(2) == 0 {
			request = frame(text, mask, body[:size/2]) + frame(final|continuation, mask, body[size/2:])
		}
		if w.pinged {
			request, w.pinged = frame(final|pong, mask, "")+request, false
		}
		reply := exactly(request, frame(final|text, "", body))
		return exchange{request, func(in *bufio.Reader) error {
			if next, _ := in.Peek(2); string(next) == frame(final|ping, "", "") { // an error comes again below
				_, _ = in.Discard(2)
				w.pinged = true
			}
			return reply.check(in)
		}}
	},
}

// frame takes no mask for a server's frame.
func frame(first byte, mask, payload string) string {
	b := []byte{first, byte(len(payload))}
	if n := len(payload); n > 0xffff {
		b = binary.BigEndian.AppendUint64([]byte{first, 127}, uint64(n))
	} else if n > 125 {
		b = binary.BigEndian.AppendUint16([]byte{first, 126}, uint16(n))
	}
	if mask == "" {
		return string(b) + payload
	}
	b[1] |= 0x80
	b = append(b, mask...)
	for i := range len(payload) {
		b = append(b, payload[i]^mask[i%4])
	}
	return string(b)
}

func scrape(w *worker) error {
	admin, err := w.server.addr("admin")
	if err != nil {
		return err
	}
	c, err := w.dial(admin, nil)
	if err != nil {
		return err
	}
	defer c.close()
	w.unpaid += byteRate / 2 // about two scrapes a second
	return c.play(manner{name: "scrape"}, response(get("/metrics"), 200, func(_ *http.Response, body string) error {
		if !strings.Contains(body, "\nloopgen_connections_open{") {
			return errors.New("the metrics lack loopgen_connections_open")
		}
		return nil
	}))
}
