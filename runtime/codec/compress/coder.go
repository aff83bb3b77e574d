package compress

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	// slice is how much a connection compresses before it lets the others have a turn.
	slice = 64 << 10
	// pieceCost is the work of a piece of any size, in bytes of a slice.
	pieceCost = 1 << 10
)

var errMismatch = errors.New("compress: the body does not have the length that Content-Length gives")

// A coder is the exchange.Coder of one connection, and its conn.Backlog.
type coder struct {
	x *exchange.Exchange

	// Of the request in hand.
	settings   *Compress
	accepted   bool
	hasWeakTag bool    // in If-None-Match
	stream     *stream // nil unless the response is compressed in pieces

	// Between Code and Coded.
	lent    *deflater
	header  []httpmsg.Field
	lagging bool

	turn  time.Duration // in which spent was
	spent int
	timer *conn.Timer
	due   bool // the timer is set
}

// A stream is a response that is compressed in pieces.
type stream struct {
	member
	promised int64        // what is left of the handler's Content-Length; negative for none
	queue    bytes.Buffer // what the handler has written, and is yet to be compressed
	largest  int          // of the writes in the queue
	counted  int          // against the server's budget
	ended    bool         // by the handler
	trailers []httpmsg.Field
}

func (c *coder) Code(r *httpmsg.Response) error {
	s := c.stream
	switch {
	case s != nil && s.ended:
		return loop.ErrAnswered
	case r.Part < httpmsg.More && c.x.Driver.Progress() == exchange.Waiting:
		return c.begin(r)
	case r.Part < httpmsg.More || s == nil: // a second head is the codec's to refuse
		return nil
	}
	last := r.Part != httpmsg.More
	if size := int64(len(r.Body)); s.promised >= 0 && (size > s.promised || last && size < s.promised) {
		return errMismatch
	}
	var trailers []httpmsg.Field
	if last {
		trailers = r.Header
	}
	if _, err := httpmsg.Inspect(trailers); err != nil {
		return err
	}
	if err := c.makeRoom(s, len(r.Body)); err != nil { // it is too late for a 503
		c.x.Conn.Report("aborting a response that has no room", err)
		c.x.Conn.Abort(err)
		return err
	}
	r.Body = c.take(r.Body, last)
	if c.lagging {
		s.trailers, r.Part = slices.Clone(trailers), httpmsg.More
	}
	return nil
}

func (c *coder) Coded() (lagging bool) {
	c.lent.release()
	clear(c.header)
	lagging, c.lent, c.lagging = c.lagging, nil, false
	return lagging
}

func (c *coder) Coding() bool { return c.stream != nil }

func (c *coder) End() {
	if s := c.stream; s != nil {
		c.stream = nil
		kept.Resize(c.x.Scope(), s.counted, 0)
	}
}

// codeWhole reports whether the body has become shorter.
func (c *coder) codeWhole(r *httpmsg.Response) bool {
	var m member
	c.lent = borrow(c.settings.level())
	coded := m.encode(c.lent, r.Body, true)
	c.spend(len(r.Body))
	if len(coded) >= len(r.Body) {
		return false
	}
	r.Body = coded
	return true
}

func (c *coder) beginStream(r *httpmsg.Response, length int64) error {
	s := &stream{promised: length}
	if err := c.makeRoom(s, len(r.Body)); err != nil {
		return err
	}
	c.stream = s
	r.Body, r.Part = c.take(r.Body, r.Part == httpmsg.Whole), httpmsg.First
	return nil
}

// makeRoom holds the queue to the limits of the output that it stands for.
func (c *coder) makeRoom(s *stream, size int) error {
	scope := c.x.Scope()
	switch s.largest = max(s.largest, size); {
	case s.queue.Len()+size-s.largest > scope.Transport().Site.MaxWriteBuffer:
		return loop.ErrWriteOverflow
	case !scope.Affords(size):
		return loop.ErrOverBudget
	}
	return nil
}

// take returns a piece with as much of data as this turn allows, and queues the rest.
func (c *coder) take(data []byte, last bool) (piece []byte) {
	s, now := c.stream, len(data)
	s.promised, s.ended = s.promised-int64(len(data)), last
	if s.queue.Len() > 0 || c.exhausted() {
		now = 0
	}
	now = min(now, slice)
	s.queue.Write(data[now:])
	c.lagging = last && s.queue.Len() > 0
	c.lent = borrow(c.settings.level())
	piece = s.encode(c.lent, data[:now], last && !c.lagging)
	c.spend(now)
	if s.queue.Len() > 0 {
		c.recount()
		c.x.Scope().SetBacklog(c)
	}
	return piece
}

func (c *coder) recount() {
	s := c.stream
	if s.queue.Len() == 0 {
		s.queue, s.largest = bytes.Buffer{}, 0
	}
	kept.Resize(c.x.Scope(), s.counted, s.queue.Cap())
	s.counted = s.queue.Cap()
}

func (c *coder) exhausted() bool {
	if now := c.x.Scope().Transport().Loop.Now; now != c.turn {
		c.turn, c.spent = now, 0
	}
	return c.spent >= slice
}

// spend makes the connection unwritable once it has had its slice. The output alone would not
// stop a handler in time, since it may be a thousandth of the input.
func (c *coder) spend(size int) {
	if c.exhausted() {
		return
	}
	c.spent += max(size, pieceCost)
	if c.exhausted() {
		c.x.Scope().SetBacklog(c)
	}
}

func (c *coder) Resume() {
	switch {
	case c.due:
	case c.timer == nil:
		c.timer = c.x.Scope().After(0, conn.Tag{}, c.goOn)
	default:
		c.timer.Reset(0)
	}
	c.due = true
}

// goOn compresses the next slice of the queue, in a turn of its own.
func (c *coder) goOn() error {
	c.due, c.spent = false, 0
	s, scope := c.stream, c.x.Scope()
	if s == nil || s.queue.Len() <= slice {
		scope.SetBacklog(nil)
	}
	scope.Wake()
	c.send(slice, c.settings.level())
	return nil
}

// Flush stores the rest as it is, which takes no longer than a copy.
func (c *coder) Flush() {
	if c.stream != nil {
		c.send(c.stream.queue.Len(), flate.NoCompression)
	}
}

func (c *coder) send(size, level int) {
	s := c.stream
	if s == nil || s.queue.Len() == 0 {
		return
	}
	d, data := borrow(level), s.queue.Next(size)
	defer d.release()
	part := httpmsg.Response{Part: httpmsg.More}
	if s.ended && s.queue.Len() == 0 {
		part.Part, part.Header = httpmsg.Last, s.trailers
	}
	part.Body = s.encode(d, data, part.Part == httpmsg.Last)
	c.recount()
	if err := c.x.Driver.Continue(part); err != nil {
		c.x.Conn.Abort(err)
	}
}
