package executor

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// maxThreads is far above any machine's need, and stops a slip of the keyboard
// from using up the descriptors.
const maxThreads = 4096

// Config is loop.GroupConfig, with this package's types.
type Config struct {
	Name            string
	Threads         int
	Chooser         Chooser
	Choose          func(g *Group, peer netip.AddrPort) int
	IORatio         int
	Spin            bool
	MaxPendingTasks int
	Reject          func(l *Loop, task func()) error
	OSThread        OSThread
	Logger          *slog.Logger
}

// A Group is a fixed set of loops. Its methods may be called from any goroutine.
// It exports no field, since loop.Group is defined as it.
type Group struct {
	config  Config
	loops   []*Loop
	epoch   time.Time
	ioRatio atomic.Int32

	choosing sync.Mutex
	turn     int // of the built-in choosers

	stop     sync.Once
	stopping chan struct{}
	alive    atomic.Int32
	done     chan struct{}
}

var pools atomic.Int32

// NewGroup acquires nothing. Until Open, its loops only queue their tasks.
func NewGroup(config Config) (*Group, error) {
	config.Name = cmp.Or(config.Name, "loop")
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	config.MaxPendingTasks = cmp.Or(config.MaxPendingTasks, 65536)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	thread := &config.OSThread
	thread.CPUs = slices.Clone(thread.CPUs)
	thread.Lock = thread.Lock || thread.Priority != 0 || len(thread.CPUs) > 0

	g := &Group{config: config, epoch: time.Now(), stopping: make(chan struct{}), done: make(chan struct{})}
	if err := cmp.Or(config.check(), g.SetIORatio(cmp.Or(config.IORatio, 50))); err != nil {
		return nil, fmt.Errorf("group %s: %w", config.Name, err)
	}
	pool := pools.Add(1)
	for i := range config.Threads {
		name := fmt.Sprintf("%s-%d-%d", config.Name, pool, i)
		l := &Loop{Group: g, Index: i, Name: name, scheduled: map[*Timer]scheduledTask{}}
		l.Journal = Journal{Loop: l, Log: config.Logger.With("loop", name)}
		g.loops = append(g.loops, l)
	}
	g.alive.Store(int32(len(g.loops)))
	return g, nil
}

func (c *Config) check() error {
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

// Open gives each loop its poller, and lets them start.
func (g *Group) Open(kernel sys.Kernel, simulated bool) error {
	if simulated { // a test must see the loops go idle, and run on any machine
		g.config.Spin, g.config.OSThread = false, OSThread{}
	}
	for _, l := range g.loops {
		l.Kernel = kernel
		if err := l.open(); err != nil {
			return fmt.Errorf("loop %s: %w", l.Name, err)
		}
	}
	return nil
}

func (l *Loop) open() error {
	if err := l.tryThread(); errors.Is(err, errors.ErrUnsupported) {
		l.Log.Warn("os_thread is only partly applied", "error", err)
	} else if err != nil {
		return err
	}
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	if l.queue.started {
		return ErrClosed // it was shut down first
	}
	poller, err := l.Kernel.Poller(l.Group.config.OSThread.Lock)
	if err != nil {
		return err
	}
	l.Poller, l.queue.opened = poller, true
	for _, t := range l.tenants {
		t.start()
	}
	if len(l.queue.incoming) > 0 {
		l.start()
	}
	return nil
}

// IsOpen reports whether the loop has been given a poller.
func (l *Loop) IsOpen() bool {
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	return l.queue.opened
}

// Name returns the group's name.
func (g *Group) Name() string { return g.config.Name }

// Loops returns the loops in order.
func (g *Group) Loops() []*Loop { return g.loops }

// SetIORatio sets the percentage of a busy loop's time that goes to I/O.
func (g *Group) SetIORatio(percent int) error {
	if percent < 1 || percent > 100 {
		return fmt.Errorf("the I/O ratio must be from 1 to 100, not %d", percent)
	}
	g.ioRatio.Store(int32(percent))
	return nil
}

// IORatio returns what SetIORatio set.
func (g *Group) IORatio() int { return int(g.ioRatio.Load()) }

// Shutdown begins a graceful stop, the first time, and returns at once.
func (g *Group) Shutdown(quietPeriod, timeout time.Duration) {
	g.stop.Do(func() {
		close(g.stopping)
		for _, l := range g.loops {
			l.beginStop(quietPeriod, timeout)
		}
	})
}

// Running reports whether the group has been opened, and not yet shut down.
func (g *Group) Running() bool {
	return len(g.loops) > 0 && !slices.ContainsFunc(g.loops, func(l *Loop) bool { return !l.IsOpen() || l.State() >= ShuttingDown })
}

// Stopping returns a channel that Shutdown closes.
func (g *Group) Stopping() <-chan struct{} { return g.stopping }

// Done returns a channel that is closed when every loop has terminated.
func (g *Group) Done() <-chan struct{} { return g.done }
