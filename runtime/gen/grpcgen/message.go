package grpcgen

import (
	"encoding/binary"
	"io"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// prefixSize is that of the flag and the length before each message.
const prefixSize = 5

var (
	errTruncated = status.Error(codes.Internal, io.ErrUnexpectedEOF.Error())
	errNoRequest = status.Error(codes.Internal, "cardinality violation: received no request message from non-client-streaming RPC")
	errRequests  = status.Error(codes.Internal, "cardinality violation: received multiple request messages for non-client-streaming RPC")
)

// A message is one as it was sent.
type message struct {
	flag    byte // 1 if it is compressed
	payload []byte
}

// announced returns the length of the payload that data begins with, or -1 if that has yet to arrive.
func announced(data []byte) int64 {
	if len(data) < prefixSize {
		return -1
	}
	return int64(binary.BigEndian.Uint32(data[1:]))
}

// cutMessage takes the first message from data, to which no more will be added.
func cutMessage(data []byte, limit int) (m message, rest []byte, err error) {
	switch size := announced(data); {
	case len(data) == 0:
		return m, nil, io.EOF
	case size > int64(limit):
		return m, nil, status.Errorf(codes.ResourceExhausted, "grpc: received message larger than max (%d vs. %d)", size, limit)
	case size < 0 || size > int64(len(data)-prefixSize):
		return m, nil, errTruncated
	default:
		return message{data[0], data[prefixSize : prefixSize+size]}, data[prefixSize+size:], nil
	}
}

// newMessage returns a buffer that has a blank prefix, and room for a payload.
func newMessage(size int) *buffer {
	b := newBuffer(prefixSize + size)
	b.data = append(b.data, make([]byte, prefixSize)...)
	return b
}

func (b *buffer) fillPrefix(flag byte) {
	b.data[0] = flag
	binary.BigEndian.PutUint32(b.data[1:], uint32(len(b.data)-prefixSize))
}
