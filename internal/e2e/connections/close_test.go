package connections

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Each reply to a peer that has gone draws a reset.
func TestSendAndCloseAtOnce(t *testing.T) {
	input := lines(27 << 10 / 8)
	for _, awaits := range []bool{false, true} {
		t.Run(fmt.Sprint("awaits=", awaits), func(t *testing.T) {
			var got []byte
			record := func(msg []byte) []byte {
				got = append(append(got, msg...), '\n')
				return msg
			}
			s := start(t, Script{
				Serve: func(_ context.Context, msg []byte) ([]byte, error) { return record(msg), nil },
				Hooks: Hooks{Message: func(c Conn, msg []byte) error { return c.Write(record(msg)) }},
			})
			addr := s.NarrowAddr()
			if awaits {
				addr = s.ServedAddr()
			}
			p := s.connect(addr)
			release := p.block() // so that the FIN comes before any reply
			p.Send(input)
			testkit.Must(t, p.Close())
			release()
			_ = s.cause()
			equal(t, "the messages", string(got), input)
		})
	}
}

func sayAndClose(text string) func(Conn) error {
	return func(c Conn) error {
		defer c.Close(nil)
		return say(text)(c)
	}
}

func TestCloseSendsEverything(t *testing.T) {
	reply := strings.Repeat(big, 8)
	s := start(t, Script{Hooks: Hooks{Message: when("get", sayAndClose(reply))}})
	p := s.connect(s.PlainAddr())
	p.Send("get\nignored\n")
	equal(t, "the output", p.Rest(), reply+"\n")
	s.expectClose(nil)
}

func TestCloseWhileThePeerSends(t *testing.T) {
	for _, reply := range []string{"bye", big} {
		t.Run(fmt.Sprint(len(reply)), func(t *testing.T) {
			s := start(t, Script{Hooks: Hooks{Message: func(c Conn, _ []byte) error { return sayAndClose(reply)(c) }}})
			p := s.connect(s.PlainAddr())
			p.flood()
			equal(t, "the output", p.Rest(), reply+"\n")
			s.expectClose(nil)
		})
	}
}

// Many clients send a whole request before they read anything.
func TestCloseLetsThePeerFinishSending(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Message: when("put", sayAndClose("refused"))}})
	p := s.connect(s.PlainAddr())
	p.Send("put\n" + strings.Repeat(big, 8))
	equal(t, "the output", p.Rest(), "refused\n")
}

func TestLingersOnlyWhereOutputIsAtRisk(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(peer)
		lingers bool
	}{
		"nothing written":   {func(p peer) { p.Send("half") }, false},
		"all acknowledged":  {func(p peer) { p.ping(); p.Send("quiet\n") }, false},
		"peer is mid-frame": {func(p peer) { p.Send("ping\nhalf"); p.Expect("ping\n") }, true},
	} {
		t.Run(name, func(t *testing.T) {
			counts := make(chan int, 1)
			s := start(t, Script{Hooks: Hooks{
				Message: when("quiet", func(Conn) error { return nil }),
				Close: func(c Conn, _ error) {
					is(t, "Execute", c.Loop().Execute(func() { counts <- c.Loop().Connections() }), nil)
				},
			}})
			p := s.connect(s.PlainAddr())
			c.prepare(p)
			expectRest(t)
			p.on(func(c Conn) { c.Close(nil) })
			equal(t, "lingers", testkit.Receive(t, "OnClose", counts) == 1, c.lingers)
			p.until("the socket to go, though the peer stays", func(c Conn) bool { return c.Loop().Connections() == 0 })
		})
	}
}

const closeTimeout = 400 * time.Millisecond // of the listener hasty

func TestCloseTimeout(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Open: sayAndClose(big)}})
	begin, before := time.Now(), turns.Load()
	p := s.connect(s.HastyAddr())
	s.expectClose(loop.ErrCloseTimeout)
	equal(t, "early", time.Since(begin) < closeTimeout, false)
	equal(t, "spinning", turns.Load()-before > 500, false)
	p.expectReset()
}

func TestCloseWaitsForASlowReader(t *testing.T) {
	onFakeClock(t, Script{}, func(t *testing.T, s *server, n network) {
		p := n.DialTo(s.HastyAddr())
		c := testkit.Receive(t, "OnOpen", s.opened)
		written := backUp(t, c)
		testkit.Must(t, c.Ref().Do(func(c Conn) { c.Close(nil) }))
		read := readSlowly(t, n, p, closeTimeout-time.Millisecond)
		s.expectOpen()
		rest, err := io.ReadAll(p.Conn())
		testkit.Must(t, err)
		equal(t, "bytes", read+len(rest), written)
		equal(t, "the end is whole", bytes.HasSuffix(rest, []byte(big+"\n")), true)
		s.expectClose(nil)
	})
}

