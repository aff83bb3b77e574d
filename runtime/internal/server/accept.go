package server

import (
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

const (
	acceptsPerTurn = 128
	acceptRetry    = 50 * time.Millisecond
	acceptLogEvery = 10 * time.Second
	maxShortage    = 1024
)

// AcceptsAtClose is a backlog's worth, so that a flood cannot hold up a close.
const AcceptsAtClose = 1 << 16

// An Acceptor takes connections from one listening socket.
type Acceptor struct {
	Binding
	token    int32
	watched  poll.Ready
	retry    executor.Timer
	quietTil time.Duration // of the log
	shortage int           // see makeRoom
	shortAt  time.Duration

	wildcard bool           // connections differ in their local address
	lastIP   netip.AddrPort // most share it, so they share one net.Addr
	last     net.Addr
}

// Open runs on the binding's loop. If it fails, it has closed the socket.
func (a *Acceptor) Open(b Binding) error {
	a.Binding, a.watched, a.last = b, poll.Readable, b.Local
	if tcp, ok := b.Local.(*net.TCPAddr); ok {
		a.wildcard = tcp.IP == nil || tcp.IP.IsUnspecified()
	}
	a.retry.Fire = func() { a.watch(poll.Readable) }
	a.token = b.Place.Loop.Register(a)
	if err := b.Place.Loop.Poller.Add(b.FD, a.token, a.watched); err != nil {
		a.Shutdown(executor.AbortAll)
		return err
	}
	return nil
}

// Watching implements executor.Channel.
func (a *Acceptor) Watching() (int, poll.Ready) { return a.FD, a.watched }

// Tenant implements executor.Channel.
func (a *Acceptor) Tenant() *executor.Tenant { return a.Place.Tenant() }

func (a *Acceptor) watch(interest poll.Ready) {
	err := a.Place.Loop.Poller.Modify(a.FD, a.token, interest)
	if err == nil {
		a.watched = interest
	}
	if err != nil || interest == 0 {
		a.Place.Loop.Timers.Arm(&a.retry, a.Place.Loop.Now+acceptRetry)
	}
}

// Ready implements executor.Channel.
func (a *Acceptor) Ready(poll.Ready) { a.accept(acceptsPerTurn) }

// Shutdown implements executor.Channel.
func (a *Acceptor) Shutdown(p executor.Phase) {
	if p != executor.AbortAll && !a.Options.Inherited {
		a.accept(AcceptsAtClose) // these clients have connected, and may have sent
	}
	l := a.Place.Loop
	l.Timers.Disarm(&a.retry)
	l.Poller.Remove(a.FD)
	l.Deregister(a.token)
	a.Close()
}

func (a *Acceptor) accept(limit int) {
	for i := range limit {
		fd, remote, errno := a.Kernel.Accept(a.FD, a.Options)
		switch errno {
		case 0:
			a.Listener.Greet(a, fd, remote)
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
			a.Complain("cannot accept; trying again shortly", os.NewSyscallError("accept", errno))
			a.Place.Count(conn.AcceptErrors, 1)
			a.watch(0)
			return
		}
	}
}

// Complain logs a condition that can last, now and then.
func (a *Acceptor) Complain(msg string, err error) {
	if l := a.Place.Loop; l.Now >= a.quietTil {
		a.quietTil = l.Now + acceptLogEvery
		a.Place.Worker.Report(msg, err, a.Listener.Label)
	}
}

// makeRoom has each loop close its oldest unused connections. How many clients
// wait is unknown, so the number doubles while that is not enough.
func (a *Acceptor) makeRoom() {
	now := a.Place.Loop.Now
	if now-a.shortAt > 4*acceptRetry {
		a.shortage = 0
	}
	a.shortage, a.shortAt = min(max(2*a.shortage, 1), maxShortage), now
	n := a.shortage
	for _, w := range a.Listener.Workers {
		w.Loop.Tell(func() { w.CloseUnused(n) })
	}
}

func admitAll(a *Acceptor, fd int, local net.Addr, remote netip.AddrPort) {
	a.Listener.Open.Add(1)
	a.HandOver(fd, local, remote)
}

// HandOver gives an admitted connection to its loop.
func (a *Acceptor) HandOver(fd int, local net.Addr, remote netip.AddrPort) {
	a.Place.Enter()
	if err := a.assign(fd, local, remote); err != nil {
		a.Fail(fd, err)
		return
	}
	a.Place.Count(conn.Opened, 1)
}

// Fail closes a connection that is refused through no fault of its own.
func (a *Acceptor) Fail(fd int, err error) {
	a.Place.Count(conn.RefusedError, 1)
	if executor.AsPanic(err) != nil {
		a.Place.Worker.Report("cannot admit a connection", err, a.Listener.Label)
	}
	a.Place.Loop.Kernel.Close(fd, a.Listener.Linger)
}

func (a *Acceptor) assign(fd int, local net.Addr, remote netip.AddrPort) (err error) {
	ln, worker := a.Listener, a.Place.Loop
	if a.PerLoop && sys.ReusePortBalances {
		worker.Connections.Add(1)
	} else if worker, err = (*executor.Group)(ln.Config.Workers).Assign(remote); err != nil {
		a.Place.Loop.Connections.Add(1) // for Leave to take back
		a.Place.Leave()
		return err
	}
	place := ln.Places[worker]
	if place == a.Place {
		adopt(place, fd, local, remote)
		return nil
	}
	told := place.Worker.Tell(func() { adopt(place, fd, local, remote) })
	if !told {
		place.Leave()
		return executor.ErrClosed
	}
	return nil
}

// LocalAddr returns the address that an accepted socket's peer asked for.
func (a *Acceptor) LocalAddr(fd int) net.Addr {
	if a.wildcard {
		if ip := a.Place.Loop.Kernel.LocalAddr(fd); ip != a.lastIP {
			a.lastIP, a.last = ip, net.TCPAddrFromAddrPort(ip)
		}
	}
	return a.last
}

// adopt runs on the loop that is to serve the connection.
func adopt(p *conn.Place, fd int, local net.Addr, remote netip.AddrPort) {
	var scope *conn.Scope
	var err error
	if p.Site.Security != nil {
		scope = p.Site.Security.Placeholder()
	} else {
		scope, err = p.Build()
	}
	if err != nil {
		p.Worker.Report("constructor failed", err, p.Site.Label)
		p.Loop.Kernel.Close(fd, p.Site.Linger)
		if p.Meter != nil {
			p.Meter.Closed(nil, err)
		}
		p.Leave()
		return
	}
	s := conn.NewStream(p, scope)
	s.Local, s.Remote = local, remote
	s.Open(fd)
}
