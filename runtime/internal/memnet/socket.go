package memnet

import (
	"bytes"
	"net"
	"net/netip"
	"syscall"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
)

// A socket is a listener, or either end of a connection.
type socket struct {
	local net.Addr
	udp   bool
	peer  *socket // nil for a listener

	copies  int                   // descriptors for it, beyond the first
	backlog []*socket             // of a stream listener
	senders map[sys.Route]*socket // of a UDP listener
	asked   netip.Addr            // by one of those, if the listener is on a wildcard

	stream    bytes.Buffer
	datagrams []dgram.Datagram
	queued    int // what the datagrams count against Capacity

	stalled bool // it takes no input
	finSent bool
	closed  bool
	dead    bool          // it has been sent a reset
	cut     bool          // with no FIN before it
	err     syscall.Errno // not yet reported
}

func pair(a, b net.Addr) (*socket, *socket) {
	_, udp := a.(*net.UDPAddr)
	s := &socket{local: a, udp: udp}
	s.peer = &socket{local: b, udp: udp, peer: s}
	return s, s.peer
}

func (s *socket) atEOF() bool { return !s.udp && s.peer != nil && (s.dead || s.peer.finSent) }

func (s *socket) room() int {
	if s.stalled {
		return 0
	}
	return Capacity - s.stream.Len() - s.queued
}

func (s *socket) ready() (r poll.Ready) {
	if s.stream.Len()+len(s.datagrams)+len(s.backlog) > 0 || s.atEOF() {
		r |= poll.Readable
	}
	if s.atEOF() {
		r |= poll.Hangup
	}
	if s.udp || s.dead || s.peer != nil && s.peer.room() > 0 {
		r |= poll.Writable
	}
	if s.err != 0 {
		r |= poll.Failed
	}
	return r
}

func (s *socket) takeError() (errno syscall.Errno) {
	errno, s.err = s.err, 0
	return errno
}

// read returns what arrived before a reset, and only then the reset.
func (s *socket) read(b []byte) (int, syscall.Errno) {
	switch {
	case s.stream.Len() > 0:
		return copy(b, s.stream.Next(len(b))), 0
	case !s.atEOF():
		return 0, syscall.EAGAIN
	case s.err == syscall.EPIPE: // the FIN came first
		return 0, 0
	}
	return 0, s.takeError()
}

func (s *socket) write(parts ...[]byte) (n int, errno syscall.Errno) {
	switch {
	case s.err != 0:
		return 0, s.takeError()
	case s.dead || s.finSent:
		return 0, syscall.EPIPE
	case s.peer.closed:
		s.peer.reset()
		for _, b := range parts {
			n += len(b)
		}
		return n, 0
	case s.peer.room() == 0:
		return 0, syscall.EAGAIN
	}
	for _, b := range parts {
		taken, _ := s.peer.stream.Write(b[:min(len(b), s.peer.room())]) // which cannot fail
		n += taken
	}
	return n, 0
}

// datagramCost is a datagram's weight beside its payload, so that empty ones
// are bounded too.
const datagramCost = 64

// route is the way back to s.
func (s *socket) route() sys.Route { return sys.Route{Remote: ipOf(s.local), Local: s.asked} }

// send loses the datagram if nobody takes it.
func (s *socket) send(b []byte, to *socket) syscall.Errno {
	if len(b) > dgram.MaxSize {
		return syscall.EMSGSIZE
	}
	if cost := len(b) + datagramCost; to != nil && !to.closed && to.room() >= cost {
		data := append(make([]byte, 0, len(b)), b...)
		to.datagrams = append(to.datagrams, dgram.Datagram{Data: data, From: s.route()})
		to.queued += cost
	}
	return 0
}

func (s *socket) receive() (d dgram.Datagram) {
	d, s.datagrams[0], s.datagrams = s.datagrams[0], d, s.datagrams[1:]
	s.queued -= len(d.Data) + datagramCost
	return d
}

// close answers unread input with a reset, as TCP does.
func (s *socket) close() {
	if s.stream.Len() > 0 {
		s.reset()
	}
	for _, waiting := range s.backlog {
		waiting.reset()
	}
	s.closed, s.finSent, s.stalled = true, true, false
}

func (s *socket) reset() {
	if p := s.peer; p != nil && !s.udp && !p.dead {
		p.dead, p.cut, p.err = true, !s.finSent, syscall.ECONNRESET
		if s.finSent {
			p.err = syscall.EPIPE
		}
	}
	s.closed = true
	s.stream = bytes.Buffer{}
}
