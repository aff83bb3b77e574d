package loop

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"net/netip"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// GroupConfig describes a group. Its zero value is a good one.
type GroupConfig struct {
	Name    string // "loop" if empty
	Threads int    // how many loops; 0 for GOMAXPROCS

	// Chooser picks the loop for a new connection, and for [Group.Next].
	Chooser Chooser
	// Choose, if set, does so instead, by returning an index. Its calls never
	// overlap, so it must not call Next. The peer is the zero value for Next and
	// for a Unix socket.
	Choose func(g *Group, peer netip.AddrPort) int

	IORatio         int          // see [Group.SetIORatio]; 0 for 50
	Spin            bool         // poll without ever sleeping, which takes a core for each loop
	MaxPendingTasks int          // of each loop; 0 for 65536
	Reject          RejectPolicy // nil fails with ErrFull
	OSThread        OSThread
	Logger          *slog.Logger // nil for slog.Default()
}

// OSThread ties each loop to a thread, named after it. Priority and CPUs imply
// Lock, and work on Linux; elsewhere they are skipped with a warning.
type OSThread struct {
	Lock     bool
	Priority int   // a nice value, from -20 to 19; 0 leaves it alone
	CPUs     []int // loop i is pinned to CPUs[i%len(CPUs)]
}

// A Chooser is a built-in way to pick a group's next loop.
type Chooser = executor.Chooser

// The choosers.
const (
	// Auto takes the loops in turn: PowerOfTwo where it can, else RoundRobin.
	Auto = executor.Auto
	// PowerOfTwo takes them in turn with a mask, and needs 1, 2, 4, 8... loops.
	PowerOfTwo = executor.PowerOfTwo
	// RoundRobin takes them in turn with a modulo.
	RoundRobin = executor.RoundRobin
	// LeastConnections takes the loop with the fewest, and ties in turn.
	LeastConnections = executor.LeastConnections
	// SourceHash gives all connections from one IP address the same loop.
	// Without an address, it takes the loops in turn.
	SourceHash = executor.SourceHash
)

// A Group is a fixed set of loops. Its methods may be called from any goroutine.
//
// # Sharing a group between servers
//
// A generated Config has a field for each group of the spec. A running group that is
// given there, which may be another server's, replaces the spec's settings for it,
// Config.Threads and shutdown.quiet_period. Package looptest refuses one, since it has
// neither the fake clock nor the simulated network.
//   - A server stops only its listeners, connections and pools, and the tasks that the
//     constructors of its loop state scheduled. Cancel any other repeating task in the
//     state's Close, or use [Conn.After]. That Close runs on the loop, and must not
//     block.
//   - Stop the group last. Otherwise it drains every server's connections, and their
//     Run returns [ErrClosed], as New and Start do for a group that is not running.
//   - On a loop, New, Start and Run return [ErrOnLoop]. They and a stop give up on a
//     stuck loop after shutdown.timeout.
//   - A loop stands still while its state is constructed, so keep those constructors
//     short. What they begin on the loop waits for the server's start.
//   - A loop's metrics are the whole loop's, under the spec's name for the group. A
//     stall that another server caused is logged with other_server=true.
type Group executor.Group

func (g *Group) inner() *executor.Group { return (*executor.Group)(g) }

// NewGroup returns a group whose loops start on first use. End it with
// [Group.Shutdown].
func NewGroup(config GroupConfig) (*Group, error) {
	g, err := executor.NewGroup(config.inner())
	if err != nil {
		return nil, err
	}
	if err := g.Open(sys.Host{}, false); err != nil {
		g.Shutdown(0, 0)
		<-g.Done()
		return nil, err
	}
	return (*Group)(g), nil
}

func (c GroupConfig) inner() executor.Config {
	config := executor.Config{
		Name: c.Name, Threads: c.Threads, Chooser: c.Chooser, IORatio: c.IORatio, Spin: c.Spin,
		MaxPendingTasks: c.MaxPendingTasks, OSThread: executor.OSThread(c.OSThread), Logger: c.Logger,
	}
	if c.Choose != nil {
		config.Choose = func(g *executor.Group, peer netip.AddrPort) int { return c.Choose((*Group)(g), peer) }
	}
	if c.Reject != nil {
		config.Reject = func(l *executor.Loop, task func()) error { return c.Reject(opaque.Wrap[Loop](l), task) }
	}
	return config
}

// Name returns the group's name.
func (g *Group) Name() string { return g.inner().Name() }

// Len returns the number of loops.
func (g *Group) Len() int { return len(g.inner().Loops()) }

// Loop returns the loop at index i.
func (g *Group) Loop(i int) Loop { return opaque.Wrap[Loop](g.inner().Loops()[i]) }

// Loops iterates over the loops in order.
func (g *Group) Loops() iter.Seq[Loop] {
	return func(yield func(Loop) bool) {
		for i := range g.Len() {
			if !yield(g.Loop(i)) {
				return
			}
		}
	}
}

// Next returns the loop that the group's chooser picks.
func (g *Group) Next() Loop { return opaque.Wrap[Loop](g.inner().Next()) }

// SetIORatio sets the percentage of a busy loop's time that goes to I/O, from 1
// to 100; tasks get the rest. At 100, each turn runs all the tasks that waited.
func (g *Group) SetIORatio(percent int) error { return g.inner().SetIORatio(percent) }

// IORatio returns what [Group.SetIORatio] set.
func (g *Group) IORatio() int { return g.inner().IORatio() }

// RebuildPollers moves each running loop's connections to a new poller, and
// waits for that. A loop that cannot keeps the poller it has.
func (g *Group) RebuildPollers(ctx context.Context) error {
	var futures []*Future[struct{}]
	for _, l := range g.inner().Loops() {
		if l.State() != executor.NotStarted && l.IsOpen() {
			f := newFuture[struct{}]()
			if !l.Tell(func() { f.fail(l.RebuildPoller()) }) {
				f.fail(ErrClosed)
			}
			futures = append(futures, f)
		}
	}
	var errs []error
	for _, f := range futures {
		_, err := f.Wait(ctx)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Shutdown begins a graceful stop, and returns at once. Each loop cancels its
// scheduled tasks and drains its connections, and goes on accepting tasks until
// none has come for the quiet period, or until the timeout. Every task that it
// accepted runs. Later calls do nothing.
func (g *Group) Shutdown(quietPeriod, timeout time.Duration) {
	g.inner().Shutdown(quietPeriod, timeout)
}

// State returns the earliest state among the loops, except that the group is
// running as soon as one of them is.
func (g *Group) State() State {
	least, most := Terminated, NotStarted
	for l := range g.Loops() {
		state := l.State()
		least, most = min(least, state), max(most, state)
	}
	return max(least, min(most, Running))
}

// Done returns a channel that is closed when every loop has terminated.
func (g *Group) Done() <-chan struct{} { return g.inner().Done() }

// Wait waits until every loop has terminated, or ctx ends. On an event loop it
// does not wait, but returns [ErrOnLoop].
func (g *Group) Wait(ctx context.Context) error { return await(ctx, g.Done()) }
