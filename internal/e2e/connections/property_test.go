package connections

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

// The model: a client sends numbered lines, each of which tells the handler what
// to do before it echoes the line. The handler must see a prefix of them, and the
// client a prefix of the echoes. Unless somebody resets, nothing is missing up to
// the first line that closes.

const (
	opEcho   = 'e'
	opPause  = 'p' // until a timer
	opAwait  = 'a'
	opTask   = 't' // pause, and answer from another goroutine
	opClose  = 'c'
	opAbort  = 'x'
	opFinish = 'f' // CloseWrite
)

func obey(c Conn, msg []byte) error {
	resume := func(c Conn) error { c.Resume(); return nil }
	switch msg[0] {
	case opPause:
		c.Pause()
		c.After(time.Duration(len(msg)%3)*100*time.Microsecond, resume)
	case opAwait:
		return c.Await(noWork, func(c Conn, _ error) error { return c.Write(msg) })
	case opTask:
		c.Pause()
		ref, own := c.Ref(), bytes.Clone(msg)
		go func() { _ = ref.Do(func(c Conn) { _ = c.Write(own); c.Resume() }) }()
		return nil
	case opClose:
		defer c.Close(nil)
	case opAbort:
		defer c.Abort(errTest)
	case opFinish:
		defer func() { _ = c.CloseWrite() }()
	}
	if err := c.Write(msg); !errors.Is(err, loop.ErrClosed) {
		return err
	}
	return nil
}

// A plan is one connection's input, and what the model expects of it.
type plan struct {
	input, handled, echoed []byte
	aborts                 bool
	resetAfter             int // bytes of input; negative for never
}

func newPlan(r *rand.Rand) plan {
	p := plan{resetAfter: -1}
	count := 1 + r.IntN(60)
	ending, endAt := []byte{opEcho, opEcho, opClose, opAbort, opFinish}[r.IntN(5)], r.IntN(count)
	for i := range count {
		op := []byte{opEcho, opEcho, opEcho, opPause, opAwait, opTask}[r.IntN(6)]
		if i == endAt {
			op = ending
		} else if i > endAt && ending == opFinish && op == opAwait {
			op = opPause // the reply would fail, and close
		}
		size := r.IntN([]int{8, 8, 300, 5000, 100_000}[r.IntN(5)])
		line := fmt.Appendf(nil, "%c%d %s\n", op, i, bytes.Repeat([]byte{byte('A' + r.IntN(26))}, size))
		p.input = append(p.input, line...)
		if i <= endAt || ending == opEcho {
			p.echoed = p.input
		}
		if i <= endAt || ending == opEcho || ending == opFinish {
			p.handled = p.input
		}
	}
	if p.aborts = ending == opAbort; r.IntN(4) == 0 {
		p.resetAfter = r.IntN(len(p.input))
	}
	return p
}

func pieceSize(r *rand.Rand) int { return 1 + r.IntN([]int{4, 200, 20_000, 100_000}[r.IntN(4)]) }

func (p plan) send(conn peer, r *rand.Rand) {
	rest := p.input
	if p.resetAfter >= 0 {
		rest = rest[:p.resetAfter]
	}
	for len(rest) > 0 {
		n, err := conn.Write(rest[:min(pieceSize(r), len(rest))])
		if err != nil {
			return // the reader sees why
		}
		if rest = rest[n:]; r.IntN(4) == 0 {
			runtime.Gosched()
		}
	}
	if p.resetAfter >= 0 {
		conn.crash()
	} else {
		conn.endOutput()
	}
}

func receive(conn net.Conn, r *rand.Rand) (got []byte, err error) {
	for space := make([]byte, 100_000); err == nil; {
		var n int
		n, err = conn.Read(space[:pieceSize(r)])
		if got = append(got, space[:n]...); r.IntN(40) == 0 {
			time.Sleep(time.Millisecond) // lets the output back up
		}
	}
	return got, err
}

type record struct {
	handled []byte
	closed  chan error
}

func TestAgainstTheModel(t *testing.T) { playSeeds(t, 45) }

func TestAgainstTheModel_Slow(t *testing.T) { playSeeds(t, 240) }

func playSeeds(t *testing.T, seeds uint64) {
	const atOnce = 3
	var records sync.Map
	recordOf := func(c Conn) *record {
		r, _ := records.LoadOrStore(c, &record{closed: make(chan error, 2)})
		return r.(*record)
	}
	s := start(t, Script{Hooks: Hooks{
		Message: func(c Conn, msg []byte) error {
			r := recordOf(c)
			equal(t, "a message after OnClose", len(r.closed), 0)
			r.handled = append(append(r.handled, msg...), '\n')
			return obey(c, msg)
		},
		Close: func(c Conn, cause error) { recordOf(c).closed <- cause },
	}})
	for first := uint64(0); first < seeds && !t.Failed(); first += atOnce {
		var running sync.WaitGroup
		for seed := first; seed < first+atOnce; seed++ {
			p := s.connect([]net.Addr{s.NarrowAddr(), s.PlainAddr(), s.SecureAddr()}[seed%3])
			running.Go(func() {
				if err := play(seed, p, recordOf(p.c)); err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
			})
		}
		running.Wait()
		records.Clear()
	}
}

func play(seed uint64, conn peer, r *record) error {
	p := newPlan(rand.New(rand.NewPCG(seed, 0)))
	var sending sync.WaitGroup
	sending.Go(func() { p.send(conn, rand.New(rand.NewPCG(seed, 1))) })
	got, end := receive(conn.Conn, rand.New(rand.NewPCG(seed, 2)))
	sending.Wait()
	var cause error
	select {
	case cause = <-r.closed:
	case <-time.After(testkit.Patience):
		return errors.New("no OnClose")
	}
	switch {
	case !bytes.HasPrefix(p.handled, r.handled):
		return errors.New("the handler was given what was not sent")
	case !bytes.HasPrefix(p.echoed, got):
		return errors.New("the client received what was not written")
	case p.resetAfter >= 0:
		return nil
	case len(r.handled) < len(p.handled):
		return fmt.Errorf("%d bytes handled of %d, and then: %w", len(r.handled), len(p.handled), cause)
	case p.aborts && errors.Is(cause, errTest):
		return nil
	case p.aborts || cause != nil || !errors.Is(end, io.EOF) || len(got) < len(p.echoed):
		return fmt.Errorf("%d bytes received of %d, and then: %w", len(got), len(p.echoed), errors.Join(end, cause))
	}
	return nil
}
