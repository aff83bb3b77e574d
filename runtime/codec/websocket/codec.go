package websocket

import (
	"cmp"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

var errWriteText = errors.New("websocket: a text message must be UTF-8; write other bytes as a binary one")

// Codec is codec: websocket.
type Codec struct {
	// MaxMessage is the longest message that is read, once it is inflated; 0 for 16 MiB.
	MaxMessage int `loopgen:"min=1,max=2147483647,buffered"`
	// PingInterval is the time from one ping to the next; 0 for no pings.
	PingInterval time.Duration `loopgen:"min=0s"`
	// PongTimeout is how long after a ping the peer may show no sign of life; 0
	// for 30 seconds.
	PongTimeout time.Duration `loopgen:"min=1ms"`
	// CloseTimeout is how long the peer has to answer a Close frame; 0 for 5 seconds.
	CloseTimeout time.Duration `loopgen:"min=1ms"`

	conn   loop.Conn[[]byte]
	frame  frame
	extras *extras

	timer     loop.Timer
	untilPing time.Duration // from when the timer was set
	untilDead time.Duration // likewise; 0 if no pong is due
	unsent    int64         // what would be undelivered had the peer taken none since the ping

	unmasked int32  // bytes of an unfragmented message, which stay in the input
	kind     opcode // of the message under way; opContinuation for none
	state    state
	life     life
	behind   bool // input follows the last frame, and Decode has yet to see it
}

// extras are what an idle connection does not need, kept apart so that it stays small.
type extras struct {
	joined  []byte // the fragments so far
	pong    []byte // a frame that waits for the peer to read
	cause   error  // of the close, in that state
	arrived int64  // input that a shutdown has still to handle, when counting

	compression *compression
}

func (c *Codec) extra() *extras {
	if c.extras == nil {
		c.extras = new(extras)
	}
	return c.extras
}

// NewCodec returns a codec that pings every 30 seconds.
func NewCodec() Codec { return Codec{PingInterval: 30 * time.Second} }

type state uint8

const (
	open     state = iota
	stopping       // a shutdown waits for the messages that have arrived
	counting       // and knows how much they are
	closing        // our Close frame is out, and only the peer's is of interest
)

func (c *Codec) maxMessage() int { return cmp.Or(c.MaxMessage, 16<<20) }

// Decode takes one frame, or as much of one as it can, and unmasks it in place. It
// returns a message when that ends one.
func (c *Codec) Decode(in []byte, _ bool) (m Message, n int, err error) {
	c.life, c.behind = heard, false
	f := &c.frame
	if f.left == 0 {
		n, err = f.parse(in)
		if n == 0 {
			return m, 0, err
		}
		if f.compressed || c.extras != nil {
			if err := c.admitCompressed(); err != nil {
				return m, 0, err
			}
		}
		if f.op >= opClose {
			n, err = c.control(in, n)
			c.behind = n > 0 && n < len(in)
			return m, n, err
		}
		if c.state == stopping || c.state == counting {
			c.countDown(int64(n)+f.left, len(in))
		}
		if err := c.admit(); err != nil {
			return m, 0, err
		}
	}
	payload := in[n:]
	whole := int64(len(payload)) >= f.left
	if whole {
		payload = payload[:f.left:f.left]
	}
	var old int // bytes of the message that an earlier call has seen
	switch {
	case c.state == closing:
		f.left -= int64(len(payload))
		gen.ScopeOf(c.conn).Discard(len(payload), c.extras.cause)
		return m, n + len(payload), loop.Drop
	case f.compressed:
		return c.expand(in, n)
	case f.final && f.op != opContinuation:
		old = int(c.unmasked)
		f.unmask(payload[old:])
		m.Data, c.unmasked = payload, int32(len(payload))
		if !whole {
			payload = nil
		}
	default:
		f.unmask(payload)
		m.Data = c.join(payload)
		old = len(m.Data) - len(payload)
	}
	f.left -= int64(len(payload))
	n += len(payload)

	ends := whole && f.final
	m.Binary = c.kind == opBinary
	switch {
	case !m.Binary && !validText(m.Data, old, ends):
		return Message{}, 0, errUTF8
	case ends:
		c.behind = n < len(in)
		c.forgetMessage()
		return m, n, nil
	case n > 0:
		return Message{}, n, loop.Drop
	}
	return Message{}, 0, nil
}

// admit checks the header of a data frame against the message under way.
func (c *Codec) admit() error {
	switch f := &c.frame; {
	case c.state == closing:
	case f.op == opContinuation && c.kind == opContinuation:
		return errNoMessage
	case f.op != opContinuation && c.kind != opContinuation:
		return errUnfinished
	case !f.compressed && (f.left > int64(c.maxMessage()) || c.extras != nil && f.left > int64(c.maxMessage()-len(c.extras.joined))):
		return errTooBig
	case f.op != opContinuation:
		c.kind = f.op
	}
	return nil
}

// join adds a part of a fragment. The memory grows with what arrives, not with what
// was announced, and leaves with the message.
func (c *Codec) join(part []byte) []byte {
	r := c.extra()
	scope, most, before := gen.ScopeOf(c.conn), int64(c.maxMessage()), cap(r.joined)
	if c.frame.final {
		most = int64(len(r.joined)) + c.frame.left
	}
	r.joined = kept.Append(scope, r.joined, part, most)
	kept.Resize(scope, before, cap(r.joined))
	return r.joined
}

// validText looks at what is new in text, so the first bad byte fails the message.
func validText(text []byte, old int, ends bool) bool {
	text = text[wholeRunes(text[:old]):]
	if !ends {
		text = text[:wholeRunes(text)]
	}
	return utf8.Valid(text)
}

func (c *Codec) forgetMessage() {
	c.unmasked, c.kind = 0, opContinuation
	if r := c.extras; r != nil {
		kept.Release(gen.ScopeOf(c.conn), cap(r.joined))
		r.joined = nil
		if r.compression != nil {
			r.compression.Abandon()
		} else if r.pong == nil && c.state == open {
			c.extras = nil
		}
	}
}

// control handles a control frame once all of it is there. Its header is size bytes.
func (c *Codec) control(in []byte, size int) (n int, err error) {
	f := &c.frame
	n, f.left = size+int(f.left), 0
	if n > len(in) {
		return 0, nil
	}
	f.unmask(in[size:n])
	switch {
	case f.op == opClose:
		if err := c.peerCloses(in[size:n]); err != nil {
			return 0, err
		}
	case f.op == opPing && c.state != closing:
		pong := in[size-2 : n] // the new header takes the place of the key
		pong[0], pong[1] = finalBit|byte(opPong), byte(n-size)
		c.answerPing(pong)
	}
	return n, loop.Drop
}

// Encode appends m as one frame. It fails with [loop.ErrClosed] after a Close frame.
func (c *Codec) Encode(dst []byte, m Message) ([]byte, error) {
	op := opText
	switch {
	case c.state == closing:
		return dst, loop.ErrClosed
	case m.Binary:
		op = opBinary
	case !utf8.Valid(m.Data):
		return dst, errWriteText
	}
	if z := c.compression(); z != nil {
		if packed := z.Compress(m.Data); packed != nil {
			op, m.Data = op|compressedBit, packed
		}
	}
	if s := gen.ScopeOf(c.conn); len(m.Data) > kept.Large && s != nil && !s.Affords(len(m.Data)) {
		c.conn.Report("closing a connection whose message has no room", loop.ErrOverBudget)
		c.conn.Close(loop.ErrOverBudget) // or the peer would miss it unawares
		return dst, loop.ErrOverBudget
	}
	out := appendFrame(dst, op, m.Data)
	c.unsent += int64(len(out) - len(dst))
	return out, nil
}

// OnOpen starts the pings.
func (c *Codec) OnOpen(conn loop.Conn[[]byte]) error {
	c.conn, c.untilPing = conn, c.PingInterval
	c.adoptCompression()
	conn.SetFarewell(c.farewell)
	c.timer = conn.After(c.PingInterval, c.onTimer)
	if c.PingInterval == 0 {
		c.timer.Stop()
	}
	return nil
}

// OnClose lets go of an unfinished message, since a stored Conn keeps the codec alive.
func (c *Codec) OnClose(loop.Conn[[]byte], error) { c.forgetMessage() }
