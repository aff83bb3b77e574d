package resp

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	defaultMaxFrame = 64 << 20
	defaultMaxArgs  = 1 << 20

	maxNumber = 20 // the characters of the longest int64

	// Scratch that a command has grown past these is not kept for the next.
	keptArgs = 2048
	keptName = 256

	spanSize = 8
)

// Codec is codec: resp.
//
// A client may write a whole pipeline before it reads. While its replies are backed up,
// the server reads ahead up to max_read_buffer. A client that is dropped for
// max_buffered gets -OOM, or a reset if it has unread replies.
//
// An inline command counts as HTTP if it has the form of a request line, or begins with
// POST or Host:. A multibulk command may have any name. The list of arguments is
// reused, except after a command with about 2,000 or more.
type Codec struct {
	// MaxFrame is the longest command as it is sent; 0 for 64 MiB.
	MaxFrame int `loopgen:"min=1,max=2147483647,buffered"`
	// MaxArgs is the most arguments of a command, with its name; 0 for 1,048,576.
	MaxArgs int `loopgen:"min=1,max=2147483647"`

	scope   *gen.Scope // nil with no connection
	name    []byte
	args    []span // of the command in hand, that have come
	missing int32  // and those that are still to
	scanned int32  // of its bytes, so that none is read twice
	version *version
}

// OnOpen lets the codec count a long list of arguments against max_buffered.
func (c *Codec) OnOpen(conn loop.Conn[[]byte]) error {
	c.scope = gen.ScopeOf(conn)
	return nil
}

// A protocolError has the text that Redis answers the same input with.
type protocolError struct {
	text  string
	cause error
}

func (e *protocolError) Error() string { return "Protocol error: " + e.text }
func (e *protocolError) Unwrap() error { return e.cause }

var (
	errCount        = &protocolError{"invalid multibulk length", framing.ErrMalformed}
	errTooManyArgs  = &protocolError{errCount.text, framing.ErrTooLong}
	errLength       = &protocolError{"invalid bulk length", framing.ErrMalformed}
	errLongBulk     = &protocolError{errLength.text, framing.ErrTooLong}
	errLongInline   = &protocolError{"too big inline request", framing.ErrTooLong}
	errUnbalanced   = &protocolError{"unbalanced quotes in request", framing.ErrMalformed}
	errNeedMoreData = errors.New("resp: the command is incomplete") // never leaves Decode
)

// Decode returns the first command of in. It skips an empty one.
func (c *Codec) Decode(in []byte, atEOF bool) (Command, int, error) {
	args, n := c.whole(in)
	if n == 0 {
		var err error
		if args, n, err = c.piecewise(in, atEOF); len(args) == 0 {
			return Command{}, n, err
		}
	}
	name := in[args[0].begin:args[0].end:args[0].end]
	if slices.ContainsFunc(name, isLower) {
		name = c.upper(name)
	}
	return Command{name, in[:n], args}, n, nil
}

// whole is a shortcut, at half of multibulk's instructions, for a well-formed
// command that is all there, with up to 9 arguments of up to 999 bytes. For
// anything else n is 0.
func (c *Codec) whole(in []byte) (args []span, n int) {
	if c.scanned != 0 || len(in) < 4 || in[0] != '*' || in[1]-'1' > 8 || in[2] != '\r' {
		return nil, 0
	}
	count := int(in[1] - '0')
	if count > cap(c.args) || count > cmp.Or(c.MaxArgs, defaultMaxArgs) {
		return nil, 0
	}
	args, n = c.args[:count], 4
	for i := range args {
		if n+6 > len(in) {
			return nil, 0
		}
		head := (*[6]byte)(in[n : n+6])
		size := int(head[1] - '0')
		switch {
		case head[0] != '$' || size > 9:
			return nil, 0
		case head[2] == '\r':
			n += 4
		case size == 0 || head[2]-'0' > 9:
			return nil, 0
		case head[3] == '\r':
			size, n = size*10+int(head[2]-'0'), n+5
		case head[3]-'0' <= 9 && head[4] == '\r':
			size, n = size*100+int(head[2]-'0')*10+int(head[3]-'0'), n+6
		default:
			return nil, 0
		}
		args[i] = span{uint32(n), uint32(n + size)}
		n += size + 2
	}
	if n > len(in) || n > cmp.Or(c.MaxFrame, defaultMaxFrame) {
		return nil, 0
	}
	return args, n
}

