package borrowing

import (
	"bytes"
	"context"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/loop"
)

var kept any

type Record struct{ Name, Body []byte }

func (r *Record) UnmarshalBinary(frame []byte) error {
	if len(frame) == 0 {
		return loop.Drop
	}
	r.Name, r.Body = bytes.Clone(frame[:1]), frame[1:]
	return nil
}

func (r Record) Clone() Record { return Record{r.Name, bytes.Clone(r.Body)} }

type Splitter struct{}

func (Splitter) OnMessage(_ conn, line []byte) (Record, error) {
	if len(line) == 0 {
		return Record{}, loop.Drop
	}
	return Record{bytes.Clone(line[:1]), line[1:]}, nil
}

type Staged struct{}

func (Staged) OnMessage(_ conn, r Record) error {
	kept = r.Name
	kept = r.Clone()
	kept = r.Body // want r.Body is borrowed
	kept = r      // want copy it with r.Clone()
	return nil
}

type Reuser struct {
	record  *Record
	partial []byte
}

func (r *Reuser) Decode(in []byte, _ bool) (*Record, int, error) {
	r.partial = in // want lent to Decode
	r.record.Body = in
	return r.record, len(in), nil
}

type Reused struct{}

func (Reused) OnMessage(c conn, r *Record) error {
	kept = r.Name
	kept = r.Body // want r.Body is borrowed
	return c.Write(r.Body)
}

type Cloner struct{}

func (Cloner) OnMessage(_ conn, line []byte) ([]byte, error) { return bytes.Clone(line), nil }

type Owner struct{}

func (Owner) OnMessage(_ conn, line []byte) error { kept = line; return nil }

type Decoded struct{}

func (Decoded) OnMessage(_ conn, r Record) error { kept = r; return nil }

type Unmarshalled struct{}

func (Unmarshalled) OnMessage(_ conn, r Record) error {
	kept = r.Name
	kept = r.Body // want r.Body is borrowed
	return nil
}

type Commands struct{}

func (Commands) Set(c loop.Conn[resp.Reply], cmd resp.Command) error {
	kept = cmd.Len()
	kept = cmd.Clone()
	kept = resp.Bulk(cmd.Arg(1)).Clone()
	kept = cmd.Name              // want cmd.Name is borrowed
	kept = cmd.Arg(1)            // want bytes.Clone(cmd.Arg(1))
	kept = resp.Bulk(cmd.Arg(1)) // want holds borrowed bytes
	for arg := range cmd.Args(1) {
		kept = arg // want arg is borrowed
	}
	go func() { cmd.Arg(1) }() // want cmd.Clone() outside
	return c.Ref().Send(resp.Bulk(cmd.Arg(1)))
}

type Frames struct{}

func (Frames) OnMessage(_ loop.Conn[websocket.Message], m websocket.Message) error {
	kept = m.Binary
	kept = m // want m.Clone()
	m.Data = bytes.Clone(m.Data)
	kept = m
	return nil
}

type Request struct {
	http1.Request
	User []byte
}

type Auth struct{}

func (Auth) OnMessage(_ loop.Conn[http1.Response], r http1.Request) (Request, error) {
	return Request{r, []byte("ann")}, nil
}

type Web struct{}

func (Web) OnLoop(_ loop.Conn[http1.Response], r Request) error {
	kept = r.User
	kept = r.Method()
	kept = r.Header("Cookie") // want r.Header("Cookie") is borrowed
	for name := range r.Headers() {
		kept = name // want name is borrowed
	}
	return nil
}

func (Web) Typed(_ context.Context, r Request, body Record) error {
	kept = body
	kept = r.PathValue("id") // want lent to Typed
	return nil
}
