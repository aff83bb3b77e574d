package websocket

import (
	"bytes"

	"github.com/loopgen/loopgen/runtime/loop"
)

// A Message is text, which is always UTF-8, or else binary. One that a handler is
// given is borrowed.
type Message struct {
	Data   []byte
	Binary bool
}

// Text returns a text message. Write refuses it unless it is UTF-8.
func Text(text string) Message { return Message{Data: []byte(text)} }

// Binary returns a binary message, which shares data.
func Binary(data []byte) Message { return Message{Data: data, Binary: true} }

// String returns the data.
func (m Message) String() string { return string(m.Data) }

// Clone returns a message that owns its memory.
func (m Message) Clone() Message { return Message{bytes.Clone(m.Data), m.Binary} }

var (
	errNotText   = &CloseError{Code: UnsupportedData, Reason: "messages must be text"}
	errNotBinary = &CloseError{Code: UnsupportedData, Reason: "messages must be binary"}
)

// TextStage is codec: websocket_text, after which handlers take and write []byte.
type TextStage struct{}

// OnMessage closes with [UnsupportedData] unless m is text.
func (TextStage) OnMessage(_ loop.Conn[Message], m Message) ([]byte, error) {
	if m.Binary {
		return nil, errNotText
	}
	return m.Data, nil
}

// OnWrite makes a text message.
func (TextStage) OnWrite(data []byte) (Message, error) { return Message{Data: data}, nil }

// BinaryStage is codec: websocket_binary, after which handlers take and write []byte.
type BinaryStage struct{}

// OnMessage closes with [UnsupportedData] unless m is binary.
func (BinaryStage) OnMessage(_ loop.Conn[Message], m Message) ([]byte, error) {
	if !m.Binary {
		return nil, errNotBinary
	}
	return m.Data, nil
}

// OnWrite makes a binary message.
func (BinaryStage) OnWrite(data []byte) (Message, error) { return Binary(data), nil }
