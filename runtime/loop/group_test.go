package loop_test

import (
	"fmt"
	"net/netip"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestLoopsFollowGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{1, 3} {
		runtime.GOMAXPROCS(procs)
		want(t, "loops by default", newGroup(t, loop.GroupConfig{}).Len(), procs)
		want(t, "loops when fixed", newGroup(t, loop.GroupConfig{Threads: 5}).Len(), 5)
	}
}

func TestLoopsRunSideBySide(t *testing.T) {
	g, i := newGroup(t, loop.GroupConfig{Threads: 5}), 0
	for l := range g.Loops() {
		hold(t, l) // while those before it are still held
		want(t, "loop", l, g.Loop(i))
		want(t, "index", l.Index(), i)
		want(t, "group", l.Group(), g)
		i++
	}
	want(t, "loops", i, 5)
	for range g.Loops() {
		break // the iterator must stop, or this panics
	}
}

func TestBadGroupConfig(t *testing.T) {
	testkit.NoLeaks(t)
	for message, config := range map[string]loop.GroupConfig{
		"threads must be from 1 to 4096, not -1":                      {Threads: -1},
		"threads must be from 1 to 4096, not 4097":                    {Threads: 4097},
		"the power_of_two chooser needs 1, 2, 4, 8... threads, not 6": {Threads: 6, Chooser: loop.PowerOfTwo},
		"unknown chooser 9":                                           {Chooser: 9},
		"the I/O ratio must be from 1 to 100, not 101":                {IORatio: 101},
		"max pending tasks must be above 0, not -1":                   {MaxPendingTasks: -1},
		"CPUs are numbered from 0: [0 -1]":                            {OSThread: loop.OSThread{CPUs: []int{0, -1}}},
		"the priority must be from -20 to 19, not 99":                 {OSThread: loop.OSThread{Priority: 99}},
	} {
		config.Name = "io"
		if _, err := loop.NewGroup(config); fmt.Sprint(err) != "group io: "+message {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

// Without connections or a peer, every built-in chooser takes the loops in turn.
func TestChoosersTakeTurns(t *testing.T) {
	for _, chooser := range []loop.Chooser{loop.Auto, loop.PowerOfTwo, loop.RoundRobin, loop.LeastConnections, loop.SourceHash} {
		for _, n := range []int{1, 3, 4, 6} {
			if chooser == loop.PowerOfTwo && n%3 == 0 {
				continue
			}
			g := newGroup(t, loop.GroupConfig{Threads: n, Chooser: chooser})
			for i := range 300 { // the turn wraps many times
				if got := g.Next().Index(); got != i%n {
					t.Fatalf("chooser %d, %d loops: call %d chose %d", chooser, n, i, got)
				}
			}
		}
	}
}

func TestNextIsEvenAcrossGoroutines(t *testing.T) {
	g := newGroup(t, loop.GroupConfig{Threads: 3})
	var chosen [3]atomic.Int32
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 3000 {
				chosen[g.Next().Index()].Add(1)
			}
		})
	}
	callers.Wait()
	for i := range chosen {
		want(t, "choices of a loop", chosen[i].Load(), 4000)
	}
}

func TestOwnChooser(t *testing.T) {
	picks := []int{2, 0, 2, 3, 1}
	g := newGroup(t, loop.GroupConfig{Name: "io", Threads: 3, Choose: func(g *loop.Group, peer netip.AddrPort) (pick int) {
		if g.Len() != 3 || peer.IsValid() {
			t.Errorf("asked about %d loops and peer %v", g.Len(), peer)
		}
		pick, picks = picks[0], picks[1:]
		return pick
	}})
	want(t, "choices", [3]int{g.Next().Index(), g.Next().Index(), g.Next().Index()}, [3]int{2, 0, 2})
	func() {
		defer func() {
			want(t, "panic", fmt.Sprint(recover()), "loop: the chooser of group io returned 3, not 0 to 2")
		}()
		g.Next()
	}()
	want(t, "the choice after a panic", g.Next().Index(), 1)
}

// labelled returns the names of g's loops that label a goroutine.
func labelled(t *testing.T, g *loop.Group) (names []string) {
	var profile strings.Builder
	testkit.Must(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
	for l := range g.Loops() {
		if strings.Contains(profile.String(), fmt.Sprintf(`"loop":%q`, l.Name())) {
			names = append(names, l.Name())
		}
	}
	return names
}

func TestLoopStartsOnFirstUse(t *testing.T) {
	spy := newSpy(t)
	g := newGroup(t, loop.GroupConfig{Threads: 3})
	g.Next()
	testkit.Must(t, g.RebuildPollers(patient(t)))
	want(t, "the unused group", g.State(), loop.NotStarted)
	want(t, "waits", spy.waits.Load(), 0)

	drain(t, g.Loop(1))
	want(t, "states", [3]loop.State{g.Loop(0).State(), g.Loop(1).State(), g.State()}, [3]loop.State{loop.NotStarted, loop.Running, loop.Running})
	if got := labelled(t, g); !slices.Equal(got, []string{g.Loop(1).Name()}) {
		t.Errorf("goroutines are labelled %q, want only loop 1", got)
	}
}

func TestFailedCreationEndsTheEarlierLoops(t *testing.T) {
	eachWayToWait(t, func(t *testing.T, config loop.GroupConfig) {
		testkit.NoLeaks(t)
		spy := newSpy(t)
		spy.mostOpen.Store(2)
		config.Name, config.Threads = "io", 4
		_, err := loop.NewGroup(config)
		want(t, "pollers closed by the return", spy.closed.Load(), 2)
		wantError(t, err, errBoom)
		if !regexp.MustCompile(`^loop io-\d+-2: boom$`).MatchString(err.Error()) {
			t.Errorf("%q does not name the loop", err)
		}
	})
}

func TestNames(t *testing.T) {
	log := testkit.NewLog(t)
	first := newGroup(t, loop.GroupConfig{Name: "io", Threads: 2, Logger: log.Logger()})
	var pool int
	_, err := fmt.Sscanf(first.Loop(1).Name(), "io-%d-1", &pool)
	testkit.Must(t, err)
	want(t, "the group's name", first.Name(), "io")
	want(t, "a loop of the next group", newLoop(t, loop.GroupConfig{}).Name(), fmt.Sprintf("loop-%d-0", pool+1))

	testkit.Must(t, first.Loop(1).Execute(func() { panic("boom") }))
	log.Await(t, "loop="+first.Loop(1).Name())
}
