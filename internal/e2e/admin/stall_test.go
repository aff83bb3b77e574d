package admin_test

import (
	"context"
	"fmt"
	"runtime/pprof"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/admin/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	threshold = 200 * time.Millisecond // of the spec
	look      = threshold / 4
)

//go:noinline
func culprit() { time.Sleep(time.Second) }

//go:noinline
func bystander() { time.Sleep(time.Second) }

//go:noinline
func deep(n int) {
	if n == 0 {
		culprit()
		return
	}
	deep(n - 1)
}

//go:noinline
func spin(ctx context.Context) {
	for ctx.Err() == nil {
		continue
	}
}

func stalls(n network) (lines []string) {
	for line := range strings.Lines(n.log.String()) {
		if strings.Contains(line, `msg="loop stalled"`) {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestStallIsBlamedOnWhatHoldsTheLoop(t *testing.T) {
	stall := func() error { culprit(); return nil }
	onMessage := func(f func(Conn)) Hooks { return Hooks{Message: func(c Conn, _ string) error { f(c); return nil }} }
	for name, c := range map[string]struct {
		hooks Hooks
		blame string
	}{
		"message":     {onMessage(func(Conn) { go bystander(); culprit() }), "listener=lines"},
		"event":       {Hooks{Open: func(Conn) error { return stall() }}, "listener=lines"},
		"constructor": {Hooks{New: stall}, "listener=lines"},
		"acceptor":    {Hooks{Accept: stall}, "listener=lines"},
		"timer":       {onMessage(func(c Conn) { c.After(0, func(Conn) error { return stall() }) }), "listener=lines"},
		"ref":         {onMessage(func(c Conn) { _ = c.Ref().Do(func(Conn) { culprit() }) }), "listener=lines"},
		"task":        {onMessage(func(c Conn) { _ = c.Loop().Execute(culprit) }), ""},
		"scheduled task": {onMessage(func(c Conn) {
			loop.Schedule(c.Loop(), time.Millisecond, func() (int, error) { return 0, stall() })
			c.After(0, func(Conn) error { return nil })
		}), ""},
		"deep stack": {onMessage(func(Conn) { go bystander(); deep(500) }), "listener=lines"},
		"own labels": {onMessage(func(Conn) {
			pprof.Do(context.Background(), pprof.Labels("tenant", "a"), func(context.Context) { culprit() })
		}), "listener=lines"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := simulate(t, c.hooks)
				n.Dial().Send("x\n")
				n.Advance(threshold + 3*look)
				var stuck []string
				for _, l := range n.stats().Loops {
					if l.Stuck && l.Stalls == 1 {
						stuck = append(stuck, l.Name)
					}
				}
				n.Advance(time.Minute)
				lines := stalls(n)
				if len(stuck) != 1 || len(lines) != 1 {
					t.Fatalf("stuck loops %q, and %d reports", stuck, len(lines))
				}
				attrs, stack, _ := strings.Cut(lines[0], " stack=")
				if want := strings.TrimSpace("loop="+stuck[0]+" "+c.blame) + " threshold=200ms"; !strings.HasSuffix(attrs, want) {
					t.Errorf("got %s, want %s", attrs, want)
				}
				if !strings.Contains(stack, `admin_test.culprit\n\t`) || !strings.Contains(stack, "stall_test.go:") || strings.Contains(stack, "bystander") {
					t.Errorf("the stack is %s", stack)
				}
			})
		})
	}
}

func TestStallOfAClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, Hooks{})
		dial(t, n.Server, "up:1", fixture.Upstream{Message: culprit})
		n.Accept("up:1").Send("x\n")
		n.Advance(time.Minute)
		if lines := stalls(n); len(lines) != 1 || !strings.Contains(lines[0], " client=upstream ") {
			t.Errorf("got %q", lines)
		}
	})
}

func TestBusyLoopIsNotStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, Hooks{Message: func(Conn, string) error { time.Sleep(threshold - time.Millisecond); return nil }})
		n.Dial().Send(strings.Repeat("x\n", 50)) // which under test are a callback each
		n.Advance(time.Minute)
		l := worker(n.stats(), 0)
		equal(t, "turns over a second", l.Turns.Count-l.Turns.Within[time.Second], 1)
		equal(t, "stalls", l.Stalls, 0)
		equal(t, "reports", stalls(n), nil)
	})
}

func TestReportsAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, Hooks{})
		hold := func(i int, d time.Duration) {
			testkit.Must(t, n.Server.WorkerGroup().Loop(i).Execute(func() { time.Sleep(d) }))
		}
		for range 4 {
			hold(0, time.Second)
			n.Advance(2 * time.Second)
		}
		hold(1, time.Hour)
		n.Advance(time.Second)
		equal(t, "reports in the first ten seconds", len(stalls(n)), 1)
		equal(t, "stuck before it is logged", worker(n.stats(), 1).Stuck, true)

		n.Advance(2 * time.Hour)
		want := fmt.Sprintf("loop=%s threshold=200ms suppressed=3 stack=", worker(n.stats(), 1).Name)
		if lines := stalls(n); len(lines) != 2 || !strings.Contains(lines[1], want) {
			t.Errorf("got %q, want a second report with %s", lines, want)
		}
		equal(t, "stalls", [2]int64{worker(n.stats(), 0).Stalls, worker(n.stats(), 1).Stalls}, [2]int64{4, 1})
	})
}

func TestEndpointsAnswerWhileEveryLoopIsStuck(t *testing.T) {
	s := start(t)
	s.expect("/healthz", 200, "ok\n")
	spinning, release := context.WithCancel(t.Context())
	defer release()
	var want string
	for _, l := range s.Stats().Loops {
		want += "loop " + l.Name + " is stuck\n"
	}
	for _, g := range []*loop.Group{s.BossGroup(), s.WorkerGroup()} {
		for l := range g.Loops() {
			testkit.Must(t, l.Execute(func() { spin(spinning) }))
		}
	}
	testkit.Eventually(t, "/healthz to fail", func() bool {
		status, body := get(t, s.AdminAddr(), "/healthz")
		return status == 503 && body == want
	})
	s.expect("/metrics", 200, `loopgen_loop_stuck{group="worker",loop="1",server="fixture"} 1`)
	s.expect("/readyz", 200, "ok\n")
	s.log.Await(t, `admin_test.spin\n`)
	release()
	testkit.Eventually(t, "/healthz to recover", func() bool {
		status, _ := get(t, s.AdminAddr(), "/healthz")
		return status == 200
	})
}