// SO_LINGER makes close(2) wait for the peer. That may hold up neither the loop
// nor a thread, nor leave the poller with a socket that nobody reads.
func TestLingerOption(t *testing.T) {
	s := start(t, Script{})
	p, goroutines := s.connect(s.LingeringAddr()), runtime.NumGoroutine()
	testkit.Must(t, p.Conn.(*net.TCPConn).SetReadBuffer(16<<10))
	reply := big[:120<<10]
	p.on(func(c Conn) { _ = say(reply)(c) })
	p.CloseWrite()
	s.expectClose(nil)
	expectRest(t)
	equal(t, "a goroutine is stuck in close", runtime.NumGoroutine() > goroutines, false)
	testkit.Must(t, p.Conn.(*net.TCPConn).SetReadBuffer(1<<20))
	equal(t, "the output", p.Rest(), reply+"\n")
}

func TestAbort(t *testing.T) {
	s := start(t, Script{})
	p := s.connect(s.PlainAddr())
	p.on(func(c Conn) { _ = say("discarded")(c); c.Abort(errTest); c.Close(io.EOF) })
	n, err := p.Read(make([]byte, 1))
	equal(t, "bytes", n, 0)
	is(t, "the read", err, syscall.ECONNRESET)
	s.expectClose(errTest)
}

func TestAbortCutsShortAClose(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Open: sayAndClose(big)}})
	p := s.connect(s.NarrowAddr())
	p.on(func(c Conn) { c.Abort(errTest) })
	s.expectClose(errTest)
	p.expectReset()
}

func TestCloseWrite(t *testing.T) {
	heard := make(chan string, 1)
	s := start(t, Script{Hooks: Hooks{Message: func(_ Conn, msg []byte) error { heard <- string(msg); return nil }}})
	p := s.connect(s.NarrowAddr())
	p.on(func(c Conn) {
		is(t, "CloseWrite", errors.Join(say(big)(c), c.CloseWrite()), nil)
		is(t, "a later Write", c.Write(nil), loop.ErrClosed)
	})
	equal(t, "the output", p.Rest(), big+"\n")
	p.Send("still here\n")
	equal(t, "the message", testkit.Receive(t, "a message", heard), "still here")
	p.on(Conn.Pause)
	p.CloseWrite()
	expectRest(t)
	s.expectOpen()
	p.on(Conn.Resume)
	s.expectClose(nil)
}

func TestRepliesFollowThePeersFIN(t *testing.T) {
	s := start(t, Script{})
	p := s.connect(s.NarrowAddr())
	p.pour(big)
	equal(t, "the output", p.Rest(), big)
	s.expectClose(nil)
}

func TestOnEOFKeepsTheWriteSideOpen(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{EOF: say("eof")}})
	p := s.connect(s.FullAddr())
	p.pour("last\n")
	p.Expect("last\neof\n")
	expectRest(t)
	p.on(func(c Conn) { _ = say(big)(c); _ = c.CloseWrite() })
	equal(t, "the output", p.Rest(), big+"\n")
	s.expectClose(nil)
	equal(t, "OnEOF", s.saw("eof"), forward)
}

func TestResetClosesAHeldConnection(t *testing.T) {
	for name, hold := range map[string]func(Conn) error{
		"Pause":        func(c Conn) error { c.Pause(); return nil },
		"Await":        func(c Conn) error { return c.Await(newGate().work, nil) },
		"backpressure": say(big),
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Script{Hooks: Hooks{Open: hold}})
			p := s.connect(s.NarrowAddr())
			p.Send("unread\n")
			expectRest(t)
			p.Reset()
			isA[*os.SyscallError](t, s.cause())
		})
	}
}

func TestPeerHangsUpAsTheHandlerCloses(t *testing.T) {
	const clients = 200
	s := startOn(t, 2, Script{Hooks: Hooks{Message: when("close", sayAndClose("bye"))}})
	for i := range clients {
		p := s.connect(s.PlainAddr())
		p.Send([]string{"close\n", "echo\n", "half"}[i%3])
		if i%2 == 0 {
			p.Reset()
		} else {
			testkit.Must(t, p.Close())
		}
	}
	for range clients {
		_ = s.cause()
	}
}
