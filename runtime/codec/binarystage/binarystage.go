// Package binarystage implements codec: binary and its halves, for generated code.
// Programs use the names in package codec.
package binarystage

import (
	"encoding"

	"github.com/loopgen/loopgen/runtime/loop"
)

// keptReply is the largest reply whose memory a stage holds on to between
// messages. A larger one costs an allocation, and is not kept by an idle
// connection.
const keptReply = 8 << 10

// Unmarshaler is a pointer to a message that can be read from a frame.
type Unmarshaler[T any] interface {
	*T
	encoding.BinaryUnmarshaler
}

// Binary is codec: binary, a stage that reads frames as In and writes Out as
// frames. The generator infers the types from the next handler.
//
// In is a value, not a pointer. The generator refuses an AppendBinary that only an
// embedded part of Out has. The stage does not allocate to read, nor to write with
// AppendBinary while its buffer stays within 8 KiB.
type Binary[In any, P Unmarshaler[In], Out encoding.BinaryMarshaler] struct {
	BinaryDecoder[In, P]
	BinaryEncoder[Out]
}

// BinaryDecoder is codec: binary_decoder, the half of [Binary] that reads.
type BinaryDecoder[In any, P Unmarshaler[In]] struct {
	msg In // a local would be moved to the heap
}

// OnMessage unmarshals frame into a zero In, and returns a copy of that, so no
// field may point at another. If UnmarshalBinary keeps a part of frame, the
// message is borrowed as frame is. A failure is a [loop.DecodeError].
func (s *BinaryDecoder[In, P]) OnMessage(_ loop.Conn[[]byte], frame []byte) (In, error) {
	var zero In
	s.msg = zero // a panic may have left a part of the last datagram
	err := P(&s.msg).UnmarshalBinary(frame)
	msg := s.msg
	s.msg = zero // or an idle connection would keep the whole buffer that frame is in
	if err != nil {
		return zero, &loop.DecodeError{Err: err}
	}
	return msg, nil
}

// BinaryEncoder is codec: binary_encoder, the half of [Binary] that writes.
type BinaryEncoder[Out encoding.BinaryMarshaler] struct {
	reply   Out // as in BinaryDecoder
	scratch []byte
}

// OnWrite marshals msg, with AppendBinary if it has that. The frame is valid
// until the next call.
func (s *BinaryEncoder[Out]) OnWrite(msg Out) ([]byte, error) {
	var zero Out
	appender, ok := any(&s.reply).(encoding.BinaryAppender)
	if !ok {
		if _, ok := any(zero).(encoding.BinaryAppender); !ok {
			return msg.MarshalBinary()
		}
		appender = any(msg).(encoding.BinaryAppender) // a pointer, so this is no copy
	}
	s.reply = msg
	frame, err := appender.AppendBinary(s.scratch[:0])
	s.reply = zero
	if err == nil && cap(frame) <= keptReply {
		s.scratch = frame
	}
	return frame, err
}
