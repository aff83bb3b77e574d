package resp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	defaultMaxReply = 1 << 30 // twice the longest string that Redis holds
	defaultMaxDepth = 10000   // a Lua script gets Redis to send nearly 8,000 levels
	keptDepth       = 64      // a stack that has grown past this is not kept for the next reply

	minValue = len("_\r\n")
)

// ClientCodec is codec: resp_client. It writes commands, and reads whole replies in
// RESP2 or RESP3.
//
// The client's max_read_buffer has the same default as MaxFrame. MaxDepth's allows for
// the 7,995 levels that a Lua script can make Redis 7.0 send. Without a pool, a push is
// a message of [KindPush], and every command is sent. With one, a push inside a reply
// is malformed.
type ClientCodec struct {
	// MaxFrame is the longest reply as it is sent; 0 for 1 GiB.
	MaxFrame int `loopgen:"min=1,max=2147483647,buffered"`
	// MaxDepth is the most aggregates that may be inside one another; 0 for 10,000.
	MaxDepth int `loopgen:"min=1,max=1000000"`

	pooled bool
	progress
}

// progress is how far the reply in hand has been read, so that no byte is searched twice.
type progress struct {
	scanned int   // the bytes of its whole tokens
	seen    int   // how far the next token is known not to end
	missing int   // the values that it still needs, at all levels; 0 before it has begun
	open    []int // for each unfinished aggregate, what missing will be at its end
	forms   forms
	push    bool
}

// Pooled is called by generated code for a client with a pool, whose replies find their
// calls by order. The codec then skips pushes, and refuses with [ErrNotPoolable] the
// commands that would upset that order.
func (c *ClientCodec) Pooled() { c.pooled = true }

var errNoName = fmt.Errorf("%w: a RESP command needs a name; make it with resp.NewCommand", framing.ErrMalformed)

// Encode appends cmd as a multibulk.
func (c *ClientCodec) Encode(dst []byte, cmd Command) ([]byte, error) {
	if cmd.Len() == 0 {
		return dst, errNoName
	}
	if c.pooled {
		if name := unpoolable(&cmd); name != "" {
			return dst, fmt.Errorf("%w: %s", ErrNotPoolable, name)
		}
	}
	if cmd.exact() {
		return append(dst, cmd.frame...), nil
	}
	dst = appendNumber(dst, KindArray, int64(cmd.Len()))
	for arg := range cmd.Args(0) {
		dst = appendBulk(dst, arg)
	}
	return dst, nil
}

// Decode returns the first reply of in, with its attributes and all its elements.
func (c *ClientCodec) Decode(in []byte, atEOF bool) (Reply, int, error) {
	const ok = "+OK\r\n" // the commonest by far
	if len(in) >= len(ok) && string(in[:len(ok)]) == ok && c.limit() >= len(ok) {
		c.missing, c.seen = 0, 0
		return Reply{kind: decoded, bytes: in[:len(ok):len(ok)]}, len(ok), nil
	}
	err := c.scan(in)
	unfinished := errors.Is(err, errNeedMoreData)
	if unfinished && !atEOF {
		return Reply{}, 0, nil
	}
	n, forms, push := c.scanned, c.forms, c.push
	c.reset()
	switch {
	case unfinished:
		return Reply{}, 0, nil
	case err != nil:
		return Reply{}, 0, err
	case push && c.pooled:
		return Reply{}, n, loop.Drop
	}
	return Reply{kind: decoded, n: int64(forms), bytes: in[:n:n]}, n, nil
}

func (c *ClientCodec) limit() int { return cmp.Or(c.MaxFrame, defaultMaxReply) }

func (p *progress) reset() {
	open := p.open[:0]
	if cap(open) > keptDepth {
		open = nil
	}
	*p = progress{open: open}
}

// scan goes on from the last whole token. It sees no input past the limit, so that
// an error does not depend on how much has arrived.
func (c *ClientCodec) scan(in []byte) error {
	in = in[:min(len(in), c.limit())]
	c.missing = max(c.missing, 1)
	for c.missing > 0 {
		err := c.token(in)
		if err == nil {
			continue
		}
		if len(in) == c.limit() && errors.Is(err, errNeedMoreData) {
			return framing.ErrOverMaxFrame
		}
		return err
	}
	return nil
}

// token takes the next value or header.
func (c *ClientCodec) token(in []byte) error {
	if len(in) <= max(c.scanned, c.seen) {
		return errNeedMoreData
	}
	k := Kind(in[c.scanned])
	switch k {
	case KindSimple, KindError:
		return c.line(in, k)
	case KindDouble, KindBigNumber: // any text, as a script can make Redis send
		c.forms |= notRESP2
		return c.line(in, k)
	case KindInt:
		return c.scalar(in, k)
	case KindBool, resp3Null:
		c.forms |= notRESP2
		return c.scalar(in, k)
	case KindBulk:
		return c.blob(in, k)
	case KindVerbatim, bulkError:
		c.forms |= notRESP2
		return c.blob(in, k)
	case KindArray:
		return c.header(in, k)
	case KindMap, KindSet, KindPush, attribute:
		c.forms |= notRESP2
		return c.header(in, k)
	}
	return framing.Malformed("a RESP value cannot begin with %q", in[c.scanned:][:1])
}

