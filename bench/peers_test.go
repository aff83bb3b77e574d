//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
	"github.com/loopgen/loopgen/bench/peers/echo/lines"
)

// A step sends some bytes and then waits for a reply. The reply shows that the
// server has read them, so what the next step sends comes in another read.
type step struct{ send, want string }

func TestEchoPeers(t *testing.T) {
	longest := strings.Repeat("x", lines.Max)
	var many strings.Builder
	for i := range 20000 {
		fmt.Fprintln(&many, i)
	}
	scripts := map[string][]step{
		"endings":   {{"a\nb\r\n\n\r\nc\rd\r\r\n", "a\nb\n\n\nc\rd\r\n"}},
		"split":     {{"a\nbe", "a\n"}, {"gun\nag", "begun\n"}, {"ain\r\nend\r", "again\n"}, {"\n", "end\n"}, {"z\n", "z\n"}},
		"pipelined": {{many.String(), many.String()}},
		"longest":   {{"a\n" + longest + "\r", "a\n"}, {"\n" + longest + "\n", longest + "\n" + longest + "\n"}},
	}
	for _, peer := range []*contestant{gnetEcho, nbioEcho, netpollEcho, netEcho, nettyEcho} {
		t.Run(peer.name, func(t *testing.T) {
			s := startPeer(t, peer)
			for name, script := range scripts {
				t.Run(name, func(t *testing.T) { play(t, dialPeer(t, s), script...) })
			}
			t.Run("unfinished lines stay apart", func(t *testing.T) {
				a, b := dialPeer(t, s), dialPeer(t, s)
				play(t, a, step{"1\naaa", "1\n"})
				play(t, b, step{"2\nbbb", "2\n"})
				play(t, a, step{"A\n", "aaaA\n"})
				play(t, b, step{"B\n", "bbbB\n"})
			})
			for name, text := range map[string]string{"too long": longest + "x\n", "endless": longest + "xx"} {
				t.Run(name, func(t *testing.T) {
					c := dialPeer(t, s)
					play(t, c, step{send: text})
					if got, err := io.ReadAll(c); len(got) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
						t.Errorf("got %d bytes and %v, want a close", len(got), err)
					}
				})
			}
		})
	}
}

// The ceiling holds nothing for a connection and `net` holds a 4 KiB buffer, so
// between them they show that the footprint is of the server, and of its growth.
func TestIdleFootprint(t *testing.T) {
	const conns = 500
	for _, test := range []struct {
		peer     *contestant
		min, max int
	}{{ceiling, 0, 500}, {netEcho, 4096, 64 << 10}} {
		t.Run(test.peer.name, func(t *testing.T) {
			s := startPeer(t, test.peer)
			f, err := duel.MeasureIdle(t.Context(), s, duel.Idle{Exchange: duel.Line(64), Conns: conns, Watch: time.Millisecond})
			if err != nil {
				t.Fatal(err)
			}
			if each := (f.Loaded - f.Warm) / conns; f.Warm == 0 || each < test.min || each > test.max {
				t.Errorf("%+v: %d bytes a connection, want %d to %d", f, each, test.min, test.max)
			}
		})
	}
}

func TestInterleave(t *testing.T) {
	servers := []*duel.Server{startPeer(t, gnetAccept), startPeer(t, ceiling)}
	for _, w := range []duel.Workload{
		duel.Pipelined{Exchange: duel.Line(64), Conns: 4, Depth: 2},
		duel.Churn{Exchange: duel.Line(64), InFlight: 8},
	} {
		all, err := duel.Interleave(t.Context(), servers, w, 3, 10*time.Millisecond)
		if err != nil {
			t.Fatalf("%T: %v", w, err)
		}
		for i, s := range servers {
			var cpu time.Duration
			for _, sample := range all[i] {
				cpu += sample.CPU
			}
			if len(all[i]) != 3 || cpu <= 0 {
				t.Errorf("%T on %s: got %+v, want 3 samples with CPU time", w, s.Name, all[i])
			}
		}
	}
}

func startPeer(t *testing.T, c *contestant) *duel.Server {
	t.Helper()
	f, err := newBuilder(t.TempDir()).field(t.Context(), []*contestant{c})
	if err != nil {
		t.Fatal(err)
	}
	if len(f.leftOut) > 0 {
		t.Skip("left out:", f.leftOut[0])
	}
	f.programs[0].WarmUp = time.Millisecond
	s, err := duel.Start(t.Context(), f.programs[0])
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s
}

func dialPeer(t *testing.T, s *duel.Server) net.Conn {
	t.Helper()
	c, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", s.Port))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	if err := c.SetDeadline(time.Now().Add(10 * time.Second)); err != nil {
		t.Fatal(err)
	}
	return c
}

func play(t *testing.T, c net.Conn, script ...step) {
	t.Helper()
	for _, step := range script {
		sent := make(chan error, 1)
		go func() {
			_, err := io.WriteString(c, step.send)
			sent <- err
		}()
		got := make([]byte, len(step.want))
		_, err := io.ReadFull(c, got)
		if err := errors.Join(err, <-sent); err != nil || string(got) != step.want {
			t.Fatalf("sent %.40q: got %.40q, %v; want %.40q", step.send, got, err, step.want)
		}
	}
}
