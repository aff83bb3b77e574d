package sharing_test

import (
	"context"
	"net"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/loopgen/loopgen/internal/e2e/sharing/full"
	"github.com/loopgen/loopgen/internal/e2e/sharing/handler"
	"github.com/loopgen/loopgen/internal/e2e/sharing/plain"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestAStopTakesOnlyTheServersOwn(t *testing.T) {
	testkit.NoLeaks(t)
	g := newGroup(t, 1)
	a, b := start(t, full.New, fullConfig(t, g, newScript())), start(t, plain.New, plainConfig(t, g, newScript()))
	equal(t, "the group", a.WorkerGroup(), g)
	ca, cb := testkit.Dial(t, a.Addr()), testkit.Dial(t, b.FrontAddr())
	equal(t, "a's loop", ask(ca, "loop"), g.Loop(0).Name())
	equal(t, "b's loop", ask(cb, "loop"), g.Loop(0).Name())

	testkit.Must(t, a.Shutdown(t.Context()))
	equal(t, "the rest", ca.Rest(), "")
	equal(t, "b is draining", ask(cb, "draining"), "false")
	equal(t, "a new connection's loop", ask(testkit.Dial(t, b.FrontAddr()), "loop"), g.Loop(0).Name())
	testkit.Must(t, b.Shutdown(t.Context()))
	equal(t, "the group's state", g.State(), loop.Running)
}

func TestTheGroupsSettingsWin(t *testing.T) {
	g, script := newGroup(t, 2), newScript()
	config := plainConfig(t, g, script)
	config.Threads = 5
	p, f := start(t, plain.New, config), start(t, full.New, fullConfig(t, g, newScript()))
	expectEvents(t, script, map[string]int{"built": 2}) // for a group that is given twice

	for _, addr := range []net.Addr{p.FrontAddr(), f.Addr()} {
		loops := map[string]int{}
		for range 6 {
			loops[ask(testkit.Dial(t, addr), "loop")]++
		}
		equal(t, "on loop 0", loops[g.Loop(0).Name()], 3)
		equal(t, "on loop 1", loops[g.Loop(1).Name()], 3)
	}
	for range 6 {
		equal(t, "reuse_port's loop is shared", strings.HasPrefix(ask(testkit.Dial(t, p.SpreadAddr()), "loop"), "shared-"), true)
	}
}

func TestOneGroupGivenAndOneOwn(t *testing.T) {
	g := newGroup(t, 1)
	config := fullConfig(t, g, newScript())
	config.WorkerGroup = nil
	s := start(t, full.New, config)
	equal(t, "the loop is the server's", strings.HasPrefix(ask(testkit.Dial(t, s.Addr()), "loop"), "worker-"), true)
	testkit.Must(t, s.Shutdown(t.Context()))
	equal(t, "its own group", s.WorkerGroup().State(), loop.Terminated)
	equal(t, "the given group", g.State(), loop.Running)
}

func TestEachServerHasItsOwnLog(t *testing.T) {
	g, logA, logB := newGroup(t, 1), testkit.NewLog(t), testkit.NewLog(t)
	var local *handler.Local
	script := newScript()
	script.Built = func(l *handler.Local) { local = l }
	configA, configB := fullConfig(t, g, script), plainConfig(t, g, newScript())
	configA.Logger, configB.Logger = logA.Logger(), logB.Logger()
	a, b := start(t, full.New, configA), start(t, plain.New, configB)

	flood := testkit.Dial(t, b.FrontAddr())
	for range 30 { // which uses up b's limit
		ask(flood, "report")
	}
	ask(testkit.Dial(t, a.Addr()), "report")
	equal(t, "a's lines", strings.Count(logA.String(), "msg=reported server=full loop="+g.Loop(0).Name()), 1)
	equal(t, "b's lines in a's log", strings.Contains(logA.String(), "server=plain"), false)
	logB.Await(t, "msg=reported server=plain")

	testkit.Must(t, local.Each.Do(0, func(*handler.Local) { panic("in a task") }))
	logA.Await(t, `msg="task failed" server=full`)
	testkit.Must(t, a.Shutdown(t.Context()))
	expectError(t, local.Each.Do(0, func(*handler.Local) {}), loop.ErrClosed, "")
}

func TestWhatConstructorsBeginWaitsForTheStart(t *testing.T) {
	g, script := newGroup(t, 2), newScript()
	upstream := start(t, plain.New, plainConfig(t, g, newScript()))
	script.Upstream = upstream.FrontAddr().String()

	// Traffic gives the race detector something to find.
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	busy := testkit.Dial(t, upstream.FrontAddr())
	go func() {
		defer close(stopped)
		for buf := make([]byte, 64); ctx.Err() == nil; {
			_, _ = busy.Write([]byte("loop\n"))
			_, _ = busy.Read(buf)
		}
	}()
	s := build(t, full.New, fullConfig(t, g, script))
	turn(t, g)
	stop()
	<-stopped
	expectEvents(t, script, nil)
	equal(t, "connections", g.Loop(0).Connections()+g.Loop(1).Connections(), 1)
	_, err := s.PooledPool().Do(t.Context(), script.Upstream, nil)
	expectError(t, err, loop.ErrClosed, "has not started")

	testkit.Start(t, s)
	expectEvents(t, script, map[string]int{"visited": 2, "task": 2, "timer": 2, "answered": 2, "called true": 2})
	testkit.Must(t, s.Shutdown(t.Context()))
	_, err = s.PooledPool().Do(t.Context(), script.Upstream, nil)
	expectError(t, err, nil, "shutting down")
}

func TestAServerLeavesNothingOnTheLoops(t *testing.T) {
	testkit.NoLeaks(t)
	g := newGroup(t, 2)
	upstream := start(t, plain.New, plainConfig(t, g, newScript())).FrontAddr().String()
	lives := map[string]func(t *testing.T, config full.Config){
		"never started": func(t *testing.T, config full.Config) { build(t, full.New, config) },
		"never built": func(t *testing.T, config full.Config) {
			config.Script.Fail = true
			_, err := full.New(config)
			expectError(t, err, nil, "as scripted")
		},
		"only shut down": func(t *testing.T, config full.Config) {
			testkit.Must(t, build(t, full.New, config).Shutdown(t.Context()))
		},
		"failed to start": func(t *testing.T, config full.Config) {
			config.Addr = takenAddr(t)
			expectError(t, build(t, full.New, config).Start(), nil, "in use")
		},
		"served": func(t *testing.T, config full.Config) {
			s := build(t, full.New, config)
			testkit.Must(t, s.Start())
			c := testkit.Dial(t, s.Addr())
			for range 20 { // so that a summary is due
				ask(c, "report")
			}
			_, err := s.PooledPool().Do(t.Context(), upstream, []byte("loop"))
			testkit.Must(t, err)
			testkit.Must(t, s.Shutdown(t.Context()))
		},
	}
	for name, life := range lives {
		t.Run(name, func(t *testing.T) {
			var scripts []weak.Pointer[handler.Script] // which every part of a server can reach
			for range 10 {
				script := newScript()
				script.Upstream = upstream
				scripts = append(scripts, weak.Make(script))
				life(t, fullConfig(t, g, script))
			}
			for _, script := range scripts {
				testkit.Eventually(t, "the server to be collected", func() bool {
					runtime.GC()
					return script.Value() == nil
				})
			}
		})
	}
}

func TestFiguresAreEachServersOwn(t *testing.T) {
	g := newGroup(t, 1)
	other := start(t, plain.New, plainConfig(t, g, newScript()))
	a, b := start(t, full.New, fullConfig(t, g, newScript())), start(t, full.New, fullConfig(t, g, newScript()))
	for addr, messages := range map[net.Addr]int{a.Addr(): 2, b.Addr(): 3, other.FrontAddr(): 4} {
		c := testkit.Dial(t, addr)
		for range messages {
			ask(c, "loop")
		}
	}
	testkit.Must(t, a.Shutdown(t.Context()))
	equal(t, "a's messages", a.Stats().Listeners["front"].MessagesReceived, 2)
	equal(t, "a's open connections", a.Stats().Listeners["front"].Open, 0)

	ask(testkit.Dial(t, b.Addr()), "loop")
	turn(t, g)
	stats := b.Stats()
	equal(t, "b's messages", stats.Listeners["front"].MessagesReceived, 4)
	equal(t, "b's loops", len(stats.Loops), 1)
	equal(t, "the loop's connections", stats.Loops[0].Connections, 3)
	equal(t, "the loop has had turns", stats.Loops[0].Turns.Count > 0, true)
}

func TestAStallIsBlamedOnItsOwnServer(t *testing.T) {
	for _, culprit := range []string{"with admin", "without"} {
		t.Run(culprit, func(t *testing.T) {
			g, script, log, culpritLog := newGroup(t, 1), newScript(), testkit.NewLog(t), testkit.NewLog(t)
			config := fullConfig(t, g, newScript())
			config.Logger = log.Logger()
			bystander := start(t, full.New, config)
			var addr net.Addr
			if culprit == "without" {
				addr = start(t, plain.New, plainConfig(t, g, script)).FrontAddr()
			} else {
				config.Script, config.Logger = script, culpritLog.Logger()
				addr = start(t, full.New, config).Addr()
			}
			_, release := blocker(t, script)
			defer release()
			c := testkit.Dial(t, addr)
			ask(c, "loop")
			ask(testkit.Dial(t, bystander.Addr()), "loop")
			c.Send("block\n")
			log.Await(t, " other_server=true threshold=")
			if culprit != "without" {
				culpritLog.Await(t, " listener=front threshold=")
			}
		})
	}
}
