//go:build linux

package duel

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// maxVariableReply bounds a reply whose length is learnt from the server.
const maxVariableReply = 64 << 10

// An Exchange is a request and the reply that it must get.
type Exchange struct {
	Request string
	// Reply is the whole reply, unless Tail is set. Then a reply begins with
	// Reply and ends with Tail, and the part between, such as HTTP's headers,
	// is the server's own but must keep its length.
	Reply, Tail string
	// Handshake, if there is one, is made once on each new connection and is not
	// measured. WebSocket's upgrade is one.
	Handshake *Exchange
}

// Line is the echo of a line of size bytes, its LF included.
func Line(size int) Exchange {
	const alphabet = "abcdefghijklmnopqrstuvwxyz"
	line := strings.Repeat(alphabet, size/len(alphabet)+1)[:size-1] + "\n"
	return Exchange{Request: line, Reply: line}
}

// A batch is some exchanges in flight together, with one server.
type batch struct {
	Exchange
	requests []byte
	depth    int
	replyLen int // of one reply
}

// batch makes one exchange with the server, to learn the length of its reply.
func (x Exchange) batch(port, depth int) (*batch, error) {
	s, err := x.dial(port)
	if err != nil {
		return nil, err
	}
	defer s.close()
	n, err := x.roundTrip(s, x.buffer())
	if err != nil {
		return nil, err
	}
	return &batch{Exchange: x, requests: bytes.Repeat([]byte(x.Request), depth), depth: depth, replyLen: n}, nil
}

// dial opens a connection that is ready for x.
func (x Exchange) dial(port int) (socket, error) {
	s, err := dial(port)
	if err != nil || x.Handshake == nil {
		return s, err
	}
	if _, err := x.Handshake.roundTrip(s, x.Handshake.buffer()); err != nil {
		s.close()
		return s, fmt.Errorf("handshake: %w", err)
	}
	return s, nil
}

func (x Exchange) buffer() []byte { return make([]byte, 0, len(x.Reply)+maxVariableReply) }

// roundTrip makes the exchange on s and returns the length of the reply.
func (x Exchange) roundTrip(s socket, buffer []byte) (int, error) {
	err := s.send([]byte(x.Request))
	got := buffer[:0]
	for err == nil {
		if err = s.wait(unix.POLLIN); err == nil {
			got, err = s.receive(got)
		}
		n := min(len(got), len(x.Reply))
		switch {
		case string(got[:n]) != x.Reply[:n], x.Tail == "" && len(got) > n, len(got) == cap(got):
			return 0, wrongReply(got)
		case n == len(x.Reply) && bytes.HasSuffix(got, []byte(x.Tail)):
			return len(got), nil
		}
	}
	return 0, fmt.Errorf("after receiving %.200q: %w", got, err)
}

// buffer has room for a byte too many, so that complete can see it.
func (b *batch) buffer() []byte { return make([]byte, 0, b.depth*b.replyLen+1) }

// complete reports whether got is all of the replies, and checks them if so.
func (b *batch) complete(got []byte) (bool, error) {
	if len(got) < b.depth*b.replyLen {
		return false, nil
	}
	for range b.depth {
		reply := got[:b.replyLen]
		if string(reply[:len(b.Reply)]) != b.Reply || string(reply[len(reply)-len(b.Tail):]) != b.Tail {
			return false, wrongReply(reply)
		}
		got = got[b.replyLen:]
	}
	if len(got) > 0 {
		return false, errSurplus
	}
	return true, nil
}

var errSurplus = errors.New("wrong reply: more bytes than were asked for")

func wrongReply(got []byte) error { return fmt.Errorf("wrong reply %.200q", got) }
