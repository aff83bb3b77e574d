package loop

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

const (
	acceptsPerTurn = 128
	acceptsAtClose = 1 << 16 // a backlog's worth, so that a flood cannot hold up a shutdown
	acceptRetry    = 50 * time.Millisecond
	acceptLogEvery = 10 * time.Second
)

// An acceptor takes connections from one listening socket.
type acceptor struct {
	binding
	token    int32
	watched  poll.Ready
	retry    timer
	quietTil time.Duration // of the log
	shortage int           // see makeRoom
	shortAt  time.Duration

	wildcard bool           // connections differ in their local address
	lastIP   netip.AddrPort // most share it, so they share one net.Addr
	last     net.Addr
}

func newAcceptor(b binding) error {
	a := &acceptor{binding: b, watched: poll.Readable, last: b.Local}
	if tcp, ok := b.Local.(*net.TCPAddr); ok {
		a.wildcard = tcp.IP == nil || tcp.IP.IsUnspecified()
	}
	a.retry.fire = func() { a.watch(poll.Readable) }
	a.token = b.loop.enroll(a)
	if err := b.loop.poller.Add(b.FD, a.token, a.watched); err != nil {
		a.shutdown(abortAll)
		return err
	}
	return nil
}

func (a *acceptor) watching() (int, poll.Ready) { return a.FD, a.watched }

func (a *acceptor) watch(interest poll.Ready) {
	err := a.loop.poller.Modify(a.FD, a.token, interest)
	if err == nil {
		a.watched = interest
	}
	if err != nil || interest == 0 {
		a.loop.timers.arm(&a.retry, a.loop.now+acceptRetry)
	}
}

func (a *acceptor) ready(poll.Ready) { a.accept(acceptsPerTurn) }

func (a *acceptor) shutdown(p phase) {
	if p != abortAll && a.listener.inherited == nil {
		a.accept(acceptsAtClose) // these clients have connected, and may have sent
	}
	l := a.loop
	l.timers.disarm(&a.retry)
	l.poller.Remove(a.FD)
	l.dismiss(a.token)
	a.close(l.kernel)
}

func (a *acceptor) accept(limit int) {
	for i := range limit {
		fd, remote, errno := a.loop.kernel.Accept(a.FD, a.options)
		switch errno {
		case 0:
			if a.listener.config.Proxy != nil {
				a.greet(fd, remote)
			} else {
				a.admit(fd, nil, remote)
			}
		case syscall.ECONNABORTED, syscall.EPROTO, syscall.EINTR: // about that one client
		case syscall.EAGAIN:
			return
		default:
			// Most likely there are no descriptors left. The clients wait in the
			// backlog, where the poller would go on reporting them. Only the first
			// failure shows that there are any.
			if i == 0 && (errno == syscall.EMFILE || errno == syscall.ENFILE) {
				a.makeRoom()
			}
			a.complain("cannot accept; trying again shortly", os.NewSyscallError("accept", errno))
			a.loop.countAcceptError(&a.listener.site)
			a.watch(0)
			return
		}
	}
}

// complain logs a condition that can last, now and then.
func (a *acceptor) complain(msg string, err error) {
	if l := a.loop; l.now >= a.quietTil {
		a.quietTil = l.now + acceptLogEvery
		l.report(msg, err, a.listener.label)
	}
}

// admit is given a local address only if that is not the socket's own.
func (a *acceptor) admit(fd int, local net.Addr, remote netip.AddrPort) {
	ln, l := a.listener, a.loop
	l.enter(&ln.site)
	err := ln.admit(func() net.Addr { return peerAddr(remote) })
	admitted := err == nil
	if admitted {
		if err = a.handOver(fd, local, remote); err == nil {
			l.countOpened(&ln.site)
			return
		}
	}
	l.countRefused(&ln.site, err, admitted)
	if _, panicked := asPanic(err); panicked {
		l.report("cannot admit a connection", err, ln.label)
	} else if errors.Is(err, errTooMany) {
		a.complain("refusing connections", err)
	}
	l.kernel.Close(fd, ln.options.Linger)
}

// handOver gives an admitted connection to its loop.
func (a *acceptor) handOver(fd int, given net.Addr, remote netip.AddrPort) (err error) {
	ln, worker, local := a.listener, a.loop, a.localAddr(fd, given)
	if ln.config.ReusePort && sys.ReusePortBalances {
		worker.connections.Add(1)
	} else if worker, err = ln.config.Workers.assign(remote); err != nil {
		a.loop.connections.Add(1) // for leave to take back
		ln.leave(a.loop)
		return err
	}
	if worker == a.loop {
		ln.adopt(worker, fd, local, remote)
	} else if !worker.tell(func() { ln.adopt(worker, fd, local, remote) }) {
		ln.leave(worker)
		return ErrClosed
	}
	return nil
}

func (a *acceptor) localAddr(fd int, given net.Addr) net.Addr {
	if given != nil {
		return given
	}
	if a.wildcard {
		if ip := a.loop.kernel.LocalAddr(fd); ip != a.lastIP {
			a.lastIP, a.last = ip, net.TCPAddrFromAddrPort(ip)
		}
	}
	return a.last
}

// adopt runs on the loop that is to serve the connection.
func (ln *listener) adopt(l *reactor, fd int, local net.Addr, remote netip.AddrPort) {
	s, err := ln.newSocket(l)
	if err != nil {
		l.report("constructor failed", err, ln.label)
		l.kernel.Close(fd, ln.options.Linger)
		l.countUnbuilt(&ln.site, err)
		ln.leave(l)
		return
	}
	s.local, s.remote = local, remote
	s.open(fd)
}
