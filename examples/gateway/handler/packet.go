// Package handler is the logic of the device gateway.
package handler

import (
	"bytes"
	"errors"

	"github.com/loopgen/loopgen/runtime/loop"
)

// An ID names a device.
type ID uint32

// An Op says what a packet is.
type Op byte

// The ops, with their bodies.
const (
	OpLogin   Op = 1 // from a device: its ID in four bytes, big-endian, then its token
	OpWelcome Op = 2 // the answer to a good login
	OpPing    Op = 3 // from a device: anything
	OpPong    Op = 4 // the answer, with the same body
	OpCommand Op = 5 // to a device: an operator's text
	OpBye     Op = 6 // to a device: why the gateway is closing the connection
)

// A Packet is a frame without its length. The binary stage calls its methods.
type Packet struct {
	Op   Op
	Body []byte
}

// UnmarshalBinary borrows frame.
func (p *Packet) UnmarshalBinary(frame []byte) error {
	if len(frame) == 0 {
		return errors.New("the frame has no op")
	}
	p.Op, p.Body = Op(frame[0]), frame[1:]
	return nil
}

// AppendBinary lets the stage write without allocating.
func (p Packet) AppendBinary(dst []byte) ([]byte, error) {
	return append(append(dst, byte(p.Op)), p.Body...), nil
}

// MarshalBinary returns the op and the body.
func (p Packet) MarshalBinary() ([]byte, error) { return p.AppendBinary(nil) }

// Clone is how Ref.Send takes a borrowed packet to another loop.
func (p Packet) Clone() Packet { return Packet{p.Op, bytes.Clone(p.Body)} }

type conn = loop.Conn[Packet]

// dismiss tells the device why, and closes. No message is handled after it.
func dismiss(c conn, why string) error {
	defer c.Close(nil)
	return c.Write(Packet{OpBye, []byte(why)})
}
