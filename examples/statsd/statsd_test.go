package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/generated/statsd"
	"github.com/loopgen/loopgen/internal/testkit"
)

func start(t *testing.T, interval time.Duration) (s *statsd.Server, output, log *testkit.Log) {
	testkit.NoLeaks(t)
	output, log = testkit.NewLog(t), testkit.NewLog(t)
	s, err := statsd.New(statsd.Config{Addr: "127.0.0.1:0", Threads: 4, Logger: log.Logger(), Interval: interval, Output: output})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s, output, log
}

func expectLastReport(t *testing.T, s *statsd.Server, output *testkit.Log, want string) {
	t.Helper()
	testkit.Must(t, s.Shutdown(t.Context()))
	if got := output.String(); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestLoopsAreMergedAtShutdown(t *testing.T) {
	s, output, _ := start(t, time.Hour)
	for i := range 40 { // from as many ports, which the kernel spreads over the loops
		testkit.Dial(t, s.Addr()).Send(fmt.Sprintf("hits:1|c\nhits:2|c|@0.5\n\nquery:%d|ms\nbalance:-0.5|c", i+1))
	}
	expectLastReport(t, s, output, "counter balance -20\ncounter hits 200\ntimer query count=40 mean=20.5 min=1 max=40\n")
}

func TestEachIntervalStartsAfresh(t *testing.T) {
	s, output, _ := start(t, 5*time.Millisecond)
	c := testkit.Dial(t, s.Addr())
	c.Send("hits:3|c")
	output.Await(t, "hits 3")
	c.Send("hits:4|c")
	output.Await(t, "hits 4")
	expectLastReport(t, s, output, "counter hits 3\ncounter hits 4\n")
}

func TestBadLineLosesOnlyItself(t *testing.T) {
	for line, reason := range map[string]string{
		"junk":                            "want name:value|c",
		"a:1|g":                           "want name:value|c",
		":1|c":                            "the name must be",
		"a b:1|c":                         "the name must be",
		"a\x1b[2J:1|c":                    "the name must be",
		strings.Repeat("n", 256) + ":1|c": "the name must be",
		"a:NaN|c":                         "not a number",
		"a:|ms":                           "not a number",
		"a:1|c|@0":                        "the rate must be",
		"a:1|c|@2":                        "the rate must be",
	} {
		t.Run(reason, func(t *testing.T) {
			s, output, log := start(t, time.Hour)
			testkit.Dial(t, s.Addr()).Send("good:1|c\n" + line + "\ngood:1|c")
			log.Await(t, reason)
			expectLastReport(t, s, output, "counter good 2\n")
		})
	}
}

func TestIntervalMustBePositive(t *testing.T) {
	if _, err := statsd.New(statsd.Config{}); err == nil || !strings.Contains(err.Error(), "interval must be above 0") {
		t.Errorf("got %v", err)
	}
}

func TestSignalPrintsTheLastReport(t *testing.T) {
	p := testkit.Run(t, testkit.Build(t, "."), "-listen", "127.0.0.1:0", "-interval", "1h")
	testkit.Dial(t, p.Addr("statsd")).Send("hits:7|c")
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	if code := p.ExitCode(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	p.Log.Await(t, "counter hits 7\n")
}
