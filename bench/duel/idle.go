//go:build linux

package duel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

// Idle is Conns connections that each make one exchange and then stay silent.
type Idle struct {
	Exchange Exchange
	Call     *Call // made on HTTP/2, in place of the Exchange
	Conns    int
	Secured  bool          // with TLS, as the workload of that name
	Settle   time.Duration // for the server to finish what the connections started
	Watch    time.Duration // over which its CPU time is then measured
}

// A Footprint is what idle connections cost a server.
type Footprint struct {
	Warm, Loaded int     // resident bytes, before the connections and with them
	Busy         float64 // its share of a core while they were silent
}

// MeasureIdle warms s up, and measures what w adds to it.
func MeasureIdle(ctx context.Context, s *Server, w Idle) (f Footprint, err error) {
	// These are few and stay open, so that they leave little free memory for the
	// idle connections to hide in.
	warm, err := s.warmUp(ctx, w.workload(16))
	if err != nil {
		return f, err
	}
	defer warm.Close()
	if f.Warm, err = s.Resident(); err != nil {
		return f, err
	}

	idlers := make([]idler, 0, w.Conns)
	defer func() {
		for _, c := range idlers {
			c.socket.close()
		}
	}()
	open := w.opener(s.Port)
	for i := range w.Conns {
		c, err := open()
		if err == nil {
			idlers = append(idlers, c)
			err = c.exchange()
		}
		if errors.Is(err, unix.EMFILE) {
			return f, fmt.Errorf("%d connections need a higher `ulimit -Hn`: %w", w.Conns, err)
		} else if err != nil {
			return f, fmt.Errorf("connection %d: %w", i+1, err)
		}
	}

	if err := sleep(ctx, w.Settle); err != nil {
		return f, err
	}
	if f.Busy, err = s.watch(ctx, w.Watch); err != nil {
		return f, err
	}
	if f.Loaded, err = s.Resident(); err != nil {
		return f, err
	}
	// A server that dropped its connections would look frugal.
	for i, c := range idlers {
		if err := c.check(); err != nil {
			return f, fmt.Errorf("idle connection %d: %w", i+1, err)
		}
	}
	return f, nil
}

// workload keeps some connections of w's kind busy.
func (w Idle) workload(conns int) Workload {
	switch {
	case w.Call != nil:
		return Multiplexed{Call: *w.Call, Conns: conns, Depth: 1, Secured: w.Secured}
	case w.Secured:
		return Secured{Exchange: w.Exchange, Conns: conns, Depth: 1}
	}
	return Pipelined{Exchange: w.Exchange, Conns: conns, Depth: 1}
}

// An idler is a connection that makes one exchange, and is later checked to be still open.
type idler struct {
	socket          socket
	exchange, check func() error
}

func (w Idle) opener(port int) func() (idler, error) {
	if w.Call != nil {
		script, buffer := newScript(*w.Call, w.Secured), newH2Buffer()
		return func() (idler, error) { return openH2Idler(port, script, buffer) }
	}
	buffer := w.Exchange.buffer()
	return func() (idler, error) {
		c, err := w.Exchange.dial(port)
		return idler{c, func() error { return w.exchange(c, buffer) }, func() error {
			got, err := c.receive(buffer)
			if len(got) > 0 {
				return errSurplus
			}
			return err
		}}, err
	}
}

func openH2Idler(port int, s *script, buffer []byte) (idler, error) {
	c, err := dialH2(port, s, 1, buffer)
	if err != nil {
		return idler{}, err
	}
	exchange := func() error {
		if err := c.begin(time.Now()); err != nil {
			return err
		}
		return c.await(buffer, func() bool { return c.waiting == 0 })
	}
	// The first read may bring a late ping, with a close behind it.
	check := func() error { return cmp.Or(c.receive(buffer), c.receive(buffer)) }
	return idler{c.socket, exchange, check}, nil
}

func (w Idle) exchange(c socket, buffer []byte) error {
	if !w.Secured {
		_, err := w.Exchange.roundTrip(c, buffer)
		return err
	}
	t, got := newTunnel(c), buffer[:len(w.Exchange.Reply)]
	if err := t.send([]byte(w.Exchange.Request)); err != nil {
		return err
	}
	if _, err := io.ReadFull(t.conn, got); err != nil {
		return err
	}
	if string(got) != w.Exchange.Reply {
		return wrongReply(got)
	}
	return nil
}

// watch returns the share of the next d for which the server runs.
func (s *Server) watch(ctx context.Context, d time.Duration) (float64, error) {
	begin := time.Now()
	before, err := s.cpuTime()
	if err != nil {
		return 0, err
	}
	if err := sleep(ctx, d); err != nil {
		return 0, err
	}
	after, err := s.cpuTime()
	return float64(after-before) / float64(time.Since(begin)), err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
