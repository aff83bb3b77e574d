package loop

import (
	"io"
	"net/netip"
	"os"
	"syscall"
	"unique"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

const (
	// drainDatagrams bounds what a socket still takes in once a shutdown begins.
	drainDatagrams = 1 << 16
	// maxQueuedDatagrams bounds the output where max_write_buffer cannot: empty
	// datagrams have no bytes to count.
	maxQueuedDatagrams = 1 << 20
)

// A sender is the source of a datagram. It is zero on a stream.
type sender = unique.Handle[netip.AddrPort]

// datagrams is the state of a UDP socket. One pipeline serves all its senders.
type datagrams struct {
	connected bool // dialed, rather than a listener's
	inherited bool // so a shutdown leaves what it has not read
	batch     sys.Batch
	next      int    // in the batch
	rest      []byte // of the datagram in hand
	from      sender // of that datagram
	to        sender // of the Write under way
	outgoing  []outgoing
	sent      int // of outgoing
}

// An outgoing datagram is the next size bytes of the socket's output.
type outgoing struct {
	size int
	to   sender
}

func (s *Socket) useDatagrams(connected bool) {
	s.flags |= datagram
	s.room = -1
	s.extra().datagrams = &datagrams{connected: connected}
}

// shared reports whether the socket is a UDP listener's, which no one sender's
// handler may close.
func (s *Socket) shared() bool { return s.is(datagram) && !s.rare.datagrams.connected }

// receive reports whether there was anything.
func (s *Socket) receive() bool {
	g := s.rare.datagrams
	errno := s.loop.kernel.Receive(int(s.fd), &g.batch)
	if g.next = 0; errno != 0 {
		if !wouldBlock(errno) {
			s.report("datagram refused", os.NewSyscallError("recv", errno))
		}
		return false
	}
	s.rare.owed -= len(g.batch.Datagrams)
	s.countBatch()
	if s.idle != nil {
		s.idle.touch(ReadIdle, s.loop.now)
	}
	s.consumeDatagrams()
	return true
}

// consumeDatagrams decodes the batch. A hold leaves it where it is, which also
// keeps the memory of an awaited message intact.
func (s *Socket) consumeDatagrams() {
	g := s.rare.datagrams
	s.flags |= backlog
	for !s.held() {
		if len(g.rest) == 0 {
			if g.next == len(g.batch.Datagrams) {
				s.flags &^= backlog
				s.sender = sender{}
				return
			}
			d := g.batch.Datagrams[g.next]
			g.next, g.rest = g.next+1, d.Data
			if !g.connected && (g.from == sender{} || g.from.Value() != d.From) {
				g.from = unique.Make(d.From)
			}
		}
		s.sender = g.from
		n, _ := s.feed(g.rest)
		if g.rest = g.rest[n:]; n == 0 && len(g.rest) > 0 {
			g.rest = nil
			s.conclude(&DecodeError{io.ErrUnexpectedEOF})
		}
	}
}

func (s *Socket) drainedDatagrams() bool {
	g := s.rare.datagrams
	if s.held() || s.is(backlog) {
		return len(g.rest) == 0 && g.next == len(g.batch.Datagrams)
	}
	if s.rare.owed > 0 && !g.inherited && s.receive() {
		s.schedule()
		return false
	}
	return true
}

// queue makes a datagram of the last size bytes of the output.
func (g *datagrams) queue(size int, full bool) error {
	switch {
	case size > sys.MaxDatagram:
		return os.NewSyscallError("send", syscall.EMSGSIZE)
	case !g.connected && g.to == sender{}:
		return os.NewSyscallError("send", syscall.EDESTADDRREQ)
	case full || len(g.outgoing) >= maxQueuedDatagrams:
		return ErrFull
	}
	g.outgoing = append(g.outgoing, outgoing{size, g.to})
	return nil
}

func (s *Socket) flushDatagrams() {
	g := s.rare.datagrams
	for ; g.sent < len(g.outgoing); g.sent++ {
		d := g.outgoing[g.sent]
		var to netip.AddrPort
		if !g.connected {
			to = d.to.Value()
		}
		errno := s.loop.kernel.Send(int(s.fd), s.out.bytes()[:d.size], to)
		if wouldBlock(errno) && s.out.len() > 0 {
			break
		} else if errno != 0 {
			s.report("datagram dropped", os.NewSyscallError("send", errno))
		} else {
			s.countSent(d.size)
		}
		s.out.head += d.size
	}
	if s.idle != nil {
		s.idle.touch(WriteIdle, s.loop.now)
	}
	if g.sent >= len(g.outgoing)/2 {
		g.outgoing, g.sent = g.outgoing[:copy(g.outgoing, g.outgoing[g.sent:])], 0
	}
}
