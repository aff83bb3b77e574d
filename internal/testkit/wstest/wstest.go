// Package wstest writes WebSocket frames for tests, and shares no code with the codec.
package wstest

import (
	"encoding/binary"
	"strings"
)

// The parts of a frame's first byte.
const (
	Final = 0x80

	Continuation = 0x0
	Text         = 0x1
	Binary       = 0x2
	Close        = 0x8
	Ping         = 0x9
	Pong         = 0xa
)

// Accepted is the answer to a [Handshake], up to any further fields and the empty line.
// Its key and its hash are the example in RFC 6455.
const Accepted = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
	"Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n"

// Handshake returns a request to upgrade, with more lines of header.
func Handshake(path string, fields ...string) string {
	return strings.Join(append([]string{
		"GET " + path + " HTTP/1.1", "Host: example.com", "Upgrade: websocket", "Connection: Upgrade",
		"Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==",
	}, fields...), "\r\n") + "\r\n\r\n"
}

// Key masks every frame of a client.
const Key = "\x37\xfa\x21\x3d"

// Header returns the header of a client's frame.
func Header(first byte, length uint64) string {
	b := header(first, length)
	b[1] |= 0x80
	return string(b) + Key
}

// Client returns a frame as a client sends it.
func Client(first byte, payload string) string {
	b := []byte(payload)
	for i := range b {
		b[i] ^= Key[i%4]
	}
	return Header(first, uint64(len(b))) + string(b)
}

// Server returns a final frame as a server sends it.
func Server(opcode byte, payload string) string {
	return string(header(Final|opcode, uint64(len(payload)))) + payload
}

// Status returns the payload of a Close frame.
func Status(code uint16, reason string) string {
	return string(binary.BigEndian.AppendUint16(nil, code)) + reason
}

func header(first byte, length uint64) []byte {
	switch {
	case length < 126:
		return []byte{first, byte(length)}
	case length < 1<<16:
		return binary.BigEndian.AppendUint16([]byte{first, 126}, uint16(length))
	}
	return binary.BigEndian.AppendUint64([]byte{first, 127}, length)
}
