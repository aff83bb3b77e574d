package nethttp

import (
	"cmp"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	// tidyEvery is how long a tunnel may keep large buffers that are empty.
	tidyEvery = time.Second
	// stoppingGrace is how long into a shutdown a tunnel waits for input. It allows a
	// handler that heeds loop.Stopping to hear the answer to its farewell.
	stoppingGrace = time.Second
	stoppingPoll  = 10 * time.Millisecond
)

// A tunnel is the pipeline of a hijacked connection, and so the loop's side of a
// [hijacked]. The socket stays on the loop, and with it TLS, the limits and the metrics.
type tunnel struct {
	local, remote net.Addr
	cancel        context.CancelFunc // of the request
	woken         atomic.Bool

	// The loop's own.
	scope   gen.Scope
	owner   conn.Request // learns of the close, whose event has to wait for the handler
	counted int          // against the server's budget
	tidying bool

	mu       sync.Mutex
	changed  sync.Cond
	in       inbox
	inEnd    error // follows what in has
	out      []byte
	outEnd   error
	deadline deadline // of writes
	shut     bool     // by CloseWrite
	closed   bool     // by Close
}

func newTunnel(local, remote net.Addr) *tunnel {
	t := &tunnel{local: local, remote: remote, in: inbox{flowing: true}}
	t.changed.L = &t.mu
	return t
}

// open takes the connection from old, while the handler is running.
func (t *tunnel) open(old *gen.Scope) {
	s := t.scope.Bind(t)
	s.Work().Duplex = true
	s.Work().Running++
	old.SwitchNow(s)
	s.Release(conn.HoldPressure)
	s.Begin(&t.owner, t, conn.Tag{})
	t.step()
}

// returned follows the handler. After a panic, nobody may be left to close.
func (t *tunnel) returned(failure error) {
	t.scope.Work().Running--
	t.scope.Wake()
	if failure != nil {
		t.step()
		t.scope.Ask(conn.Close, conn.Tag{}, failure)
	}
}

// Wake asks for a step, from any goroutine. It implements conn.Waiter.
func (t *tunnel) Wake() {
	if !t.woken.Swap(true) {
		t.scope.Transport().Worker.Tell(func() {
			t.woken.Store(false)
			t.step()
		})
	}
}

// step does on the loop whatever the connection's user is waiting for.
func (t *tunnel) step() {
	s := &t.scope
	if s.Closing() {
		return
	}
	t.mu.Lock()
	shut, closed, flowing := t.shut, t.closed, t.in.flowing
	var output []byte
	if len(t.out) > 0 && (s.Writable() || shut || closed) {
		output, t.out = append(s.Buffer(), t.out...), t.out[:0]
		t.changed.Broadcast()
	}
	if s.Transport().Flow == conn.Broken || s.WritesShut() && !shut {
		t.outEnd = cmp.Or[error](s.Cause(), syscall.EPIPE)
		t.changed.Broadcast()
	}
	t.mu.Unlock()

	if output != nil {
		_ = s.Commit(output) // which has aborted, if it fails
	}
	switch {
	case closed:
		s.Ask(conn.Close, conn.Tag{}, nil)
	case shut && !s.WritesShut():
		s.Ask(conn.CloseWrite, conn.Tag{}, nil)
	}
	if flowing {
		s.Release(conn.HoldCodecPause)
	}
	t.recount()
}

// Read implements conn.Pipeline, as does Event.
func (t *tunnel) Read(in []byte) (int, error) {
	t.mu.Lock()
	t.in.add(in)
	t.in.flowing = t.in.data.Len() < readAhead
	if !t.in.flowing {
		t.scope.Hold(conn.HoldCodecPause)
	}
	t.changed.Broadcast()
	t.mu.Unlock()
	t.recount()
	return len(in), nil
}

// Event handles the idle events by doing nothing: only its user knows the protocol's silences.
func (t *tunnel) Event(e gen.Event, _ error) error {
	switch e {
	case gen.EventWritable:
		t.step()
	case gen.EventEOF:
		t.endInput(io.EOF)
	case gen.EventShutdown:
		t.scope.After(stoppingGrace, conn.Tag{}, t.stopReading)
	}
	return nil
}

// stopReading waits for a pause in the input, so that nothing that has arrived is lost.
func (t *tunnel) stopReading() error {
	if transport := t.scope.Transport(); transport.Leftovers()+transport.Unread() > 0 {
		t.scope.After(stoppingPoll, conn.Tag{}, t.stopReading)
		return nil
	}
	t.scope.Hold(conn.HoldPause)
	t.endInput(loop.ErrShutdown)
	return nil
}

func (t *tunnel) endInput(cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inEnd = cmp.Or(t.inEnd, cause)
	t.changed.Broadcast()
}

// Canceled implements conn.Owner. The context outlasts a Close, as in net/http.
func (t *tunnel) Canceled() {
	cause := cmp.Or(t.scope.Cause(), loop.ErrClosed)
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.cancel()
	}
	t.inEnd, t.outEnd, t.out = cmp.Or(t.inEnd, cause), cause, nil
	t.changed.Broadcast()
}

// recount tells the server's budget what the tunnel holds.
func (t *tunnel) recount() {
	t.mu.Lock()
	size := t.in.memory() + cap(t.out)
	t.mu.Unlock()
	kept.Resize(&t.scope, t.counted, size)
	t.counted = size
	if size > kept.Small && !t.tidying {
		t.tidying = true
		t.scope.After(tidyEvery, conn.Tag{}, t.tidy)
	}
}

func (t *tunnel) tidy() error {
	t.mu.Lock()
	if t.in.data.Len() == 0 {
		t.in.free()
	}
	if len(t.out) == 0 {
		t.out = nil
	}
	t.mu.Unlock()
	t.tidying = false
	t.recount()
	return nil
}
