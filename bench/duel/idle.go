//go:build linux

package duel

import (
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
	few := Pipelined{Exchange: w.Exchange, Conns: 16, Depth: 1}
	var warming Workload = few
	if w.Secured {
		warming = Secured(few)
	}
	warm, err := s.warmUp(ctx, warming)
	if err != nil {
		return f, err
	}
	defer warm.Close()
	if f.Warm, err = s.Resident(); err != nil {
		return f, err
	}

	sockets := make([]socket, 0, w.Conns)
	defer func() {
		for _, c := range sockets {
			c.close()
		}
	}()
	buffer := w.Exchange.buffer()
	for i := range w.Conns {
		c, err := w.Exchange.dial(s.Port)
		if err == nil {
			sockets = append(sockets, c)
			err = w.exchange(c, buffer)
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
	for i, c := range sockets {
		if got, err := c.receive(buffer); err != nil {
			return f, fmt.Errorf("idle connection %d: %w", i+1, err)
		} else if len(got) > 0 {
			return f, errSurplus
		}
	}
	return f, nil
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
