package http1

import (
	"bytes"
	"cmp"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/meter"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	defaultMaxHeader = 64 << 10
	defaultMaxBody   = 16 << 20

	// maxEager is the largest body that is waited for before the stages run.
	maxEager = 64 << 10
	// maxSkipped is the most of an unwanted body that is read to keep a connection.
	maxSkipped = 256 << 10
	// maxOmitted is the most that may be streamed to a response that has no body.
	maxOmitted = 1 << 20
)

// Codec is codec: http1.
type Codec struct {
	// MaxHeader is the longest request line and header together, and also the
	// longest trailers; 0 for 64 KiB.
	MaxHeader int `loopgen:"buffered,min=64,max=16777216"`
	// MaxBody is the longest body that a route is given in one piece; 0 for 16
	// MiB. A net/http route streams its body, so this does not apply to it.
	MaxBody int `loopgen:"min=1,max=2147483647"`
	// HeaderTimeout is how long a header may take from its first byte, and how
	// long a new connection may be silent; 0 for 10 seconds.
	HeaderTimeout time.Duration `loopgen:"min=1ms"`
	// BodyTimeout is how long each 16 KiB of a body may take; 0 for 30 seconds.
	BodyTimeout time.Duration `loopgen:"min=1ms"`
	// IdleTimeout is how long the peer may send no next request, or leave a
	// streamed response unwritable; 0 for 2 minutes.
	IdleTimeout time.Duration `loopgen:"min=1ms"`
	// AccessLog logs each request when its response ends.
	AccessLog bool

	conn    loop.Conn[[]byte]
	answers loop.Conn[Response] // zero unless a stage has to see them
	router  *Router
	meter   *meter.Answers // of the last response; nil without admin
	entry   *entry         // nil without an access log
	scratch []byte

	phase    phase
	framing  framing
	paused   bool
	pulling  bool // the stream wants more of the body
	eof      bool
	stopping bool
	closing  bool   // the next response to end is the last
	serial   uint32 // counts the requests
	behind   int32  // input after the last that was decoded
	arrived  int32  // input that is still to be served at a stop; 0 before that
	lines    lineScanner
	head     head
	body     *pendingBody // that the input is in
	stream   Stream
	owed     int64 // of a response that is framed by its length; what a bodiless one may yet omit
	cause    error // of the close that follows the response

	timer    loop.Timer
	since    time.Time // when the present wait began
	received int64     // of the body, since the clock was restarted
}

// A phase is what a connection is waiting for.
type phase uint8

const (
	fresh     phase = iota // its first request
	idle                   // its next
	inHead                 // the rest of a head
	inBody                 // the rest of a body that comes with its head
	answering              // the handlers; a pending body is read meanwhile
	skipping               // the end of a body that nobody wants
	leaving                // the peer to stop sending, so that no reset destroys the response
	switched               // nothing: another protocol has the connection
)

// Decode returns the first request of in, or else takes a part of a pending body.
func (c *Codec) Decode(in []byte, atEOF bool) (r Request, n int, err error) {
	if c.phase >= answering {
		n, err = c.decodeRest(in, atEOF)
		c.behind = int32(len(in) - n)
		return r, n, err
	}
	h := &c.head
	if c.phase != inBody {
		if whole, err := c.decodeHead(in); !whole || err != nil {
			return r, 0, c.incomplete(err, atEOF)
		}
		if h.method == "" { // old clients send a CRLF after a body
			c.behind = int32(len(in)) - h.size
			return r, int(h.size), loop.Drop
		}
	}
	n = int(h.size)
	switch {
	case h.length == 0:
	case h.length < 0 || h.length > int64(min(maxEager, c.maxBody())) || h.is(wantsContinue):
		c.body = newPendingBody(h)
	case len(in)-n < int(h.length):
		c.await(inBody)
		c.noteProgress(int64(len(in) - n))
		return r, 0, c.incomplete(nil, atEOF)
	default:
		n += int(h.length)
	}
	c.serial++
	c.behind = int32(len(in) - n)
	r, c.phase, h.codec, h.serial = Request{in[:n:n], h}, answering, c, c.serial
	if c.router != nil {
		c.route(r)
	}
	if c.entry != nil {
		c.entry.begin(r)
	}
	if c.body != nil { // the request outlasts this input
		r = Request{bytes.Clone(r.raw), new(*h)}
		r.h.body = c.body
	}
	return r, n, nil
}

// incomplete returns why a message that is not whole never will be, or nil.
func (c *Codec) incomplete(err error, atEOF bool) error {
	switch {
	case err != nil:
		return c.reject(err).Err
	case atEOF:
		return c.reject(errTruncated).Err
	}
	return nil
}

// reject gives up on the input. A last response is then due, which any handler's
// OnError can write.
func (c *Codec) reject(err error) *loop.DecodeError {
	cause := &loop.DecodeError{Err: err}
	c.phase, c.closing, c.cause = max(c.phase, answering), true, cause
	return cause
}

