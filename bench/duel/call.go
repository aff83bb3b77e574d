//go:build linux

package duel

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"

	"golang.org/x/net/http2/hpack"
)

// A Call is an HTTP/2 request and the response that it must get, with status 200.
type Call struct {
	Path string
	// GRPC makes it a POST with the fields of grpc-go's client, whose trailers must
	// have grpc-status 0. Otherwise it is a GET, with those of net/http's client.
	GRPC bool
	// Requests and Replies are the messages of one turn; see [Message]. Each
	// request has DATA frames of its own. The longer list is what a Sample counts.
	Requests, Replies []string
	// Turns, if over 1, keeps the stream open for so many. Each waits for the last.
	Turns int
	// SameTimeout gives every gRPC call the same grpc-timeout, which HPACK then
	// sends as one byte. Otherwise each has a new value, as when a client passes on
	// what is left of a deadline, and those keep pushing the other fields out of the table.
	SameTimeout bool
}

// Message puts gRPC's prefix before an encoded message.
func Message(encoded []byte) string {
	return string(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(encoded)))) + string(encoded)
}

// A script is a Call with all that can be worked out beforehand.
type script struct {
	Call
	secured bool
	reply   string              // of one turn
	heads   map[uint32][][]byte // by the size of the server's HPACK table
}

func newScript(call Call, secured bool) *script {
	call.Turns = max(call.Turns, 1)
	return &script{Call: call, secured: secured, reply: strings.Join(call.Replies, ""), heads: map[uint32][][]byte{}}
}

// headsFor returns the header blocks of successive requests. A connection may start
// them again at any time: they refer only to entries that they have added themselves,
// which are the newest in the server's table.
func (s *script) headsFor(tableSize uint32) [][]byte {
	if heads, ok := s.heads[tableSize]; ok {
		return heads
	}
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	encoder.SetMaxDynamicTableSizeLimit(tableSize)
	heads := make([][]byte, 1024)
	for i := range heads {
		block.Reset()
		for _, f := range s.fields(i) {
			_ = encoder.WriteField(hpack.HeaderField{Name: f[0], Value: f[1]}) // a Buffer takes everything
		}
		heads[i] = bytes.Clone(block.Bytes())
	}
	s.heads[tableSize] = heads
	return heads
}

// fields returns those of the nth request.
func (s *script) fields(n int) [][2]string {
	const authority = "localhost:8080"
	scheme := "http"
	if s.secured {
		scheme = "https"
	}
	if !s.GRPC {
		return [][2]string{
			{":authority", authority}, {":method", "GET"}, {":path", s.Path}, {":scheme", scheme},
			{"accept-encoding", "gzip"}, {"user-agent", "Go-http-client/2.0"},
		}
	}
	microseconds := 59_999_999
	if !s.SameTimeout {
		microseconds -= 37 * n
	}
	return [][2]string{
		{":method", "POST"}, {":scheme", scheme}, {":path", s.Path}, {":authority", authority},
		{"content-type", "application/grpc"}, {"user-agent", "grpc-go/1.86.0"}, {"te", "trailers"},
		{"grpc-timeout", strconv.Itoa(microseconds) + "u"},
	}
}
