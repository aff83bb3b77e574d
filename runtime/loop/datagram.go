package loop

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"unique"

	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
)

const (
	// drainDatagrams bounds what a socket still takes in once a shutdown begins.
	drainDatagrams = 1 << 16
	// maxQueuedDatagrams bounds the output where max_write_buffer cannot: empty
	// datagrams have no bytes to count.
	maxQueuedDatagrams = 1 << 20
)

// A sender is the source of a datagram, and the address that it asked. It is
// zero on a stream.
type sender = unique.Handle[sys.Route]

// datagrams is the state of a UDP socket. One pipeline serves all its senders.
type datagrams struct {
	connected  bool // dialed, rather than a listener's
	inherited  bool // so a shutdown leaves what it has not read
	failing    bool // the OnErrors are hearing of a datagram that was not sent
	batch      dgram.Batch
	next       int    // in the batch
	rest       []byte // of the datagram in hand
	from       sender // of that datagram
	to         sender // of the Write under way
	outgoing   []outgoing
	sent       int // of outgoing
	unanswered int // datagrams taken, less those written since
}

// An outgoing datagram is the next size bytes of the socket's output.
type outgoing struct {
	to      sender
	size    int32
	apology bool // written while failing, so its own failure must not come back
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
	errno := dgram.Of(s.loop.kernel).Receive(int(s.fd), &g.batch)
	if g.next = 0; errno != 0 {
		if !wouldBlock(errno) {
			s.datagramFailed("recv", errno)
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

// datagramFailed gives the OnErrors what the network said of an earlier
// datagram: most often that nothing listens where a client dialed.
func (s *Socket) datagramFailed(call string, errno syscall.Errno) {
	s.conclude(os.NewSyscallError(call, errno))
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
			g.unanswered++
			if !g.connected && (g.from == sender{} || g.from.Value() != d.From) {
				g.from = unique.Make(d.From)
			}
		}
		s.sender = g.from
		n, _ := s.feed(g.rest)
		if g.rest = g.rest[n:]; n == 0 && len(g.rest) > 0 {
			s.countLoss(len(g.rest), 0)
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
	case size > dgram.MaxSize:
		return os.NewSyscallError("send", syscall.EMSGSIZE)
	case !g.connected && g.to == sender{}:
		return os.NewSyscallError("send", syscall.EDESTADDRREQ)
	case full || len(g.outgoing) >= maxQueuedDatagrams:
		return ErrFull
	}
	g.unanswered = max(g.unanswered-1, 0)
	g.outgoing = append(g.outgoing, outgoing{g.to, int32(size), g.failing})
	return nil
}

func (s *Socket) flushDatagrams() {
	g := s.rare.datagrams
	for ; g.sent < len(g.outgoing); g.sent++ {
		d := g.outgoing[g.sent]
		errno := s.sendDatagram(d)
		if wouldBlock(errno) && s.out.len() > 0 {
			break
		} else if errno != 0 {
			s.countLoss(0, int(d.size))
			s.sendFailed(d, fmt.Errorf("datagram dropped: %w", os.NewSyscallError("send", errno)))
		} else {
			s.countSent(int(d.size))
		}
		s.out.head += int(d.size)
	}
	if s.idle != nil {
		s.idle.touch(WriteIdle, s.loop.now)
	}
	if g.sent >= len(g.outgoing)/2 {
		g.outgoing, g.sent = g.outgoing[:copy(g.outgoing, g.outgoing[g.sent:])], 0
	}
}

func (s *Socket) sendDatagram(d outgoing) syscall.Errno {
	kernel, b := s.loop.kernel, s.out.bytes()[:d.size]
	if !s.rare.datagrams.connected {
		return dgram.Of(kernel).Send(int(s.fd), b, d.to.Value())
	}
	// A send that returns the error of an earlier datagram has not sent this one.
	earlier := dgram.Of(kernel).Send(int(s.fd), b, sys.Route{})
	if earlier == 0 || wouldBlock(earlier) {
		return earlier
	}
	errno := dgram.Of(kernel).Send(int(s.fd), b, sys.Route{})
	if errno != earlier {
		s.sendFailed(d, os.NewSyscallError("send", earlier))
	}
	return errno
}

// sendFailed gives err to the OnErrors, in a task because the output is in use
// now. What they cannot be given is logged.
func (s *Socket) sendFailed(d outgoing, err error) {
	log := func() { s.loop.report("cannot send", err, s.identity(d.to)...) }
	tell := func() {
		s.refs.endTask()
		if s.is(closing) {
			log()
			return
		}
		s.rare.datagrams.failing = true
		s.call(posted, 0, d.to, func() error { return err })
		s.rare.datagrams.failing = false
	}
	if d.apology || s.post(tell) != nil {
		log()
	}
}

// undecoded returns the bytes of the batch that no codec has taken.
func (g *datagrams) undecoded() int {
	n := len(g.rest)
	for _, d := range g.batch.Datagrams[min(g.next, len(g.batch.Datagrams)):] {
		n += len(d.Data)
	}
	return n
}

// discardDatagrams empties the kernel's queue, which no call measures, and returns
// its bytes. That of an inherited socket is the next process's.
func (s *Socket) discardDatagrams() (size int) {
	if s.fd < 0 || s.rare.datagrams.inherited {
		return 0
	}
	var batch dgram.Batch // awaited work may be using the socket's own
	for n := 0; n < drainDatagrams && dgram.Of(s.loop.kernel).Receive(int(s.fd), &batch) == 0; n += len(batch.Datagrams) {
		for _, d := range batch.Datagrams {
			size += len(d.Data)
		}
	}
	return size
}