func (c *Codec) maxHeader() int { return cmp.Or(c.MaxHeader, defaultMaxHeader) }
func (c *Codec) maxBody() int   { return cmp.Or(c.MaxBody, defaultMaxBody) }

func (c *Codec) decodeHead(in []byte) (whole bool, err error) {
	if c.phase != inHead {
		c.head, c.lines = head{}, lineScanner{}
	}
	limit := c.maxHeader()
	switch whole, err = c.head.parse(&c.lines, in[:min(len(in), limit)]); {
	case whole || err != nil:
	case string(in) == "\r": // of an empty line, which earns no time
	case len(in) < limit:
		c.await(inHead)
	case c.head.method == "":
		err = errLongTarget
	default:
		err = errLargeHeader
	}
	return whole, err
}

// decodeRest takes the input that is not a new request.
func (c *Codec) decodeRest(in []byte, atEOF bool) (n int, err error) {
	switch {
	case c.phase == leaving:
		return len(in), loop.Drop
	case c.phase == switched:
		return 0, errSwitched
	case c.phase == answering && !c.pulling:
		c.paused = true
		c.conn.Pause()
		return 0, nil
	}
	data, n, err := c.body.read(in, c.maxHeader())
	if n == 0 {
		return 0, c.incomplete(err, atEOF)
	}
	c.noteProgress(c.received + int64(len(data)))
	last := c.body.part == bodyEnded
	if last {
		c.body = nil
	}
	if c.phase == skipping {
		if last {
			c.phase = idle
			c.restartClock()
		}
	} else if len(data) > 0 || last {
		more, err := c.stream.Body(data, last)
		if c.pulling = more && !last && c.stream != nil; err != nil {
			return 0, c.reject(err).Err
		}
	}
	return n, loop.Drop
}

func (c *Codec) resume() {
	if c.paused {
		c.paused = false
		c.conn.Resume()
	}
}

// abandonsBody reports whether the unread body rules out another request, given
// that the response has begun and perhaps ended. A client that was never told to
// continue may send its body or may not.
func (c *Codec) abandonsBody(ended bool) bool {
	return c.body.uninvited || ended && (c.body.chunked || c.body.left > maxSkipped)
}

// finish follows the last byte of a response.
func (c *Codec) finish() {
	c.phase, c.framing = idle, notBegun
	if c.entry == nil && c.stream == nil && c.body == nil && !c.paused && !c.eof && !c.closing && !c.stopping {
		return
	}
	if c.stopping {
		c.closing = c.closing || c.body != nil || c.waiting() == 0
		c.restartClock()
	}
	c.logAccess(nil)
	c.endStream(nil)
	c.resume()
	switch {
	case c.eof || c.closing && c.body == nil:
		c.conn.Close(c.cause)
	case c.body == nil:
	case c.closing || c.abandonsBody(true):
		c.leave()
	default:
		c.await(skipping)
	}
}

// leave ends a connection whose peer may still be sending a body.
func (c *Codec) leave() {
	c.await(leaving)
	_ = c.conn.CloseWrite() // which fails only if it is closed altogether
}

// OnOpen starts the wait for the first request.
func (c *Codec) OnOpen(conn loop.Conn[[]byte]) error {
	c.conn, c.since, c.meter = conn, conn.Now(), loop.MeterOf(conn)
	loop.ShedLoad(conn) // with a 503
	if c.AccessLog {
		c.entry = new(entry)
	}
	c.timer = conn.After(min(c.patience(), c.idleTimeout()), c.checkDeadline)
	return nil
}

// OnWritable lets a streamed response go on.
func (c *Codec) OnWritable(loop.Conn[[]byte]) error {
	if c.phase != leaving {
		c.restartClock()
	}
	if c.stream != nil {
		c.stream.Writable()
	}
	return nil
}

// OnEOF closes, once the request in hand has its response.
func (c *Codec) OnEOF(conn loop.Conn[[]byte]) error {
	switch c.eof = true; {
	case c.phase != answering:
		conn.Close(c.cause)
	case c.body != nil:
		return c.reject(errTruncated)
	default:
		if c.restartClock(); c.stream != nil {
			c.stream.EOF()
		}
	}
	return nil
}

// OnShutdown closes once the requests that have arrived are answered.
func (c *Codec) OnShutdown(loop.Conn[[]byte]) error {
	c.stopping = true
	if c.dispensable() {
		c.restartClock()
	} else if c.phase == skipping {
		c.leave()
	}
	return nil
}

// OnClose ends a request that is under way.
func (c *Codec) OnClose(_ loop.Conn[[]byte], cause error) {
	cause = cmp.Or(cause, loop.ErrClosed)
	c.logAccess(cause)
	c.endStream(cause)
}
