package listeners

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/listeners/groups"
	"github.com/loopgen/loopgen/internal/e2e/listeners/handler"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func startGroups(t *testing.T, config groups.Config) *groups.Server {
	t.Helper()
	if config.Logger == nil {
		config.Logger = quiet(t)
	}
	config.Threads = 2
	return start(t, groups.New, config)
}

func TestThreadCounts(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for threads, want := range map[int]struct{ auto, double int }{0: {4, 8}, 2: {2, 2}} {
		t.Run(fmt.Sprint("Threads=", threads), func(t *testing.T) {
			s := start(t, groups.New, groups.Config{Threads: threads, Logger: quiet(t)})
			equal(t, "auto", distinct(placements(t, s.MainAddr(), 10)), want.auto)
			equal(t, "2*cpu", distinct(placements(t, s.DoubleAddr(), 10)), want.double)
			equal(t, "fixed", distinct(placements(t, s.ModuloAddr(), 10)), 3)
			equal(t, "boss", s.BossGroup().Len(), 1)
		})
	}
}

func TestBadThreadCounts(t *testing.T) {
	for threads, want := range map[int]string{3: "group power: the power_of_two chooser", -1: "not -1", 1 << 20: "threads must be from 1"} {
		_, err := groups.New(groups.Config{Threads: threads})
		wantError(t, err, want)
	}
}

func TestChoosersTakeTurns(t *testing.T) {
	s := startGroups(t, groups.Config{})
	for group, c := range map[string]struct {
		addr  net.Addr
		loops int
	}{"worker": {s.MainAddr(), 2}, "mask": {s.MaskAddr(), 4}, "modulo": {s.ModuloAddr(), 3}, "power": {s.PowerAddr(), 2}, "robin": {s.RobinAddr(), 2}} {
		for i, got := range placements(t, c.addr, 9) {
			equal(t, "loop", got, fmt.Sprint(group, " ", i%c.loops))
		}
	}
}

func TestFixedChoosersAreInline(t *testing.T) {
	code, err := os.ReadFile("groups/server_gen.go")
	testkit.Must(t, err)
	for _, want := range []string{"s.maskTurn = (n + 1) & 3", "s.moduloTurn = (n + 1) % 3", "s.policy.Choose(g, peer)"} {
		equal(t, want, bytes.Contains(code, []byte(want)), true)
	}
}

func TestLeastConnectionsFillsTheEmptiestLoop(t *testing.T) {
	s := startGroups(t, groups.Config{})
	byLoop := map[string][]*testkit.Client{}
	for range 9 {
		c := testkit.Dial(t, s.LeastAddr())
		l := ask(c, "loop")
		byLoop[l] = append(byLoop[l], c)
	}
	equal(t, "a loop's share", len(byLoop["least 1"]), 3)
	for _, c := range byLoop["least 1"] {
		testkit.Must(t, c.Close())
	}
	testkit.Eventually(t, "the closes", func() bool { return s.LeastGroup().Loop(1).Connections() == 0 })
	for _, got := range placements(t, s.LeastAddr(), 3) {
		equal(t, "loop", got, "least 1")
	}
}

func TestOwnChooser(t *testing.T) {
	log, picks, peers := testkit.NewLog(t), make(chan int, 1), make(chan netip.AddrPort, 1)
	s := startGroups(t, groups.Config{Logger: log.Logger(), Rules: handler.Rules{Pick: func(_ *loop.Group, peer netip.AddrPort) int {
		peers <- peer
		return <-picks
	}}})
	for _, pick := range []int{2, 2, 3, 0} {
		picks <- pick
		c := testkit.Dial(t, s.OwnAddr())
		equal(t, "peer", testkit.Receive(t, "the chooser", peers).String(), c.LocalAddr().String())
		if pick < 3 {
			equal(t, "loop", ask(c, "loop"), fmt.Sprint("own ", pick))
			continue
		}
		equal(t, "reply with no such loop", c.Rest(), "")
		log.Await(t, "the chooser of group own returned 3")
	}
}

func TestOwnRejectionPolicy(t *testing.T) {
	busy := errors.New("busy")
	s := startGroups(t, groups.Config{Rules: handler.Rules{
		Pick:   func(*loop.Group, netip.AddrPort) int { return 0 },
		Refuse: func(loop.Loop, func()) error { return busy },
	}})
	l := s.OwnGroup().Loop(0)
	release := block(t, l)
	var err error
	for i := 0; i < 3 && err == nil; i++ {
		err = l.Execute(func() {})
	}
	equal(t, "a task past the limit", err, busy)

	// A new connection is not a task, so a full queue does not lose it.
	c := testkit.Dial(t, s.OwnAddr())
	testkit.Eventually(t, "the hand-over", func() bool { return l.Connections() == 1 })
	release()
	equal(t, "loop", ask(c, "loop"), "own 0")
}

func TestListenersShareAGroup(t *testing.T) {
	s := startGroups(t, groups.Config{})
	for i, addr := range []net.Addr{s.ModuloAddr(), s.SharingAddr(), s.BosslessAddr(), s.SharingAddr()} {
		equal(t, "loop", placements(t, addr, 1)[0], fmt.Sprint("modulo ", i%3))
	}
}

func TestOnlyAListenersOwnBossAcceptsForIt(t *testing.T) {
	s := startGroups(t, groups.Config{})
	release := block(t, s.BossGroup().Loop(0))
	waiting := testkit.Dial(t, s.MainAddr())
	served(t, s.SharingAddr())
	block(t, s.DoormanGroup().Loop(0))
	served(t, s.BosslessAddr())
	served(t, s.ReuseAddr())
	equal(t, "accepted without the boss", s.WorkerGroup().Loop(0).Connections(), 0)
	release()
	equal(t, "loop", ask(waiting, "loop"), "worker 0")
}

func TestReusePortGivesEachLoopASocket(t *testing.T) {
	s := startGroups(t, groups.Config{})
	equal(t, "sockets", len(sockets(s.ReuseAddr(), nil)), 4)
	equal(t, "sockets without reuse_port", len(sockets(s.MaskAddr(), nil)), 1)
	equal(t, "loops in use", distinct(placements(t, s.ReuseAddr(), 80)), 4)
}

func TestRebuildingPollersLosesNothing(t *testing.T) {
	s := startGroups(t, groups.Config{})
	idle := served(t, s.MainAddr())
	text := strings.Repeat("0123456789 abcdefghijklmnopqrstuvwxyz\n", 20_000)
	var busy []*testkit.Client
	for range 4 {
		c := testkit.Dial(t, s.MainAddr())
		busy = append(busy, c)
		go func() { _, _ = io.WriteString(c, text) }() // a failure shows as a short echo
	}
	for chunk := range slices.Chunk([]byte(text), len(text)/20) {
		fresh := testkit.Dial(t, s.MainAddr())
		testkit.Must(t, s.BossGroup().RebuildPollers(t.Context()))
		for _, c := range busy {
			testkit.Must(t, s.WorkerGroup().RebuildPollers(t.Context()))
			c.Expect(string(chunk))
		}
		equal(t, "a new connection", ask(fresh, "hello"), "hello")
	}
	equal(t, "the idle connection", ask(idle, "hello"), "hello")
}
