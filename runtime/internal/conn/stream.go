package conn

import (
	"net"
	"net/netip"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// A Stream is the Channel of a TCP or Unix connection.
type Stream struct {
	Transport
	Remote netip.AddrPort // of one that was accepted

	MidMessage bool // the peer was cut short, so it may still be sending
	wrote      bool // the kernel has taken something
	answered   bool // the handlers have written something
	finSent    bool
	forced     bool // the runtime has closed it, and has yet to see whether that loses input
}

// NewStream returns a stream on its loop, with no descriptor yet.
func NewStream(p *Place, scope *Scope) *Stream {
	s := new(Stream)
	s.Join(s, p, scope)
	return s
}

// Open implements Channel.
func (s *Stream) Open(fd int) {
	s.Adopt(fd)
	if s.Site.Security == nil || s.Ended() {
		s.scope.Open()
		return
	}
	s.Site.Security.Secure(s)
	s.Shutdown(s.Worker.Phase)
}

// Peer implements Channel.
func (s *Stream) Peer(Sender) net.Addr { return PeerAddr(s.Remote) }

// PeerAddr returns the address of an accepted connection's peer.
func PeerAddr(a netip.AddrPort) net.Addr {
	if !a.IsValid() {
		return &net.UnixAddr{Net: "unix", Name: "@"} // as net names a client that is not bound
	}
	return net.TCPAddrFromAddrPort(a)
}

// Ready implements Channel.
func (s *Stream) Ready(r poll.Ready) {
	if s.fd < 0 || s.Ended() {
		return
	}
	due := s.Notice(r)
	if r&poll.Hangup != 0 {
		s.noteHangup()
	}
	switch {
	case r == poll.Writable:
	case s.wantsInput():
		s.read()
	default:
		s.RefuseInput()
		if r&poll.Failed != 0 && !s.layerIs(LayerBusy) { // the handshake may yet yield a last message
			s.checkError()
		}
	}
	switch {
	case due:
	case s.Out != nil && s.Out.Len() <= smallOutput && !s.scope.Held():
		s.Loop.SettleSoon(s)
	default:
		s.Settle()
	}
}

// smallOutput is the most that stays in the cache while other sockets are served.
const smallOutput = 4 << 10

// Settle does all that the stream's state calls for.
func (s *Stream) Settle() {
	scope := s.scope
	if s.Undecoded && !scope.Held() {
		s.Consume(nil)
	}
	if scope.Closing() {
		s.sayFarewell()
		s.checkLoss()
	}
	if s.MayFlush() {
		s.Flush()
	}
	s.Flushed()
	if scope.HeldBy(HoldAwait) {
		scope.StartAwaited()
	} else if scope.HeldBy(HoldSwitch) && !scope.Closing() && !scope.Busy() && s.Stage == Connected {
		s.HandOver(scope.work.next)
		return
	}
	if s.Unwritable() {
		s.checkWritable()
	}
	if scope.state != serving || scope.WritesShut() {
		s.windDown()
	}
	if s.input != inputOpen {
		s.RefuseInput()
	}
	s.Rest(s.wantsInput())
}

// Shutdown implements Channel.
func (s *Stream) Shutdown(p executor.Phase) {
	switch {
	case p == executor.AbortAll:
		// The system could go on sending what lingers, but nobody would know whether that arrived.
		if s.life == lingering && s.Undelivered() > 1 { // the FIN counts as a byte
			s.life = live
		}
		s.AbortAtTimeout()
	case !s.scope.OwedWarning(p):
	case s.awaitsClient():
		s.Layer().Fail(ErrShutdown)
	case s.Stage == Connected: // the others come back here
		s.scope.Warn()
	}
}

// awaitsClient reports whether an accepted connection's handshake has used all
// that has arrived. To a shutdown that connection is as idle as any.
func (s *Stream) awaitsClient() bool {
	return s.Stage == Handshaking && !s.layerIs(LayerBusy) && !s.Site.Client && s.Unread() == 0
}
