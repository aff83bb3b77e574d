package protocol

import (
	"bytes"
	"slices"

	"github.com/loopgen/loopgen/internal/vet/testdata/protocol/plc"
	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[plc.Request]

type held struct{ values []uint16 }

type store struct {
	last    plc.Request
	body    plc.RequestBody
	write   plc.Write
	writes  []plc.Write
	reset   *plc.Reset
	held    held
	values  []uint16
	history [][]uint16
	start   uint16
	name    string
	data    []byte
}

type Keeps struct{ store }

func (k *Keeps) Write(c conn, m plc.Request, body plc.Write) error {
	k.values = body.Values                     // want slices.Clone(body.Values)
	k.values = m.Body.Write.Values[1:]         // want is borrowed
	k.history = append(k.history, body.Values) // want borrowed
	k.write = body                             // want body.Clone()
	k.last = m                                 // want m.Clone()
	k.body = body.RequestBody()                // want Clone()
	wrapped := held{body.Values}
	k.held = wrapped // want holds a borrowed list
	return nil
}

func (k *Keeps) Label(c conn, _ plc.Request, body plc.Label) error {
	k.data = body.Note // want bytes.Clone(body.Note)
	return nil
}

func (k *Keeps) Batch(c conn, _ plc.Request, body plc.Batch) error {
	k.writes = slices.Clone(body.Writes) // want borrowed
	for _, w := range body.Writes {
		k.values = w.Values // want slices.Clone(w.Values)
	}
	return nil
}

func (k *Keeps) Reset(c conn, m plc.Request, body *plc.Reset) error {
	k.reset = body         // want new(body.Clone())
	k.reset = m.Body.Reset // want is borrowed
	return nil
}

func (k *Keeps) Other(c conn, _ plc.Request, body []byte) error {
	k.data = body // want bytes.Clone(body)
	return nil
}

type Copies struct{ store }

func (k *Copies) Write(c conn, m plc.Request, body plc.Write) error {
	k.start = body.Start + body.Values[0]
	k.values = slices.Clone(body.Values)
	k.values = append([]uint16(nil), body.Values...)
	k.values = []uint16{body.Values[0]}
	k.write, k.last, k.body = body.Clone(), m.Clone(), body.Clone().RequestBody()
	k.writes = append(k.writes, plc.Write{Start: body.Start})
	return c.Write(plc.Request{Body: body.RequestBody()})
}

func (k *Copies) Label(c conn, _ plc.Request, body plc.Label) error {
	k.name, k.data = body.Name, bytes.Clone(body.Note)
	return nil
}

func (k *Copies) Reset(c conn, _ plc.Request, body *plc.Reset) error {
	own := *body
	k.reset, k.body = &own, body.RequestBody()
	k.reset = new(body.Clone())
	return nil
}

func (k *Copies) Other(c conn, m plc.Request) (err error) {
	k.name = m.String()
	k.data, err = m.MarshalBinary()
	return err
}

type Wrapped struct {
	plc.Request
	Own []uint16
}

type Wrap struct{}

func (Wrap) OnMessage(_ conn, m plc.Request) (Wrapped, error) { return Wrapped{m, []uint16{1}}, nil }

type Staged struct{ store }

func (k *Staged) Write(c conn, m Wrapped, body plc.Write) error {
	k.values = m.Own
	k.values = body.Values // want is borrowed
	return nil
}

func (k *Staged) Other(conn, Wrapped) error { return nil }
