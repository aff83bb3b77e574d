package loop_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func threadDir(t *testing.T, l loop.Loop) string {
	return fmt.Sprint("/proc/self/task/", on(t, l, unix.Gettid))
}

func TestLockedLoopHasANamedThreadUntilItEnds(t *testing.T) {
	for _, name := range []string{"io", "a-name-too-long-for-a-thread", "ääääääääääää"} {
		l := newLoop(t, loop.GroupConfig{Name: name, OSThread: loop.OSThread{Lock: true}})
		dir := threadDir(t, l)
		for range 50 {
			want(t, "thread", threadDir(t, l), dir)
		}
		numbers, kept := l.Name()[len(name):], []rune(name)
		for len(string(kept)+numbers) > 15 {
			kept = kept[:len(kept)-1]
		}
		comm, err := os.ReadFile(dir + "/comm")
		testkit.Must(t, err)
		want(t, "the thread's name", string(comm), string(kept)+numbers+"\n")

		stop(t, l.Group())
		testkit.Eventually(t, "the thread to end", func() bool { _, err := os.Stat(dir); return err != nil })
	}
}

func TestPriorityAndAffinity(t *testing.T) {
	type settings struct {
		nice int
		cpus unix.CPUSet
	}
	settingsOf := func(tid int) (s settings) {
		priority, err := unix.Getpriority(unix.PRIO_PROCESS, tid)
		testkit.Must(t, err)
		testkit.Must(t, unix.SchedGetaffinity(tid, &s.cpus))
		s.nice = 20 - priority // as the system call has it
		return s
	}
	process := settingsOf(os.Getpid())
	var cpus []int
	for cpu := 0; len(cpus) < min(process.cpus.Count(), 2); cpu++ {
		if process.cpus.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	nice := min(max(process.nice, 0)+1, 19) // which takes no privilege
	for l := range newGroup(t, loop.GroupConfig{Threads: 3, OSThread: loop.OSThread{Priority: nice, CPUs: cpus}}).Loops() {
		asked := settings{nice: nice}
		asked.cpus.Set(cpus[l.Index()%len(cpus)])
		want(t, l.Name(), settingsOf(on(t, l, unix.Gettid)), asked)
	}
	want(t, "the main thread", settingsOf(os.Getpid()), process)
}

func TestMissingCPUFailsTheGroup(t *testing.T) {
	testkit.NoLeaks(t)
	_, err := loop.NewGroup(loop.GroupConfig{Threads: 2, OSThread: loop.OSThread{CPUs: []int{100_000}}})
	if wantError(t, err, unix.EINVAL); !strings.Contains(err.Error(), "pin to a CPU") {
		t.Errorf("%q does not name the CPU", err)
	}
}

// A wait that began again in full after each signal would never end here.
func TestSignalsNeitherHastenNorPutOffATimer(t *testing.T) {
	eachWayToWait(t, func(t *testing.T, config loop.GroupConfig) {
		const delay = 100 * time.Millisecond
		l := newLoop(t, config)
		tid, begin := on(t, l, unix.Gettid), time.Now()
		f := loop.Schedule(l, delay, func() (time.Duration, error) { return time.Since(begin), nil })
		testkit.Eventually(t, "the timer", func() bool {
			_ = unix.Tgkill(os.Getpid(), tid, unix.SIGURG) // a parked loop's thread may have ended
			return isDone(f.Done())
		})
		if took, err := f.Wait(t.Context()); err != nil || took < delay {
			t.Errorf("the timer fired after %v, with error %v", took, err)
		}
	})
}
