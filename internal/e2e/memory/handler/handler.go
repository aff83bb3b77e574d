// Package handler has the handlers of the memory tests' servers.
package handler

import (
	"bytes"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/codec/websocket/deflate"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Hooks are a test's parts of the routes.
type Hooks struct {
	Std  http.HandlerFunc
	Gate chan struct{} // that Slow and JSON wait at, if there is one
}

// Web is the HTTP routes.
type Web struct {
	hooks  *Hooks
	socket loop.Switcher[Socket]
}

// NewWeb returns the routes of one connection.
func NewWeb(hooks *Hooks, socket loop.Switcher[Socket]) Web { return Web{hooks, socket} }

func number(text []byte) int {
	n, _ := strconv.Atoi(string(text)) // 0 will do for anything else
	return n
}

func (w Web) wait() {
	if w.hooks.Gate != nil {
		<-w.hooks.Gate
	}
}

// Ping is a small request.
func (Web) Ping(c loop.Conn[http1.Response], _ http1.Request) error {
	return c.Write(http1.Text(200, "pong"))
}

// Bytes writes a response of the size in one piece.
func (Web) Bytes(c loop.Conn[http1.Response], r http1.Request) error {
	return c.Write(http1.Response{Body: make([]byte, number(r.PathValue("size")))})
}

// Text has a typed result of the size.
func (Web) Text(_ context.Context, r http1.Request) (string, error) {
	return strings.Repeat("x", number(r.PathValue("size"))), nil
}

// Length answers with that of the body.
func (Web) Length(c loop.Conn[http1.Response], r http1.Request) error {
	return c.Write(http1.Text(200, strconv.Itoa(len(r.Body()))))
}

// JSON answers with the length of a string.
func (w Web) JSON(_ context.Context, _ http1.Request, text string) (int, error) {
	w.wait()
	return len(text), nil
}

// Slow is Length off the loop. It ignores its context.
func (w Web) Slow(_ context.Context, r http1.Request) (int, error) {
	w.wait()
	return len(r.Body()), nil
}

// Upgrade switches to a Socket.
func (w Web) Upgrade(c loop.Conn[http1.Response], r http1.Request) error {
	return websocket.Upgrade(c, r, w.socket, Socket{}, websocket.Options{Compression: deflate.PerMessage{}})
}

// Std is the test's net/http handler.
func (w Web) Std(rw http.ResponseWriter, r *http.Request) { w.hooks.Std(rw, r) }

// Upper is a stage that changes the body of every response.
type Upper struct{}

// OnMessage passes the request on.
func (Upper) OnMessage(_ loop.Conn[http1.Response], r http1.Request) (http1.Request, error) {
	return r, nil
}

// OnWrite puts the body in upper case.
func (Upper) OnWrite(r http1.Response) (http1.Response, error) {
	r.Body = bytes.ToUpper(r.Body)
	return r, nil
}

// Socket is the handler of a WebSocket.
type Socket struct{}

// OnMessage answers a number with as many bytes, and bytes with their number.
func (Socket) OnMessage(c loop.Conn[websocket.Message], m websocket.Message) error {
	if m.Binary {
		return c.Write(websocket.Message{Data: []byte(strconv.Itoa(len(m.Data)))})
	}
	return c.Write(websocket.Message{Binary: true, Data: make([]byte, number(m.Data))})
}

// Redis is the handler of RESP.
type Redis struct{}

// OnMessage knows ECHO text and BYTES size. Any other command gets its number of arguments.
func (Redis) OnMessage(c loop.Conn[resp.Reply], cmd resp.Command) error {
	switch string(cmd.Name) {
	case "ECHO":
		return c.Write(resp.Bulk(cmd.Arg(1)))
	case "BYTES":
		return c.Write(resp.Bulk(make([]byte, number(cmd.Arg(1)))))
	}
	return c.Write(resp.Int(int64(cmd.Len())))
}
