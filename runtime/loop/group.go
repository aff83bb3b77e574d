package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// maxThreads is far above any machine's need, and stops a slip of the keyboard
// from using up the descriptors.
const maxThreads = 4096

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

// A Group is a fixed set of loops. Its methods may be called from any goroutine.
type Group struct {
	config  GroupConfig
	loops   []*reactor
	epoch   time.Time
	ioRatio atomic.Int32

	choosing sync.Mutex
	turn     int // of the built-in choosers

	stop  sync.Once
	alive atomic.Int32
	done  chan struct{}
}

var pools atomic.Int32

// NewGroup returns a group whose loops start on first use. End it with
// [Group.Shutdown].
func NewGroup(config GroupConfig) (*Group, error) {
	g, err := newGroup(config)
	if err != nil {
		return nil, err
	}
	if err := g.open(sys.Host{}, false); err != nil {
		g.Shutdown(0, 0)
		<-g.done
		return nil, err
	}
	return g, nil
}

// newGroup acquires nothing. Until open, its loops only queue their tasks.
func newGroup(config GroupConfig) (*Group, error) {
	config.Name = cmp.Or(config.Name, "loop")
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	config.MaxPendingTasks = cmp.Or(config.MaxPendingTasks, 65536)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	thread := &config.OSThread
	thread.CPUs = slices.Clone(thread.CPUs)
	thread.Lock = thread.Lock || thread.Priority != 0 || len(thread.CPUs) > 0

	g := &Group{config: config, epoch: time.Now(), done: make(chan struct{})}
	if err := cmp.Or(config.check(), g.SetIORatio(cmp.Or(config.IORatio, 50))); err != nil {
		return nil, fmt.Errorf("group %s: %w", config.Name, err)
	}
	pool := pools.Add(1)
	for i := range config.Threads {
		name := fmt.Sprintf("%s-%d-%d", config.Name, pool, i)
		g.loops = append(g.loops, &reactor{
			group: g, index: i, local: -1, name: name, log: config.Logger.With("loop", name),
			scheduled: map[*timer]func(){},
		})
	}
	g.alive.Store(int32(len(g.loops)))
	return g, nil
}

func (c *GroupConfig) check() error {
	switch {
	case c.Threads < 0 || c.Threads > maxThreads:
		return fmt.Errorf("threads must be from 1 to %d, not %d", maxThreads, c.Threads)
	case c.MaxPendingTasks < 0:
		return fmt.Errorf("max pending tasks must be above 0, not %d", c.MaxPendingTasks)
	case c.Chooser < Auto || c.Chooser > SourceHash:
		return fmt.Errorf("unknown chooser %d", c.Chooser)
	case c.Chooser == PowerOfTwo && !isPowerOfTwo(c.Threads):
		return fmt.Errorf("the power_of_two chooser needs 1, 2, 4, 8... threads, not %d", c.Threads)
	case c.OSThread.Priority < -20 || c.OSThread.Priority > 19:
		return fmt.Errorf("the priority must be from -20 to 19, not %d", c.OSThread.Priority)
	case slices.ContainsFunc(c.OSThread.CPUs, func(cpu int) bool { return cpu < 0 }):
		return fmt.Errorf("CPUs are numbered from 0: %v", c.OSThread.CPUs)
	}
	return nil
}

// open gives each loop its poller, and lets them start.
func (g *Group) open(kernel sys.Kernel, poison bool) error {
	if poison { // a test must see the loops go idle, and run on any machine
		g.config.Spin, g.config.OSThread = false, OSThread{}
	}
	for _, l := range g.loops {
		l.kernel, l.poison = kernel, poison
		if err := l.open(); err != nil {
			return fmt.Errorf("loop %s: %w", l.name, err)
		}
	}
	return nil
}

func (l *reactor) open() error {
	if err := l.tryThread(); errors.Is(err, errors.ErrUnsupported) {
		l.log.Warn("os_thread is only partly applied", "error", err)
	} else if err != nil {
		return err
	}
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	if l.queue.started {
		return ErrClosed // it was shut down first
	}
	poller, err := l.kernel.Poller(l.group.config.OSThread.Lock)
	if err != nil {
		return err
	}
	l.poller, l.queue.opened = poller, true
	if len(l.queue.incoming) > 0 {
		l.start()
	}
	return nil
}

func (l *reactor) isOpen() bool {
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	return l.queue.opened
}

// tryThread tries the thread's settings on a spare one, because a loop that
// starts on first use has nobody to report a refusal to.
func (l *reactor) tryThread() error {
	if !l.group.config.OSThread.Lock {
		return nil
	}
	result := make(chan error)
	sys.RunOnThread(func() { result <- l.configureThread() })
	return <-result
}

func (l *reactor) configureThread() error {
	config, cpu := &l.group.config, -1
	if cpus := config.OSThread.CPUs; len(cpus) > 0 {
		cpu = cpus[l.index%len(cpus)]
	}
	// A long name loses the end of the group's part, not the numbers.
	numbers := l.name[len(config.Name):]
	group := config.Name[:min(len(config.Name), max(sys.MaxThreadName-len(numbers), 0))]
	return sys.ConfigureThread(strings.ToValidUTF8(group, "")+numbers, config.OSThread.Priority, cpu)
}

// Name returns the group's name.
func (g *Group) Name() string { return g.config.Name }

// Len returns the number of loops.
func (g *Group) Len() int { return len(g.loops) }

// Loop returns the loop at index i.
func (g *Group) Loop(i int) Loop { return Loop{g.loops[i]} }

// Loops iterates over the loops in order.
func (g *Group) Loops() iter.Seq[Loop] { return loopsOf(g.loops) }

func loopsOf(loops []*reactor) iter.Seq[Loop] {
	return func(yield func(Loop) bool) {
		for _, l := range loops {
			if !yield(Loop{l}) {
				return
			}
		}
	}
}

// SetIORatio sets the percentage of a busy loop's time that goes to I/O, from 1
// to 100; tasks get the rest. At 100, each turn runs all the tasks that waited.
func (g *Group) SetIORatio(percent int) error {
	if percent < 1 || percent > 100 {
		return fmt.Errorf("the I/O ratio must be from 1 to 100, not %d", percent)
	}
	g.ioRatio.Store(int32(percent))
	return nil
}

// IORatio returns what [Group.SetIORatio] set.
func (g *Group) IORatio() int { return int(g.ioRatio.Load()) }

// RebuildPollers moves each running loop's connections to a new poller, and
// waits for that. A loop that cannot keeps the poller it has.
func (g *Group) RebuildPollers(ctx context.Context) error {
	var futures []*Future[struct{}]
	for l := range g.Loops() {
		if l.State() != NotStarted && l.r.isOpen() {
			f := newFuture[struct{}]()
			if !l.r.tell(func() { f.fail(l.r.rebuildPoller()) }) {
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
	g.stop.Do(func() {
		for _, l := range g.loops {
			l.beginStop(quietPeriod, timeout)
		}
	})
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
func (g *Group) Done() <-chan struct{} { return g.done }

// Wait waits until every loop has terminated, or ctx ends. On an event loop it
// does not wait, but returns [ErrOnLoop].
func (g *Group) Wait(ctx context.Context) error { return await(ctx, g.done) }