// piecewise reads any command, and keeps its place in one that is incomplete.
func (c *Codec) piecewise(in []byte, atEOF bool) (args []span, n int, err error) {
	before := cap(c.args)
	switch {
	case len(in) == 0:
		return nil, 0, nil
	case in[0] == '*':
		n, err = c.multibulk(in)
	default:
		n, err = c.inline(in)
	}
	kept.Resize(c.scope, before*spanSize, cap(c.args)*spanSize)
	if err == errNeedMoreData { //nolint:errorlint // never wrapped
		if !atEOF {
			return nil, 0, nil
		}
		err, c.args = nil, c.args[:0] // the next datagram starts afresh
	}
	args = c.args
	c.scanned, c.args = 0, c.args[:0]
	if cap(c.args) > keptArgs {
		kept.Release(c.scope, cap(c.args)*spanSize)
		c.args = nil
	}
	switch {
	case n == 0:
		return nil, 0, err
	case len(args) == 0:
		return nil, n, loop.Drop
	}
	return args, n, nil
}

func (c *Codec) upper(name []byte) []byte {
	if len(name) > keptName {
		return appendUpper(nil, name)
	}
	c.name = appendUpper(c.name[:0], name)
	return c.name
}

// multibulk goes on from the last whole argument. Like Redis, it skips the byte
// after a CR and the two after an argument without looking at them.
func (c *Codec) multibulk(in []byte) (n int, err error) {
	if c.scanned == 0 {
		count, next, ok := number(in, 1)
		switch {
		case next == 0:
			return 0, errNeedMoreData
		case !ok || count > math.MaxInt32:
			return 0, errCount
		case count > int64(cmp.Or(c.MaxArgs, defaultMaxArgs)):
			return 0, errTooManyArgs
		}
		c.scanned, c.missing = int32(next), int32(max(count, 0))
	}
	limit := int64(cmp.Or(c.MaxFrame, defaultMaxFrame))
	for ; c.missing > 0; c.missing-- {
		if int(c.scanned) == len(in) {
			return 0, errNeedMoreData
		}
		if in[c.scanned] != '$' {
			return 0, &protocolError{"expected '$', got '" + string(in[c.scanned:][:1]) + "'", framing.ErrMalformed}
		}
		size, begin, ok := number(in, int(c.scanned)+1)
		switch {
		case begin == 0:
			return 0, errNeedMoreData
		case !ok || size < 0:
			return 0, errLength
		case size > limit-int64(begin)-2:
			return 0, errLongBulk
		case int(size)+2 > len(in)-begin:
			return 0, errNeedMoreData
		}
		end := begin + int(size)
		c.args, c.scanned = append(c.args, span{uint32(begin), uint32(end)}), int32(end+2)
	}
	return int(c.scanned), nil
}

// number reads the line at in[i:], and returns where the next begins, or 0 if
// it has to see more.
func number(in []byte, i int) (value int64, next int, ok bool) {
	if len(in) > i+3 { // most are of one digit or two
		if d := in[i] - '0'; d < 10 && in[i+1] == '\r' {
			return int64(d), i + 3, true
		} else if e := in[i+1] - '0'; d-1 < 9 && e < 10 && in[i+2] == '\r' {
			return int64(d)*10 + int64(e), i + 4, true
		}
	}
	line := in[i:min(len(in), i+maxNumber+1)]
	switch end := bytes.IndexByte(line, '\r'); {
	case end < 0 && len(line) > maxNumber:
		return 0, len(in), false
	case end < 0 || i+end+2 > len(in):
		return 0, 0, false
	default:
		value, ok = ParseInt(line[:end])
		return value, i + end + 2, ok
	}
}

// ParseInt reads an integer as Redis does, which refuses a plus sign, leading
// zeros and spaces.
func ParseInt(b []byte) (n int64, ok bool) {
	digits, negative := bytes.CutPrefix(b, []byte("-"))
	if len(digits) == 0 || len(digits) >= maxNumber || digits[0] == '0' && len(b) > 1 {
		return 0, false
	}
	var u uint64 // which 19 digits cannot overflow
	for _, d := range digits {
		if d-'0' > 9 {
			return 0, false
		}
		u = u*10 + uint64(d-'0')
	}
	if negative {
		return -int64(u), u <= 1<<63
	}
	return int64(u), u <= math.MaxInt64
}

// OnError answers a protocol error as Redis does, before the connection closes.
// It also answers a command that has no route, and keeps the connection: clients
// try commands such as HELLO to see whether the server has them. An HTTP request
// gets no answer, and is logged. A client that is dropped to free memory gets -OOM.
func (c *Codec) OnError(conn loop.Conn[[]byte], err error) error {
	if bad, ok := errors.AsType[*protocolError](err); ok {
		return conn.Write(appendLine(nil, '-', "ERR "+bad.Error()))
	}
	if errors.Is(err, errHTTP) {
		conn.Report("closing a connection that does not speak RESP", errHTTP)
		conn.Close(err) // in good order, as Redis does: none of it was taken for a command
		return nil
	}
	if errors.Is(err, loop.ErrOverBudget) {
		return conn.Write(appendLine(nil, '-', outOfMemory))
	}
	if errors.Is(err, loop.ErrNoRoute) {
		return conn.Write(appendLine(nil, '-', "ERR unknown command"))
	}
	return err
}
