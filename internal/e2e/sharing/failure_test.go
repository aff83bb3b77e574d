package sharing_test

import (
	"context"
	"errors"
	"io"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/e2e/sharing/full"
	"github.com/loopgen/loopgen/internal/e2e/sharing/handler"
	"github.com/loopgen/loopgen/internal/e2e/sharing/plain"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestAGroupThatIsNotRunningIsRefused(t *testing.T) {
	testkit.NoLeaks(t)
	const text = "group worker: the group that Config gives is not running"
	unstarted, g := build(t, full.New, fullConfig(t, nil, newScript())), newGroup(t, 2)
	early := build(t, plain.New, plainConfig(t, g, newScript()))
	g.Shutdown(0, 0)
	for _, g := range []*loop.Group{unstarted.WorkerGroup(), g, new(loop.Group)} {
		_, err := plain.New(plainConfig(t, g, newScript()))
		expectError(t, err, loop.ErrClosed, text)
	}
	expectError(t, early.Start(), loop.ErrClosed, text)
	testkit.Receive(t, "the server's end", early.Done())
}

func TestTheOwnerStopsFirst(t *testing.T) {
	testkit.NoLeaks(t)
	owner := start(t, full.New, fullConfig(t, nil, newScript()))
	guest := build(t, plain.New, plainConfig(t, owner.WorkerGroup(), newScript()))
	result := run(t.Context(), t, guest)
	c := testkit.Dial(t, guest.FrontAddr())
	ask(c, "loop")

	testkit.Must(t, owner.Shutdown(t.Context()))
	equal(t, "the rest", c.Rest(), "")
	expectError(t, testkit.Receive(t, "Run", result), loop.ErrClosed, "group worker was shut down under the server")
}

func TestTheOwnerOutlivesItsGuest(t *testing.T) {
	owner := start(t, full.New, fullConfig(t, nil, newScript()))
	c := testkit.Dial(t, owner.Addr())
	guest := start(t, plain.New, plainConfig(t, owner.WorkerGroup(), newScript()))
	testkit.Must(t, guest.Shutdown(t.Context()))
	equal(t, "draining", ask(c, "draining"), "false")
}

func TestNewAndStartRefuseToWaitForTheirCaller(t *testing.T) {
	g := newGroup(t, 1)
	config := plainConfig(t, g, newScript())
	s := build(t, plain.New, config)
	_, err := loop.Submit(g.Loop(0), func() (*plain.Server, error) { return plain.New(config) }).Wait(t.Context())
	expectError(t, err, loop.ErrOnLoop, "from a goroutine")
	_, err = loop.Submit(g.Loop(0), func() (bool, error) { return false, s.Start() }).Wait(t.Context())
	expectError(t, err, loop.ErrOnLoop, "from a goroutine")
	testkit.Start(t, s)

	script := newScript()
	script.Built = func(*handler.Local) { _, err = plain.New(config) }
	build(t, full.New, fullConfig(t, g, script))
	expectError(t, err, loop.ErrOnLoop, "from a goroutine")
}

func TestAConstructorsPanicFreesTheLoop(t *testing.T) {
	g, script := newGroup(t, 1), newScript()
	script.Built = func(*handler.Local) { panic("as scripted") }
	defer func() {
		equal(t, "the panic", recover(), "as scripted")
		turn(t, g)
	}()
	build(t, full.New, fullConfig(t, g, script))
}

func TestAStuckLoopHangsNoOtherServer_Slow(t *testing.T) {
	testkit.NoLeaks(t)
	g, script := newGroup(t, 1), newScript()
	blocked, release := blocker(t, script)
	defer release()
	culprit := start(t, full.New, fullConfig(t, g, script))
	config := plainConfig(t, g, newScript())
	running, built := build(t, plain.New, config), build(t, plain.New, config)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ran := run(ctx, t, running)
	c := testkit.Dial(t, running.FrontAddr())
	ask(c, "loop")
	testkit.Dial(t, culprit.Addr()).Send("block\n")
	testkit.Receive(t, "the handler", blocked)

	stop()
	started := make(chan error, 1)
	go func() { started <- built.Start() }()
	_, err := plain.New(config)
	expectError(t, err, nil, "group worker: a loop is stuck")
	expectError(t, testkit.Receive(t, "Start", started), nil, "group worker: a loop is stuck")
	expectError(t, testkit.Receive(t, "Run", ran), loop.ErrShutdownTimeout, "has not stopped")

	release() // and the loop aborts what the server has left
	_, err = c.Read(make([]byte, 1))
	equal(t, "the connection is closed", errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.EOF), true)
}

func TestLooptestRefusesAGivenGroup(t *testing.T) {
	config := plainConfig(t, newGroup(t, 1), newScript())
	synctest.Test(t, func(t *testing.T) {
		testkit.MustFail(t, "leave Config.WorkerGroup nil", func(t testing.TB) { looptest.Start(t, plain.New, config) })
	})
}
