// Package h2wire is the wire format of HTTP/2 for a server, to RFC 9113: frames, the states
// of streams, flow control, field compression, and the limits on a client. Bytes and the
// time go in and events come out; responses go in and bytes come out.
//
// It does no I/O, reads no clock and keeps no body. Whatever it appends must be sent, and
// in the order in which it was appended. What to send next, and when to give up, are up
// to package h2conn. It never pushes, and ignores priorities.
//
// Requests are decoded by x/net's hpack. Responses have a smaller encoder, which
// indexes the first few values of each name and never evicts one.
package h2wire

import (
	"encoding/binary"
	"slices"

	"golang.org/x/net/http2/hpack"
)

// Preface is what a client sends first.
const Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

const (
	// StreamWindow is how much of a body a client may send unasked.
	StreamWindow = 128 << 10
	// connWindow is given back as data arrives, so that a stream which is not read holds up
	// no other. The windows of the streams are what bounds memory.
	connWindow = 16 << 20

	defaultWindow = 1<<16 - 1
	maxWindow     = 1<<31 - 1
	maxStreamID   = 1<<31 - 1
	tableSize     = 4096
	// remembered is how many of the streams that it has reset a connection remembers, to
	// ignore the frames that were on their way.
	remembered = 512
)

// Limits are those that a spec can set.
type Limits struct {
	MaxStreams int
	MaxHeader  int // a list of fields, with 32 bytes more for each
}

// A Conn is the state of the format on one connection. T is what its user knows a stream by.
type Conn[T any] struct {
	limits  Limits
	streams []*Stream[T] // those that are open, by id
	lastID  uint32       // the highest that the client has used
	finalID uint32       // the highest that is served
	reset   []uint32     // a ring; see remembered
	resets  uint32

	phase     phase
	data      dataFrame
	block     blockScan
	decoder   *hpack.Decoder
	fields    *fieldReader // while a block is decoded
	encoder   encoder
	allowance allowances

	sendWindow    int64
	initialWindow int64 // the client's, for each stream
	received      int   // since the connection's window was last given back
}

type phase uint8

const (
	inPreface phase = iota
	beforeSettings
	established
)

// A Stream is the state of one, from its head until both sides have ended it or one has reset it.
type Stream[T any] struct {
	Owner T

	sendDelta     int64 // its window, less the initial one, so that a setting changes all at once
	expected      int64 // what is left of the Content-Length; -1 without one
	id            uint32
	receiveWindow int32
	inputEnded    bool
	outputEnded   bool
	wasReset      bool
}

// InputEnded reports whether all of the request has arrived.
func (s *Stream[T]) InputEnded() bool { return s.inputEnded }

// OutputEnded reports whether all of the response has been appended.
func (s *Stream[T]) OutputEnded() bool { return s.outputEnded }

// Closed reports whether nothing more can be sent or received.
func (s *Stream[T]) Closed() bool { return s.wasReset || s.inputEnded && s.outputEnded }

// Expected returns how much of the body the client has announced and not sent, or 0.
func (s *Stream[T]) Expected() int64 { return max(s.expected, 0) }

// Start makes c ready, and appends the server's preface. It must not be copied afterwards.
func (c *Conn[T]) Start(dst []byte, limits Limits) []byte {
	*c = Conn[T]{limits: limits, finalID: maxStreamID, sendWindow: defaultWindow, initialWindow: defaultWindow}
	c.encoder.limit = tableSize
	c.decoder = hpack.NewDecoder(tableSize, func(f hpack.HeaderField) { c.emit(f.Name, f.Value) })
	c.decoder.SetMaxStringLength(c.maxBlock())

	settings := [...]struct{ id, value int }{
		{settingMaxStreams, limits.MaxStreams},
		{settingInitialWindow, StreamWindow},
		{settingMaxHeaderList, limits.MaxHeader},
	}
	dst = appendHeader(dst, len(settings)*settingSize, typeSettings, 0, 0)
	for _, s := range settings {
		dst = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(dst, uint16(s.id)), uint32(s.value))
	}
	return appendWord(dst, typeWindowUpdate, 0, connWindow-defaultWindow)
}

// Open follows a [Head] event, before the next Read.
func (c *Conn[T]) Open(s *Stream[T], e *Event[T]) {
	*s = Stream[T]{Owner: s.Owner, id: c.lastID, expected: e.Head.Length, receiveWindow: StreamWindow, inputEnded: e.End}
	c.streams = append(c.streams, s)
}

// Streams returns how many are open.
func (c *Conn[T]) Streams() int { return len(c.streams) }

// Owners yields that of each open stream, which the loop may then close.
func (c *Conn[T]) Owners(yield func(T) bool) {
	for i := len(c.streams) - 1; i >= 0; i-- {
		if !yield(c.streams[i].Owner) {
			return
		}
	}
}

// Shrink lets go of the room for streams that have closed.
func (c *Conn[T]) Shrink() { c.streams = append([]*Stream[T](nil), c.streams...) }

// InHead reports whether the client owes the rest of its preface, or of a block of fields.
func (c *Conn[T]) InHead() bool { return c.phase != established || c.block.begun }

// isIdle reports whether the client has yet to open a stream, or never may.
func (c *Conn[T]) isIdle(id uint32) bool { return id > c.lastID || id%2 == 0 }

func (c *Conn[T]) search(id uint32) (i int, found bool) {
	if last := len(c.streams) - 1; last >= 0 && c.streams[last].id == id {
		return last, true
	}
	if len(c.streams) > 0 && c.streams[0].id == id {
		return 0, true
	}
	return slices.BinarySearchFunc(c.streams, id, func(s *Stream[T], id uint32) int { return int(s.id) - int(id) })
}

// find returns nil unless the stream is open.
func (c *Conn[T]) find(id uint32) *Stream[T] {
	if i, found := c.search(id); found {
		return c.streams[i]
	}
	return nil
}

// forgetIfClosed follows each end and reset of a stream.
func (c *Conn[T]) forgetIfClosed(s *Stream[T]) {
	if !s.Closed() {
		return
	}
	if i, found := c.search(s.id); found {
		c.streams = slices.Delete(c.streams, i, i+1)
	}
}

func (c *Conn[T]) rememberReset(id uint32) {
	if len(c.reset) < remembered {
		c.reset = append(c.reset, id)
	} else {
		c.reset[c.resets%remembered] = id
	}
	c.resets++
}

func (c *Conn[T]) hasReset(id uint32) bool { return id > c.finalID || slices.Contains(c.reset, id) }
