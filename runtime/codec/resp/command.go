// Package resp is the Redis protocol. [Codec] is codec: resp, the server's side: it
// reads multibulk and inline commands as Redis does, and writes RESP2 or RESP3.
// [ClientCodec] is codec: resp_client, which does the reverse.
//
// A server's handler takes a [Command] and writes [Reply] values. Routes need no
// route_by, and match a command's name in any letter case. What one codec has read,
// the other writes as a copy of its bytes, so a proxy rebuilds nothing.
//
// It is not a Redis client library: it knows no command's arguments, nor Cluster or
// Sentinel. It does not read RESP3's streamed types, which Redis does not send.
package resp

import (
	"bytes"
	"iter"
	"math"
	"slices"
)

// A Command is a name and its arguments. Its memory is borrowed.
type Command struct {
	// Name is the first argument, in upper case.
	Name []byte `loopgen:"route,upper"`

	frame []byte
	args  []span
}

// A span is an argument's place in its frame. Slices would keep a large input
// buffer alive from the codec's scratch.
type span struct{ begin, end uint32 }

// NewCommand returns a command that owns its memory, to send or to test a handler with.
// Its arguments may hold any bytes. It panics if they come to over 4 GiB.
func NewCommand(name string, args ...string) Command {
	const overhead = len("$4294967295\r\n\r\n")
	size := uint64(2*overhead + 2*len(name))
	for _, arg := range args {
		size += uint64(overhead + len(arg))
	}
	if size > math.MaxUint32 {
		panic("resp: a command of over 4 GiB")
	}
	memory := appendUpper(make([]byte, 0, size), []byte(name))
	c := Command{Name: slices.Clip(memory), args: make([]span, 0, 1+len(args))}
	c.frame = appendNumber(memory[len(memory):], KindArray, int64(1+len(args)))
	c.add(name)
	for _, arg := range args {
		c.add(arg)
	}
	return c
}

func (c *Command) add(arg string) {
	c.frame = appendNumber(c.frame, KindBulk, int64(len(arg)))
	c.args = append(c.args, span{uint32(len(c.frame)), uint32(len(c.frame) + len(arg))})
	c.frame = append(append(c.frame, arg...), '\r', '\n')
}

// The accessors take pointers, or each inlined call would copy the whole command.

// Len returns the number of arguments. As in Redis, the name counts as one.
func (c *Command) Len() int { return len(c.args) }

// Arg returns the ith argument; Arg(0) is the name as it was sent.
func (c *Command) Arg(i int) []byte {
	s := c.args[i]
	return c.frame[s.begin:s.end:s.end]
}

// Args iterates over the arguments from the ith on.
func (c *Command) Args(i int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := i; i < len(c.args) && yield(c.Arg(i)); i++ {
		}
	}
}

// String returns the arguments with spaces between them.
func (c Command) String() string { return string(bytes.Join(slices.Collect(c.Args(0)), []byte(" "))) }

// Clone returns a command that owns its memory.
func (c Command) Clone() Command {
	return Command{bytes.Clone(c.Name), bytes.Clone(c.frame), slices.Clone(c.args)}
}

// exact reports whether the frame is a multibulk that any server reads as this command.
// An inline command's is not, and nor is one whose line endings hold other bytes: the
// server's codec skips those, as Redis does.
func (c *Command) exact() bool {
	frame := c.frame
	if frame[0] != '*' || c.args[0].begin == 0 { // an inline command's name may begin with *
		return false
	}
	cr := 2
	for frame[cr] != '\r' {
		cr++
	}
	for _, s := range c.args {
		if frame[s.begin-1] != '\n' || !isCRLF(frame[s.end:]) {
			return false
		}
	}
	return frame[cr+1] == '\n'
}

func isCRLF(b []byte) bool { return b[0] == '\r' && b[1] == '\n' }

func isLower(b byte) bool { return b-'a' < 26 }

func appendUpper(dst, name []byte) []byte {
	for _, b := range name {
		if isLower(b) {
			b -= 'a' - 'A'
		}
		dst = append(dst, b)
	}
	return dst
}
