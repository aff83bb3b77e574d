package json

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/loopgen/loopgen/runtime/gen/jsongen"
	"github.com/loopgen/loopgen/runtime/loop"
)

var errNull = errors.New("json: the message is null")

// An Error says where and why a frame could not be read. It is found, with
// errors.As, in a [loop.DecodeError].
type Error = jsongen.Error

// Stage is codec: json. The generator infers In and Out from the next handler.
//
// A byte order mark is skipped. A []byte is written as base64, so use json_decoder or a
// json.RawMessage to write text of your own.
type Stage[In, Out any] struct {
	Decoder[In]
	Encoder[Out]
}

// Decoder is codec: json_decoder, the half of [Stage] that reads.
type Decoder[In any] struct {
	// DisallowUnknownFields refuses an object with a key that its struct lacks.
	DisallowUnknownFields bool
}

// OnMessage unmarshals frame into a new In, which shares no memory with frame and
// is never a nil pointer. A blank frame is skipped. A failure, which includes text
// that is not UTF-8, is a [loop.DecodeError].
func (s *Decoder[In]) OnMessage(_ loop.Conn[[]byte], frame []byte) (In, error) {
	return s.ReadWith(frame, func(r jsongen.Reader) (msg In, _ error) {
		jsongen.Other(&r, &msg)
		return msg, r.End()
	})
}

// ReadWith is OnMessage for generated code, which supplies read.
func (s *Decoder[In]) ReadWith(frame []byte, read func(jsongen.Reader) (In, error)) (In, error) {
	var zero In
	r := jsongen.NewReader(frame)
	r.Strict = s.DisallowUnknownFields
	if r.Blank() {
		return zero, loop.Drop
	}
	if r.OnlyNull() && reflect.TypeFor[In]().Kind() == reflect.Pointer {
		return zero, &loop.DecodeError{Err: errNull}
	}
	msg, err := read(r)
	if err != nil {
		return zero, &loop.DecodeError{Err: fmt.Errorf("json: %w", err)}
	}
	return msg, nil
}

// Encoder is codec: json_encoder, the half of [Stage] that writes.
type Encoder[Out any] struct{}

// OnWrite marshals msg, on one line.
func (Encoder[Out]) OnWrite(msg Out) ([]byte, error) {
	return json.Marshal(&msg) // by address, to reach a MarshalJSON with a pointer receiver
}
