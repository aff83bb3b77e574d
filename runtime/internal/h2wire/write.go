package h2wire

import (
	"bytes"
	"encoding/binary"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A ResponseHead is that of a final or an informational response. The names of its fields
// have been checked.
type ResponseHead struct {
	Status      int
	ContentType string // empty for none
	Header      []httpmsg.Field
	Length      int64  // -1 for none; it replaces any in Header
	Date        []byte // nil for none
}

// AppendHead appends h to a stream whose output is open, as are those of the next three.
func (c *Conn[T]) AppendHead(dst []byte, s *Stream[T], h *ResponseHead, end bool) []byte {
	start := len(dst)
	dst = appendStatus(c.beginBlock(dst), h.Status)
	if h.ContentType != "" {
		dst = c.encoder.appendField(dst, "content-type", h.ContentType)
	}
	for _, f := range h.Header {
		dst = c.encoder.appendField(dst, f.Name, f.Value)
	}
	if h.Length >= 0 {
		dst = appendNumber(dst, indexContentLength, h.Length)
	}
	if h.Date != nil {
		dst = append(append(appendInt(dst, notIndexed, 4, indexDate), byte(len(h.Date))), h.Date...)
	}
	return c.endBlock(dst, start, s, end)
}

// AppendEnd ends the response, with trailers if there are any.
func (c *Conn[T]) AppendEnd(dst []byte, s *Stream[T], trailers []httpmsg.Field) []byte {
	if len(trailers) == 0 {
		return c.AppendData(dst, s, nil, true)
	}
	start := len(dst)
	dst = c.beginBlock(dst)
	for _, f := range trailers {
		dst = c.encoder.appendField(dst, f.Name, f.Value)
	}
	return c.endBlock(dst, start, s, true)
}

func (c *Conn[T]) beginBlock(dst []byte) []byte {
	return c.encoder.begin(append(dst, make([]byte, headerSize)...))
}

// endBlock makes frames of the block that follows the room for a header at dst[start].
func (c *Conn[T]) endBlock(dst []byte, start int, s *Stream[T], end bool) []byte {
	f := c.noteFrame(s, end)
	block := dst[start+headerSize:]
	if len(block) <= MaxFrame {
		appendHeader(dst[:start], len(block), typeHeaders, f|flagEndHeaders, s.id)
		return dst
	}
	dst, block = dst[:start], bytes.Clone(block)
	for kind := typeHeaders; len(block) > 0; kind, f = typeContinuation, 0 {
		n := min(len(block), MaxFrame)
		if n == len(block) {
			f |= flagEndHeaders
		}
		dst, block = append(appendHeader(dst, n, kind, f, s.id), block[:n]...), block[n:]
	}
	return dst
}

// noteFrame returns the flags of a frame of a response.
func (c *Conn[T]) noteFrame(s *Stream[T], end bool) flags {
	c.allowance.served++
	if !end {
		return 0
	}
	s.outputEnded = true
	c.forgetIfClosed(s)
	return flagEndStream
}

// AppendData appends one frame. Its data must fit [MaxFrame] and both windows.
func (c *Conn[T]) AppendData(dst []byte, s *Stream[T], data []byte, end bool) []byte {
	c.sendWindow -= int64(len(data))
	s.sendDelta -= int64(len(data))
	return append(appendHeader(dst, len(data), typeData, c.noteFrame(s, end), s.id), data...)
}

// Window returns how much data the client will take on the connection.
func (c *Conn[T]) Window() int { return int(c.sendWindow) }

// StreamWindow returns the same for a stream. A setting can make it negative.
func (c *Conn[T]) StreamWindow(s *Stream[T]) int { return int(c.initialWindow + s.sendDelta) }

// Granted returns how much the stream's client may yet send.
func (s *Stream[T]) Granted() int { return int(s.receiveWindow) }

// Grant returns how much more a stream's client is to be allowed, so that it may send as much as
// room. That is 0 while it would not be worth a frame.
func (s *Stream[T]) Grant(room int) int {
	if more := room - int(s.receiveWindow); more > 0 && more >= room/4 && !s.inputEnded && !s.wasReset {
		return more
	}
	return 0
}

// AppendGrant lets the client send what [Stream.Grant] has returned.
func (c *Conn[T]) AppendGrant(dst []byte, s *Stream[T], more int) []byte {
	s.receiveWindow += int32(more)
	return appendWord(dst, typeWindowUpdate, s.id, uint32(more))
}

// AppendReset closes a stream that is open.
func (c *Conn[T]) AppendReset(dst []byte, s *Stream[T], code Code) []byte {
	s.wasReset = true
	c.forgetIfClosed(s)
	c.rememberReset(s.id)
	return appendWord(dst, typeReset, s.id, uint32(code))
}

const warningPing = "draining"

// AppendWarning asks the client to open no more streams. Those that are on their way are
// served, and have all arrived by the [Pong].
func (c *Conn[T]) AppendWarning(dst []byte) []byte {
	dst = appendGoAway(dst, c.finalID, NoError, "")
	return append(appendHeader(dst, len(warningPing), typePing, 0, 0), warningPing...)
}

// AppendGoAway says that no later stream is served, so that the client can send those elsewhere.
func (c *Conn[T]) AppendGoAway(dst []byte, code Code, reason string) []byte {
	c.finalID = min(c.finalID, c.lastID)
	return appendGoAway(dst, c.finalID, code, reason)
}

func appendGoAway(dst []byte, id uint32, code Code, reason string) []byte {
	dst = appendHeader(dst, 8+len(reason), typeGoAway, 0, 0)
	return append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, id), uint32(code)), reason...)
}
