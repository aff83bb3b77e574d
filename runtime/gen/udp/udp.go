// Package udp is the channel of a UDP socket: a listener's, whose one pipeline serves
// every sender, or a client's. It is for generated code.
package udp

import (
	"io"
	"net"
	"os"
	"syscall"
	"unique"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
)

// Listener makes a listener's sockets UDP ones.
type Listener struct{}

// Attach implements server.Part.
func (Listener) Attach(s *server.Server, ln *server.Listener) error {
	ln.Inherit = dgram.Inherit
	ln.Listen = func(k sys.Kernel, network, address string, l sys.ListenOptions, o *sys.Options) (sys.Endpoint, error) {
		return listen(&s.Resources, k, network, address, l, o)
	}
	ln.Serve = func(b server.Binding) error { return serve(b, nil) }
	return nil
}

// serve runs on the binding's loop. The lease is nil for an address from the start.
func serve(b server.Binding, l *lease) error {
	p := b.Place
	scope, err := p.Build()
	if err != nil {
		if l != nil {
			l.Discard()
		} else {
			b.Close()
		}
		return err
	}
	p.Site.Open.Add(1)
	p.Loop.Connections.Add(1)
	s := NewSocket(p, scope)
	s.Local, s.inherited = b.Local, b.Options.Inherited
	if l != nil {
		s.lease, l.socket = l, s
	}
	s.Open(b.FD)
	if s.Ended() { // the poller refused it
		return scope.Cause()
	}
	return nil
}

// A Socket reads and writes datagrams.
type Socket struct {
	conn.Transport
	kernel    dgram.Kernel
	inherited bool   // so a shutdown leaves what it has not read
	lease     *lease // nil unless it was bound while the server ran

	batch dgram.Batch
	next  int         // in the batch
	rest  []byte      // of the datagram in hand
	from  conn.Sender // of that datagram
	drops drops

	outgoing   []outgoing
	sent       int  // of outgoing
	failing    bool // the OnErrors are hearing of a datagram that was not sent
	unanswered int  // datagrams taken, less those written since

	toDrain  int            // datagrams that a drain may still take in
	deadline executor.Timer // of a close whose output does not leave
}

// NewSocket returns a socket on its loop, with no descriptor yet.
func NewSocket(p *conn.Place, scope *conn.Scope) *Socket {
	s := new(Socket)
	s.Join(s, p, scope)
	s.UseDatagrams()
	s.deadline.Fire = func() { s.Abort(conn.ErrCloseTimeout) }
	return s
}

// Open implements conn.Channel.
func (s *Socket) Open(fd int) {
	s.kernel = dgram.Of(s.Loop.Kernel)
	s.openDrops(fd)
	s.Adopt(fd)
	s.Scope().Open()
}

// Peer implements conn.Channel.
func (s *Socket) Peer(from conn.Sender) net.Addr {
	if from == (conn.Sender{}) {
		return nil
	}
	return net.UDPAddrFromAddrPort(from.Value().Remote)
}

// Ready implements conn.Channel.
func (s *Socket) Ready(r poll.Ready) {
	if s.FD() < 0 || s.Ended() {
		return
	}
	due := s.Notice(r)
	switch {
	case r == poll.Writable:
	case s.wantsInput():
		s.receive()
	default:
		s.RefuseInput()
		s.expectDrops()
		if r&poll.Failed != 0 {
			s.failed(s.Loop.Kernel.Err(s.FD()))
		}
	}
	if !due {
		s.Settle()
	}
}

// Settle does all that the socket's state calls for.
func (s *Socket) Settle() {
	scope := s.Scope()
	if s.Undecoded {
		s.consume()
	}
	if s.lease != nil {
		s.lease.takeBacklog()
	}
	if s.MayFlush() {
		s.Flush()
	}
	s.Flushed()
	scope.StartAwaited()
	relieved := s.Unwritable() && s.Relieve()
	if relieved && scope.Writable() {
		scope.Emit(conn.EventWritable)
	}
	s.windDown()
	s.Rest(s.wantsInput())
}

func (s *Socket) wantsInput() bool {
	return !s.Scope().Held() && !s.Undecoded && !s.leavesInput()
}

// leavesInput reports whether what comes is for whoever has the address next: another
// process after a shutdown, or another Bind after a Close.
func (s *Socket) leavesInput() bool {
	return s.inherited && s.Scope().Warned() || s.lease != nil && s.lease.deaf.Load()
}

// CatchUp implements conn.Channel.
func (s *Socket) CatchUp() {
	if s.Undecoded {
		s.consume()
	}
	if s.wantsInput() {
		s.receive()
	}
}

// receive reports whether there was anything.
func (s *Socket) receive() bool {
	errno := s.kernel.Receive(s.FD(), &s.batch)
	s.next = 0
	if errno != 0 {
		s.failed(errno)
		return false
	}
	s.expectDrops()
	s.toDrain -= len(s.batch.Datagrams)
	s.BytesIn += size(s.batch.Datagrams)
	s.Scope().NoteTraffic(conn.EventReadIdle)
	s.consume()
	return true
}

func size(datagrams []dgram.Datagram) (n int) {
	for _, d := range datagrams {
		n += len(d.Data)
	}
	return n
}

// failed gives the OnErrors what the network said of an earlier datagram: most often
// that nothing listens where a client dialed.
func (s *Socket) failed(errno syscall.Errno) {
	if errno != 0 && !conn.WouldBlock(errno) {
		s.Scope().Conclude(os.NewSyscallError("recv", errno))
	}
}

// consume decodes the batch. A hold leaves it where it is, which also keeps the memory
// of an awaited message intact.
func (s *Socket) consume() {
	scope := s.Scope()
	s.Undecoded = true
	for !scope.Held() {
		if s.consumed() {
			s.Undecoded, scope.Sender = false, conn.Sender{}
			return
		}
		if len(s.rest) == 0 {
			s.takeNext()
		}
		scope.Sender = s.from
		s.decode()
	}
}

func (s *Socket) consumed() bool { return len(s.rest) == 0 && s.next >= len(s.batch.Datagrams) }

func (s *Socket) takeNext() {
	d := s.batch.Datagrams[s.next]
	s.next, s.rest = s.next+1, d.Data
	s.unanswered++
	if s.Site.Shared && (s.from == conn.Sender{} || s.from.Value() != d.From) {
		s.from = unique.Make(d.From)
	}
}

// decode gives up the rest of a datagram that it cannot read, since there is no
// telling where the next message begins.
func (s *Socket) decode() {
	in := s.rest
	n, err := s.Scope().Feed(in)
	s.rest = in[n:]
	cut := n == 0 && len(in) > 0 && !conn.IsDecodeError(err)
	if cut || conn.IsDecodeError(err) {
		s.CountLoss(len(in), 0)
		s.rest = nil
	}
	if cut {
		s.Scope().Refuse(io.ErrUnexpectedEOF)
	}
}
