// Package resp is codec: resp, the server's side of the Redis protocol. It
// reads multibulk and inline commands as Redis does, and writes RESP2 or RESP3.
//
// A handler takes a [Command] and writes [Reply] values. Routes need no
// route_by, and match a command's name in any letter case.
package resp

import (
	"bytes"
	"iter"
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

// NewCommand returns the command that a client would send, for tests.
func NewCommand(name string, args ...string) Command {
	c := Command{Name: appendUpper(nil, []byte(name))}
	for _, arg := range append([]string{name}, args...) {
		c.args = append(c.args, span{uint32(len(c.frame)), uint32(len(c.frame) + len(arg))})
		c.frame = append(c.frame, arg...)
	}
	return c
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
