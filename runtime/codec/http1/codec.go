package http1

import (
	"cmp"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpwire"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	// maxSkipped is the most of an unwanted body that is read to keep a connection.
	maxSkipped = 256 << 10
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

	// The small fields come first, to share a word with AccessLog.
	phase    phase
	paused   bool
	pulling  bool // the stream wants more of the body
	eof      bool
	stopping bool
	closing  bool  // the next response to end is the last
	behind   int32 // input after the last that was decoded
	arrived  int32 // input that is still to be served at a stop; 0 before that

	slot
	wire  httpwire.Conn
	body  *pendingBody // that the input is in
	cause error        // of the close that follows the response

	timer    loop.Timer
	since    time.Time // when the present wait began
	received int64     // of the body, since the clock was restarted
}

// slot gives the embedded field a name that is not exported.
type slot = exchange.Slot[Response]

// exchange returns the side of the connection that every version of HTTP shares.
func (c *Codec) exchange() *exchange.Exchange { return &exchange.In(&c.slot).Exchange }

func (c *Codec) conn() loop.Conn[[]byte] { return c.exchange().Conn }

func (c *Codec) maxHeader() int { return cmp.Or(c.MaxHeader, exchange.DefaultMaxHeader) }
func (c *Codec) maxBody() int   { return cmp.Or(c.MaxBody, exchange.DefaultMaxBody) }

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

// OnOpen starts the wait for the first request.
func (c *Codec) OnOpen(conn loop.Conn[[]byte]) error {
	c.exchange().Driver = (*driver)(c)
	c.exchange().Open(conn, c.AccessLog)
	c.since = conn.Now()
	c.timer = conn.After(min(c.patience(), c.idleTimeout()), c.checkDeadline)
	return nil
}

// OnWritable lets a streamed response go on.
func (c *Codec) OnWritable(loop.Conn[[]byte]) error {
	if c.phase != leaving {
		c.restartClock()
	}
	if s := c.exchange().Stream(); s != nil {
		s.Writable()
	}
	return nil
}

// OnEOF closes, once the request in hand has its response.
func (c *Codec) OnEOF(conn loop.Conn[[]byte]) error {
	c.eof = true
	switch {
	case c.phase != answering:
		conn.Close(c.cause)
	case c.body != nil:
		return c.reject(errTruncated)
	default:
		c.restartClock()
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
	c.end(cmp.Or(cause, loop.ErrClosed))
}

// end and endStream also forget that the stream wanted more of the body.
func (c *Codec) end(cause error) {
	c.pulling = false
	c.exchange().End(cause)
}

func (c *Codec) endStream(cause error) {
	c.pulling = false
	c.exchange().EndStream(cause)
}
