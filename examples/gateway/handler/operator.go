package handler

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/loopgen/loopgen/examples/gateway/packet"
	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/loop"
)

// An Operator is a client of the second listener.
type Operator struct{ registry *Registry }

// NewOperator gets the same Registry as the devices.
func NewOperator(registry *Registry) Operator { return Operator{registry} }

// OnMessage pushes one command to a device, whichever loop that is on.
func (o Operator) OnMessage(c loop.Conn[[]byte], line []byte) error {
	if len(line) == 0 {
		return nil
	}
	number, command, _ := bytes.Cut(line, []byte(" "))
	id, err := strconv.ParseUint(string(number), 10, 32)
	if err != nil || len(command) == 0 {
		// Reading on would let a web page send commands in the body of a request.
		defer c.Close(nil)
		return c.Write([]byte("error: expected ID COMMAND"))
	}
	switch err := o.registry.send(packet.ID(id), packet.Command{Text: command}); {
	case errors.Is(err, loop.ErrFull):
		return c.Write([]byte("busy"))
	case err != nil:
		return c.Write([]byte("offline"))
	}
	return c.Write([]byte("queued"))
}

// OnError explains a line that is too long. The connection closes after it.
func (Operator) OnError(c loop.Conn[[]byte], err error) error {
	if errors.Is(err, codec.ErrTooLong) {
		return c.Write([]byte("error: the line is too long"))
	}
	return err
}