// line takes a value that is text of any length.
func (c *ClientCodec) line(in []byte, k Kind) error {
	from := max(c.scanned+1, c.seen-1) // the last byte seen may be the CR
	text, _, found := bytes.Cut(in[from:], []byte("\n"))
	switch cr := bytes.IndexByte(text, '\r'); {
	case cr >= 0 && cr < len(text)-1, cr < 0 && found:
		return framing.Malformed("a RESP %v has a CR or an LF in it", k)
	case !found:
		c.seen = len(in)
		return errNeedMoreData
	}
	c.took(from+len(text)+1, 0)
	return nil
}

// shortLine returns the text of a token that is at most a number, and where it ends.
func (c *ClientCodec) shortLine(in []byte) (text []byte, end int, err error) {
	begin := c.scanned + 1
	for i := begin; i < len(in); i++ {
		switch {
		case in[i] == '\n' && in[i-1] == '\r':
			return in[begin : i-1], i + 1, nil
		case in[i] == '\n' || i > begin+maxNumber:
			return nil, 0, c.invalid(in[:i+1])
		}
	}
	return nil, 0, errNeedMoreData
}

// invalid is the error for the token that in ends with.
func (c *ClientCodec) invalid(in []byte) error {
	token := in[c.scanned:]
	if string(token[1:]) == "?\r\n" {
		return framing.Malformed("RESP3's streamed types, such as %q, are not supported", token)
	}
	return framing.Malformed("%q is not a RESP value", token)
}

func (c *ClientCodec) scalar(in []byte, k Kind) error {
	text, end, err := c.shortLine(in)
	if err != nil {
		return err
	}
	var ok bool
	switch k {
	case KindInt:
		_, ok = parseInteger(text)
	case KindBool:
		ok = string(text) == "t" || string(text) == "f"
	default:
		ok = len(text) == 0
	}
	if !ok {
		return c.invalid(in[:end])
	}
	c.took(end, 0)
	return nil
}

// length reads the line of a blob or a header. It gives -1 only for RESP2's nulls.
func (c *ClientCodec) length(in []byte, k Kind) (n int64, end int, err error) {
	text, end, err := c.shortLine(in)
	if err != nil {
		return 0, 0, err
	}
	n, ok := ParseInt(text)
	switch {
	case ok && n == -1 && (k == KindBulk || k == KindArray):
		c.forms |= notRESP3
	case !ok || n < 0 || k == KindVerbatim && n < int64(len("txt:")):
		return 0, 0, c.invalid(in[:end])
	case n > int64(c.limit()):
		return 0, 0, framing.ErrOverMaxFrame
	}
	return n, end, nil
}

// blob takes a value that states its length.
func (c *ClientCodec) blob(in []byte, k Kind) error {
	size, begin, err := c.length(in, k)
	switch {
	case err != nil:
		return err
	case size < 0:
		c.took(begin, 0)
		return nil
	case size+2 > int64(c.limit()-begin):
		return framing.ErrOverMaxFrame
	}
	end := begin + int(size) + 2
	switch {
	case end > len(in):
		c.seen = end - 1
		return errNeedMoreData
	case !isCRLF(in[end-2:]):
		return framing.Malformed("a RESP string does not end after the %d bytes that it states", size)
	case k == KindVerbatim && in[begin+len("txt")] != ':':
		return framing.Malformed("a RESP verbatim string does not begin with its format")
	}
	c.took(end, 0)
	return nil
}

func (c *ClientCodec) header(in []byte, k Kind) error {
	n, end, err := c.length(in, k)
	if err != nil {
		return err
	}
	if k == attribute {
		c.missing++ // it is not one of the values
	}
	follow, depth := k.follow(max(n, 0)), cmp.Or(c.MaxDepth, defaultMaxDepth)
	switch {
	case (int64(c.missing-1)+follow)*int64(minValue) > int64(c.limit()-end):
		return framing.ErrOverMaxFrame
	case follow > 0 && len(c.open) == depth:
		return fmt.Errorf("%w: it is nested deeper than max_depth", framing.ErrTooLong)
	case k == KindPush && len(c.open) == 0:
		c.push = true
	case k == KindPush && c.pooled:
		// If it is not one of the elements, the last of those would pass for the next reply.
		return framing.Malformed("a RESP push is inside a reply")
	}
	c.took(end, int(follow))
	return nil
}

// took moves past a token that ends at end, and whose elements follow.
func (p *progress) took(end, follow int) {
	p.scanned = end
	p.missing--
	if follow > 0 {
		p.open = append(p.open, p.missing)
		p.missing += follow
	}
	for len(p.open) > 0 && p.open[len(p.open)-1] == p.missing {
		p.open = p.open[:len(p.open)-1]
	}
}
