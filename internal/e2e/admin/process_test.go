package admin_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/admin/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

// TestMain doubles as a program, whose handler stops the process.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_PROGRAM") == "" {
		os.Exit(m.Run())
	}
	fixture.Main(func(c *fixture.Config) error {
		c.SecureTLS = serverTLS
		c.Hooks.Message = func(c Conn, line string) error {
			time.Sleep(look + look/2) // for the detector to see it here before the stop
			fmt.Println("stopping")
			err := syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			time.Sleep(look / 5) // and after
			fmt.Println("continued", err)
			return c.Write([]byte(line))
		}
		return nil
	})
}

func runProgram(t *testing.T, args ...string) *testkit.Process {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), "BE_THE_PROGRAM=1", "GORACE=atexit_sleep_ms=0")
	return testkit.RunCommand(t, cmd)
}

func TestFlag(t *testing.T) {
	help := runProgram(t, "-h")
	if help.ExitCode() != 0 || !regexp.MustCompile(`-admin address\n.*loopback.*\(default off\)\n`).MatchString(help.Log.String()) {
		t.Errorf("the usage is %s", help.Log)
	}
	bad := runProgram(t, "-admin", "nowhere")
	if bad.ExitCode() != 1 || !strings.Contains(bad.Log.String(), "want a port such as 9100") {
		t.Errorf("got %s", bad.Log)
	}
}

// On a loaded machine the handler can stall in earnest, so the test may need more
// than one try. A detector that counted the stop would report a stall in each.
func TestStoppedProcessIsNoStall(t *testing.T) {
	testkit.Eventually(t, "a stop with no stall", func() bool {
		return strings.Contains(metricsAfterAStop(t), `loopgen_loop_stalls_total{group="worker",loop="0",server="fixture"} 0`)
	})
}

// metricsAfterAStop runs the program, and keeps it stopped inside its handler for
// well over the threshold.
func metricsAfterAStop(t *testing.T) string {
	p := runProgram(t, "-admin", "0")
	c := testkit.Dial(t, p.Addr("lines"))
	endpoints, err := net.ResolveTCPAddr("tcp", regexp.MustCompile(`admin=(\S+)`).FindStringSubmatch(p.Log.String())[1])
	testkit.Must(t, err)
	c.Send("x\n")
	p.Log.Await(t, "stopping\n")
	time.Sleep(3 * threshold)
	testkit.Eventually(t, "the process to continue", func() bool {
		testkit.Must(t, p.Process.Signal(syscall.SIGCONT))
		return strings.Contains(p.Log.String(), "continued <nil>")
	})
	c.Expect("x\n")
	_, metrics := get(t, endpoints, "/metrics")
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	equal(t, "the exit code", p.ExitCode(), 0)
	return metrics
}

func TestAcceptErrors(t *testing.T) {
	s := start(t)
	held, release := make(chan struct{}), make(chan struct{})
	testkit.Must(t, s.BossGroup().Loop(0).Execute(func() { close(held); <-release }))
	testkit.Receive(t, "the boss to be held", held)
	c := testkit.Dial(t, s.LinesAddr())

	var limit syscall.Rlimit
	testkit.Must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	restore := func() { testkit.Must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }
	defer restore()
	testkit.Must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 3, Max: limit.Max}))
	close(release)
	testkit.Eventually(t, "a failure to be counted", func() bool { return s.Stats().Listeners["lines"].AcceptErrors > 0 })
	restore()
	c.Send("x\n")
	c.Expect("x\n")
}
