package connections

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/kerneltest"
)

// childKernel in the environment makes the test binary a server on that kernel.
const childKernel = "CONNECTIONS_CHILD_KERNEL"

// serveWithFewDescriptors starts a server with only so many descriptors free.
// It gives up after a while, in case the test has not ended it.
func serveWithFewDescriptors(free string) {
	var held []int
	n, _ := strconv.Atoi(free)
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 128, Max: 128}); err != nil {
		panic(err)
	}
	for fd, err := syscall.Dup(0); err == nil; fd, err = syscall.Dup(0) {
		held = append(held, fd)
	}
	for _, fd := range held[:n] {
		_ = syscall.Close(fd)
	}
	s, err := New(Config{Threads: 1, SecureTLS: serverTLS, Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)), Script: &Script{Hooks: Hooks{
		Message: when("turns", func(c Conn) error {
			c.After(time.Millisecond, say(fmt.Sprint(turns.Load())))
			return nil
		}),
	}}})
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	time.Sleep(2 * testkit.Patience)
}

func runChild(t *testing.T, free int) *testkit.Process {
	t.Helper()
	self, err := os.Executable()
	testkit.Must(t, err)
	cmd := exec.Command(self, strconv.Itoa(free))
	// The collector's own timers would open Go's poller.
	cmd.Env = append(os.Environ(), childKernel+"="+string(kerneltest.Current()), "GOGC=off", "GORACE=atexit_sleep_ms=0")
	return testkit.RunCommand(t, cmd)
}

func TestOutOfDescriptors(t *testing.T) {
	child := runChild(t, 40)
	addr := child.Addr("plain")
	var all []peer
	for range 100 {
		all = append(all, peer{Client: testkit.Dial(t, addr), t: t})
	}
	child.Log.Await(t, "cannot accept")
	childTurns := func() int {
		all[0].Send("turns\n")
		n, err := strconv.Atoi(all[0].Line())
		testkit.Must(t, err)
		return n
	}
	begin, before := time.Now(), childTurns()
	time.Sleep(150 * time.Millisecond) // a few retries
	taken := childTurns() - before
	equal(t, "spinning, at more than a turn a millisecond", taken > int(time.Since(begin).Milliseconds()), false)
	equal(t, "complaints", strings.Count(child.Log.String(), "cannot accept"), 1)
	for _, p := range all {
		p.ping()
		testkit.Must(t, p.Close())
	}
}

// Go opens its own poller on first need, and crashes if it cannot.
func TestStartWithTooFewDescriptors(t *testing.T) {
	for _, free := range []int{0, 1, 2, 3, 4, 5, 6, 8, 10} { // 11 are enough on macOS
		child := runChild(t, free)
		if code := child.ExitCode(); code != 0 || !strings.Contains(child.Log.String(), "too many open files") {
			t.Fatalf("exit code %d with %d descriptors free", code, free)
		}
	}
}
