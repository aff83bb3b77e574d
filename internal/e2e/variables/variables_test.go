package variables

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// asServer makes the test's binary the generated program.
const asServer = "VARIABLES_TEST_SERVER"

func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		Main()
		return
	}
	os.Exit(m.Run())
}

func run(t *testing.T, environment []string, args ...string) *testkit.Process {
	t.Helper()
	self, err := os.Executable()
	testkit.Must(t, err)
	cmd := exec.Command(self, args...)
	cmd.Env = append([]string{asServer + "=1"}, environment...)
	return testkit.RunCommand(t, cmd)
}

func expectClosed(t *testing.T, c *testkit.Client) {
	t.Helper()
	if rest, err := io.ReadAll(c); len(rest) > 0 || os.IsTimeout(err) {
		t.Fatalf("got %q and %v, want a close", rest, err)
	}
}

func TestOneBinaryTakesItsLimitsFromItsEnvironment(t *testing.T) {
	const long = "more than eight bytes"
	roomy := run(t, []string{"GREETING=hello"}).Addr("limits")
	first, second := testkit.Dial(t, roomy), testkit.Dial(t, roomy)

	strict := run(t, []string{"GREETING=hi", "PREFIX=> ", "MAX_LINE=8\r\n", "MAX_CONNECTIONS=1\n"}).Addr("limits")
	only := testkit.Dial(t, strict)
	only.Send("short\n")
	only.Expect("> hi short\n")
	expectClosed(t, testkit.Dial(t, strict))
	only.Send(long + "\n")
	expectClosed(t, only)

	impatient := run(t, []string{"GREETING=hi", "IDLE=20 ms"}).Addr("limits")
	expectClosed(t, testkit.Dial(t, impatient))

	for _, c := range []*testkit.Client{first, second} { // idle for longer than the last one
		c.Send(long + "\n")
		c.Expect("hello " + long + "\n")
	}
}

func TestBadVariablesStopTheProgram(t *testing.T) {
	p := run(t, []string{"IDLE=hunter2", "PORT=hunter2"})
	code, log := p.ExitCode(), p.Log.String()
	if code != 1 || strings.Contains(log, "hunter2") {
		t.Errorf("exit code %d", code)
	}
	for _, name := range []string{"GREETING", "IDLE", "PORT"} {
		if !strings.Contains(log, name) {
			t.Errorf("the log lacks %s", name)
		}
	}
}

func TestHelpListsVariablesWithoutTheirValues(t *testing.T) {
	p := run(t, []string{"GREETING=hunter2", "HOST=hunter2"}, "-h")
	p.ExitCode()
	help := p.Log.String()
	for _, want := range []string{"GREETING\n", "with.greeting (required)", `with.max_frame (default "1KiB")`, "(default tcp://${HOST:-127.0.0.1}:${PORT:-0})"} {
		if !strings.Contains(help, want) || strings.Contains(help, "hunter2") {
			t.Errorf("the help lacks %q, or has a value", want)
		}
	}
}

func TestListenWinsOverAVariable(t *testing.T) {
	c := testkit.Dial(t, run(t, []string{"GREETING=hi", "PORT=bad"}, "-listen", "127.0.0.1:0").Addr("limits"))
	c.Send("you\n")
	c.Expect("hi you\n")
}

func lookup(values map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, ok := values[name]
		return value, ok
	}
}

func TestAFailedBindDoesNotQuoteTheAddress(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, taken.Close()) })
	port := strconv.Itoa(taken.Addr().(*net.TCPAddr).Port)
	for _, written := range []string{port, "0" + port} {
		s, err := New(Config{LookupEnv: lookup(map[string]string{"GREETING": "hi", "PORT": written})})
		testkit.Must(t, err)
		err = s.Start()
		if !errors.Is(err, syscall.EADDRINUSE) || !strings.Contains(err.Error(), "tcp://${HOST:-127.0.0.1}:${PORT:-0}") {
			t.Errorf("got %v", err)
		}
		for ; err != nil; err = errors.Unwrap(err) {
			if strings.Contains(err.Error(), port) {
				t.Errorf("the port is in %v", err)
			}
		}
	}
}

func TestInFlightAndTimeout(t *testing.T) {
	for inFlight, want := range map[string]string{"1": "", "2": "hi you\n"} {
		synctest.Test(t, func(t *testing.T) {
			values := map[string]string{"GREETING": "hi", "IN_FLIGHT": inFlight, "TIMEOUT": "3s"}
			log := testkit.NewLog(t)
			n := looptest.Start(t, New, Config{LookupEnv: lookup(values), Logger: log.Logger()})
			clear(values) // New has read them
			c := n.Dial()
			c.Send("hold\nyou\n")
			c.Expect(want)
			n.Advance(3 * time.Second)
			if text := log.String(); !strings.Contains(text, "replies.timeout") || strings.Contains(text, "3s") {
				t.Error("the log lacks the timeout, or has its value")
			}
		})
	}
}
