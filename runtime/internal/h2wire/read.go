package h2wire

import (
	"encoding/binary"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A Kind is what a frame means for a connection's user.
type Kind uint8

// The kinds of event.
const (
	Nothing   Kind = iota
	Head           // of a request; call [Conn.Open]
	Data           // a part of a body, which may be empty if it is the End
	Trailers       // which are the End
	Reset          // the stream is closed
	Unblocked      // the stream may have a window now; with no stream, the connection
	Resized        // every stream may
	Pong           // the client has read the warning of [Conn.AppendWarning]
)

// An Event is what a Read has found. It holds the memory for that, so it is worth using
// again, and connections can share one.
type Event[T any] struct {
	Kind   Kind
	Stream *Stream[T]
	End    bool // of the request

	// Bytes are the Data, or the text of a Head or of Trailers. They last until the next Read.
	Bytes []byte
	Head  httpmsg.Head
	GRPC  bool // the Head has that content type
	// Refusal is the answer to a Head that is well formed and cannot be served, or nil.
	Refusal *httpmsg.Error

	// Mistake is why the server has reset the stream. If it is nil the client has, with Code.
	Mistake *Error
	Code    Code

	// Reply is to be sent, whatever the Kind.
	Reply []byte

	now    time.Duration
	fields fieldReader
	joined []byte // the fragments of a block
}

// Read takes a frame, a block of fields or a part of a DATA from the front of in, and
// returns its size, which is 0 if more has to come first. An error is an [*Error],
// and ends the connection.
func (c *Conn[T]) Read(in []byte, now time.Duration, e *Event[T]) (n int, err error) {
	e.Kind, e.Stream, e.End, e.Bytes, e.Reply, e.now = Nothing, nil, false, nil, e.Reply[:0], now
	switch {
	case c.data.left > 0:
		n, err = c.continueData(in, e)
	case c.phase == inPreface:
		n, err = c.readPreface(in)
	case len(in) >= headerSize:
		n, err = c.readFrame(in, e)
	}
	if len(e.Reply) > 0 {
		c.allowance.unread++
		if err == nil && c.allowance.unread > maxUnread {
			err = errUnread
		}
	}
	return n, err
}

func (c *Conn[T]) readPreface(in []byte) (int, error) {
	n := min(len(in), len(Preface))
	if string(in[:n]) != Preface[:n] {
		return 0, errPreface
	}
	if n < len(Preface) {
		return 0, nil
	}
	c.phase = beforeSettings
	return n, nil
}

func (c *Conn[T]) readFrame(in []byte, e *Event[T]) (int, error) {
	h := readHeader(in)
	switch {
	case c.phase != established && (h.kind != typeSettings || h.has(flagAck)):
		return 0, errPreface
	case h.length > MaxFrame:
		return 0, errLargeFrame
	case h.kind == typeData:
		return c.beginData(h, in, e)
	case h.kind == typeHeaders:
		return c.readBlock(h, in, e)
	case len(in) < headerSize+h.length:
		return 0, nil
	}
	return headerSize + h.length, c.readControl(h, in[headerSize:headerSize+h.length], e)
}

func (c *Conn[T]) readControl(h header, payload []byte, e *Event[T]) error {
	switch h.kind {
	case typeWindowUpdate:
		return c.readWindowUpdate(h, payload, e)
	case typePing:
		return c.readPing(h, payload, e)
	case typeReset:
		return c.readReset(h, payload, e)
	case typeSettings:
		return c.readSettings(h, payload, e)
	case typePriority:
		return c.readPriority(h, payload, e)
	case typeGoAway: // which only says that the client opens no more streams
		if h.id != 0 {
			return errHasStream
		}
		if h.length < 8 {
			return errFrameSize
		}
	case typePushPromise:
		return errPush
	case typeContinuation:
		return errContinuation
	}
	return c.allowance.charge(costEmpty, e.now)
}

func (c *Conn[T]) readWindowUpdate(h header, payload []byte, e *Event[T]) error {
	if h.length != 4 {
		return errFrameSize
	}
	increment := int64(read31(payload))
	if h.id == 0 {
		c.sendWindow += increment
		if mistake := checkIncrement(increment, c.sendWindow); mistake != nil {
			return mistake
		}
		e.Kind = Unblocked
		return nil
	}
	if c.isIdle(h.id) {
		return errNeedsStream
	}
	s := c.find(h.id)
	if s == nil { // which is free, since Go's client sends one for each 4 KiB that it reads of a body that has ended
		return nil
	}
	s.sendDelta += increment
	if mistake := checkIncrement(increment, c.initialWindow+s.sendDelta); mistake != nil {
		return c.refuse(h.id, s, mistake, e)
	}
	e.Kind, e.Stream = Unblocked, s
	return nil
}

func checkIncrement(increment, window int64) *Error {
	switch {
	case increment == 0:
		return errZeroIncrement
	case window > maxWindow:
		return errLargeWindow
	}
	return nil
}

func (c *Conn[T]) readPing(h header, payload []byte, e *Event[T]) error {
	switch {
	case h.id != 0:
		return errHasStream
	case h.length != len(warningPing):
		return errFrameSize
	case !h.has(flagAck):
		e.Reply = append(appendHeader(e.Reply, h.length, typePing, flagAck, 0), payload...)
	case string(payload) == warningPing:
		e.Kind = Pong
	}
	return c.allowance.charge(costPing, e.now)
}

func (c *Conn[T]) readReset(h header, payload []byte, e *Event[T]) error {
	switch {
	case h.length != 4:
		return errFrameSize
	case c.isIdle(h.id):
		return errNeedsStream
	}
	if s := c.find(h.id); s != nil {
		s.wasReset = true
		c.forgetIfClosed(s)
		c.allowance.refund(costPing) // Go's client sends one with a reset, to learn whether the server is there
		e.Kind, e.Stream, e.Mistake, e.Code = Reset, s, nil, Code(binary.BigEndian.Uint32(payload))
	}
	return c.allowance.charge(costReset, e.now)
}

func (c *Conn[T]) readPriority(h header, payload []byte, e *Event[T]) error {
	switch {
	case h.id == 0:
		return errNeedsStream
	case h.length != 5:
		return errFrameSize
	case read31(payload) != h.id:
		return c.allowance.charge(costEmpty, e.now)
	}
	if s := c.find(h.id); s != nil {
		return c.refuse(h.id, s, errOwnParent, e)
	}
	return errOwnParent // since only an open stream may be reset
}

func (c *Conn[T]) readSettings(h header, payload []byte, e *Event[T]) error {
	switch {
	case h.id != 0:
		return errHasStream
	case h.length%settingSize != 0 || h.has(flagAck) && h.length != 0:
		return errFrameSize
	case h.has(flagAck):
		return c.allowance.charge(costSettings, e.now)
	}
	before := c.initialWindow
	for ; len(payload) > 0; payload = payload[settingSize:] {
		if err := c.apply(binary.BigEndian.Uint16(payload), binary.BigEndian.Uint32(payload[2:])); err != nil {
			return err
		}
	}
	if c.initialWindow > before {
		e.Kind = Resized
		for _, s := range c.streams {
			if c.initialWindow+s.sendDelta > maxWindow {
				return errLargeWindow
			}
		}
	}
	c.phase = established
	e.Reply = appendHeader(e.Reply, 0, typeSettings, flagAck, 0)
	return c.allowance.charge(costSettings, e.now)
}

func (c *Conn[T]) apply(setting uint16, value uint32) error {
	switch setting {
	case settingTableSize:
		c.encoder.resize(int(min(value, tableSize)))
	case settingEnablePush:
		if value > 1 {
			return errSetting
		}
	case settingInitialWindow:
		if value > maxWindow {
			return errLargeWindow
		}
		c.initialWindow = int64(value)
	case settingMaxFrame:
		if value < MaxFrame || value >= 1<<24 {
			return errSetting
		}
	}
	return nil
}

// refuse resets a stream for a mistake of the client's. s is nil unless it is open.
func (c *Conn[T]) refuse(id uint32, s *Stream[T], mistake *Error, e *Event[T]) error {
	e.Reply = appendWord(e.Reply, typeReset, id, uint32(mistake.Code))
	c.rememberReset(id)
	if s != nil {
		s.wasReset = true
		c.forgetIfClosed(s)
		e.Kind, e.Stream, e.Mistake = Reset, s, mistake
	}
	return c.allowance.charge(costReset, e.now)
}
