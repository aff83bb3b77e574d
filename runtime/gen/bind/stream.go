package bind

import (
	"net/netip"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// A stream is the Lease of a TCP or Unix socket. It is its acceptor's Kernel too, so
// that Free can take the socket away while the loop is accepting from it.
type stream struct {
	sys.Kernel
	binding  server.Binding
	acceptor server.Acceptor
	onClosed func()

	mu      sync.Mutex
	freed   bool     // the socket is gone
	closed  bool     // and so is its descriptor, which only the loop closes
	waiting []client // that Free took from the backlog
}

type client struct {
	fd   int
	peer netip.AddrPort
}

func newStream(b server.Binding, closed func()) *stream {
	s := &stream{Kernel: b.Kernel, binding: b, onClosed: closed}
	s.binding.Kernel, s.binding.Unlink = s, nil
	if b.Unlink != nil {
		s.binding.Unlink = sync.OnceFunc(b.Unlink) // later, the path may be another Bind's
	}
	return s
}

func (s *stream) Serve() error { return s.acceptor.Open(s.binding) }

func (s *stream) Discard() { s.binding.Close() }

// Free empties the backlog, whose clients the close would reset.
func (s *stream) Free() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if s.binding.Unlink != nil {
		s.binding.Unlink()
	}
	for range server.AcceptsAtClose {
		fd, peer, errno := s.Kernel.Accept(s.binding.FD, s.binding.Options)
		if errno == 0 {
			s.waiting = append(s.waiting, client{fd, peer})
		} else if errno != syscall.ECONNABORTED && errno != syscall.EPROTO && errno != syscall.EINTR {
			break
		}
	}
	vacate(s.Kernel, s.binding.FD)
	s.freed = true
	s.onClosed()
}

func (s *stream) Retire() {
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if !closed {
		s.acceptor.Shutdown(executor.StopAccepting)
	}
}

// Accept implements sys.Kernel for the listening socket.
func (s *stream) Accept(fd int, o *sys.Options) (int, netip.AddrPort, syscall.Errno) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.freed:
		return s.Kernel.Accept(fd, o)
	case len(s.waiting) == 0:
		return -1, netip.AddrPort{}, syscall.EAGAIN
	}
	c := s.waiting[0]
	s.waiting = s.waiting[1:]
	return c.fd, c.peer, 0
}

// Close implements sys.Kernel for the listening socket.
func (s *stream) Close(fd int, linger *time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Kernel.Close(fd, linger)
	for _, c := range s.waiting { // only if the socket could not be served, or a stop has overtaken it
		s.Reset(c.fd)
	}
	s.closed, s.waiting = true, nil
	if !s.freed {
		s.onClosed()
	}
}

// vacate closes the socket of fd, and leaves fd open on one that does nothing. A poller
// knows the number until its loop hears, so no other socket may have it before then.
// With no descriptor to spare, the socket stays until the loop closes fd.
func vacate(k sys.Kernel, fd int) {
	if simulated, ok := k.(interface{ Vacate(fd int) }); ok {
		simulated.Vacate(fd)
		return
	}
	// A system call of the loop's, or a child that has yet to exec, may keep the socket
	// alive a moment longer. On Linux this has it stop listening even so.
	_ = unix.Shutdown(fd, unix.SHUT_RD)
	syscall.ForkLock.RLock() // so that no child inherits either
	defer syscall.ForkLock.RUnlock()
	blank, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
	if err != nil {
		return
	}
	_ = unix.Dup2(blank, fd) // cannot fail, since both are open
	unix.CloseOnExec(fd)
	k.Close(blank, nil)
}
