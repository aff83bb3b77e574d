// Package json is codec: json, a stage that reads each frame as one JSON value
// and writes each reply as one, with encoding/json. It is a package of its own so
// that other servers do not link that.
package json

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/loopgen/loopgen/runtime/codec/internal/jsontext"
	"github.com/loopgen/loopgen/runtime/loop"
)

var errNull = errors.New("json: the message is null")

// Stage is codec: json. The generator infers In and Out from the next handler.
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
	var msg, zero In
	value, err := jsontext.Trim(frame)
	if err != nil {
		return zero, &loop.DecodeError{Err: fmt.Errorf("json: %w", err)}
	}
	if len(value) == 0 {
		return zero, loop.Drop
	}
	if err := s.unmarshal(value, &msg); err != nil {
		return zero, &loop.DecodeError{Err: err}
	}
	return msg, nil
}

func (s *Decoder[In]) unmarshal(frame []byte, msg *In) error {
	switch {
	case string(frame) == "null" && reflect.TypeFor[In]().Kind() == reflect.Pointer:
		return errNull
	case s.DisallowUnknownFields && json.Valid(frame): // a json.Decoder would ignore what follows the value
		d := json.NewDecoder(bytes.NewReader(frame))
		d.DisallowUnknownFields()
		return d.Decode(msg)
	}
	return json.Unmarshal(bytes.Clone(frame), msg) // an UnmarshalJSON may keep what it is given
}

// Encoder is codec: json_encoder, the half of [Stage] that writes.
type Encoder[Out any] struct{}

// OnWrite marshals msg, on one line.
func (Encoder[Out]) OnWrite(msg Out) ([]byte, error) {
	return json.Marshal(&msg) // by address, to reach a MarshalJSON with a pointer receiver
}
