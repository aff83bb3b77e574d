//go:build linux

package duel

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Churn is a closed loop of short connections, InFlight at a time. Each makes
// one exchange, sends FIN and waits for the server's, so that the server's close
// is inside the measurement. A request in its samples is one connection.
//
// Closing first leaves the client in TIME_WAIT, which would use up the ports
// within a second. A reset would avoid that, but would measure the server's error
// path. So the clients take turns on a small ring of ports: Linux lets a socket
// bound to a port replace that port's TIME_WAIT at once, if TCP timestamps are on.
type Churn struct {
	Exchange Exchange
	InFlight int
}

// portsPerClient rests a port for long enough that the server's kernel has
// finished with its last connection.
const portsPerClient = 4

type churnLoad struct {
	poller    *poller
	batch     *batch
	port      int
	visits    []visit
	resting   chan int // local ports, longest unused first; 0 is one not chosen yet
	latencies []time.Duration
}

// A visit is one short connection.
type visit struct {
	client
	localPort      int
	open, answered bool
}

// Open checks that the server answers.
func (w Churn) Open(port int) (Load, error) {
	if w.Exchange.Handshake != nil {
		return nil, errors.New("a connection that churns makes one exchange, and no handshake")
	}
	batch, err := w.Exchange.batch(port, 1)
	if err != nil {
		return nil, err
	}
	poller, err := newPoller()
	if err != nil {
		return nil, err
	}
	l := &churnLoad{poller: poller, batch: batch, port: port, visits: make([]visit, w.InFlight), resting: make(chan int, w.InFlight*portsPerClient)}
	for i := range l.visits {
		l.visits[i].got = batch.buffer()
	}
	for range cap(l.resting) {
		l.resting <- 0
	}
	return l, nil
}

func (l *churnLoad) Run(d time.Duration) (Sample, error) {
	l.latencies = l.latencies[:0]
	begin := time.Now()
	for i := range l.visits {
		if err := l.connect(i); err != nil {
			return Sample{}, err
		}
	}
	for waiting := len(l.visits); waiting > 0; {
		if time.Since(begin) > d+patience {
			return Sample{}, fmt.Errorf("%d connections got no answer, or no close, in %v", waiting, patience)
		}
		events, err := l.poller.ready()
		if err != nil {
			return Sample{}, err
		}
		for _, event := range events {
			done, err := l.advance(&l.visits[event.Fd])
			switch {
			case done && time.Since(begin) >= d:
				waiting--
			case done:
				err = l.connect(int(event.Fd))
			}
			if err != nil {
				return Sample{}, err
			}
		}
	}
	return newSample(l.latencies, 1, time.Since(begin)), nil
}

func (l *churnLoad) connect(i int) (err error) {
	v := &l.visits[i]
	*v = visit{client: client{got: v.got[:0], began: time.Now()}}
	if v.socket, err = newSocket(); err != nil {
		return err
	}
	v.open, v.stream = true, v.socket
	if v.localPort, err = v.socket.bind(<-l.resting); err != nil {
		return err
	}
	if err := v.socket.connect(l.port); errors.Is(err, unix.EADDRNOTAVAIL) {
		return fmt.Errorf("reusing a port in TIME_WAIT needs net.ipv4.tcp_timestamps: %w", err)
	} else if err != nil {
		return err
	}
	if err := v.socket.send(l.batch.requests); err != nil {
		return err
	}
	return l.poller.add(v.socket, i)
}

// advance reads from v and reports whether the visit is over.
func (l *churnLoad) advance(v *visit) (done bool, err error) {
	answered, err := v.receive(l.batch)
	switch {
	case answered:
		v.answered = true
		return false, os.NewSyscallError("shutdown", unix.Shutdown(int(v.socket), unix.SHUT_WR))
	case v.answered && errors.Is(err, errClosed):
		v.socket.close()
		v.open = false
		l.resting <- v.localPort
		l.latencies = append(l.latencies, time.Since(v.began))
		return true, nil
	}
	return false, err
}

func (l *churnLoad) Close() {
	for _, v := range l.visits {
		if v.open {
			v.socket.close()
		}
	}
	l.poller.close()
}

// bind gives s the port, or a free one if that is 0 or has been taken since its
// TIME_WAIT ran out.
func (s socket) bind(port int) (int, error) {
	if err := unix.SetsockoptInt(int(s), unix.SOL_SOCKET, unix.SO_REUSEADDR, 1); err != nil {
		return 0, os.NewSyscallError("setsockopt", err)
	}
	if port != 0 && unix.Bind(int(s), &unix.SockaddrInet4{Addr: loopback, Port: port}) == nil {
		return port, nil
	}
	if err := unix.Bind(int(s), &unix.SockaddrInet4{Addr: loopback}); err != nil {
		return 0, os.NewSyscallError("bind", err)
	}
	addr, err := unix.Getsockname(int(s))
	if err != nil {
		return 0, os.NewSyscallError("getsockname", err)
	}
	return addr.(*unix.SockaddrInet4).Port, nil
}
