// Package badinput tests the bad input that a connection can survive, with a codec
// that is written by hand.
package badinput

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/codec/wire"
	"github.com/loopgen/loopgen/runtime/loop"
)

//go:generate go tool loopgen generate

// A Line is a digit, and then its text.
type Line struct {
	ID   uint8
	Text string
}

type conn = loop.Conn[Line]

// Codec does with each line what its text says.
type Codec struct{}

// Decode takes a line that ends in a semicolon.
func (Codec) Decode(in []byte, _ bool) (Line, int, error) {
	n := bytes.IndexByte(in, ';') + 1
	if n < 2 {
		return Line{}, 0, nil
	}
	line := Line{in[0] - '0', string(in[1 : n-1])}
	switch {
	case line.Text == "bad":
		return Line{}, n, &wire.MessageError[Line]{Header: line, Err: &wire.Error{Field: "Line.text", Err: codec.ErrMalformed}}
	case line.Text == "anonymous":
		return Line{}, n, codec.ErrBadMessage
	case strings.HasPrefix(line.Text, "noise"):
		return Line{}, n, fmt.Errorf("%w: %s", codec.ErrNoise, line.Text)
	case line.Text == "endless bad":
		return Line{}, 0, codec.ErrBadMessage
	case line.Text == "endless noise":
		return Line{}, 0, codec.ErrNoise
	}
	return line, n, nil
}

// Encode writes what Decode reads.
func (Codec) Encode(dst []byte, l Line) ([]byte, error) {
	return fmt.Appendf(dst, "%d%s;", l.ID, l.Text), nil
}

// Lenient is a stage that handles every error.
type Lenient struct{}

// OnMessage passes l on.
func (Lenient) OnMessage(_ conn, l Line) (Line, error) { return l, nil }

// OnError says that it has been reached.
func (Lenient) OnError(c conn, _ error) error {
	_ = c.Write(Line{Text: "stage"}) // a pool's connection has been aborted
	return nil
}

// Answerer echoes off the loop, and answers bad messages.
type Answerer struct{}

// Serve takes a second for "slow".
func (Answerer) Serve(_ context.Context, l Line) (Line, error) {
	if l.Text == "slow" {
		time.Sleep(time.Second)
	}
	return l, nil
}

// OnError wants the codec's own error.
func (Answerer) OnError(c conn, err error) error {
	if bad, ok := err.(*wire.MessageError[Line]); ok { //nolint:errorlint // it must not be wrapped
		return c.Write(Line{bad.Header.ID, "refused"})
	}
	if strings.HasSuffix(err.Error(), "panic") {
		panic("in OnError")
	}
	return err
}

// Echo has no OnError.
type Echo struct{}

// OnMessage fails for "upstream", as it might with the error of a pool's call.
func (Echo) OnMessage(c conn, l Line) error {
	if l.Text == "upstream" {
		return errors.Join(codec.ErrNoise)
	}
	return c.Write(l)
}
