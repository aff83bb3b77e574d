package defaults

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

// childLog in the environment makes the test binary a program, with that kind of log.
const childLog = "DEFAULTS_CHILD_LOG"

var logKinds = map[string]func(*Config){
	"standard": func(*Config) {},
	"extended": func(*Config) { slog.SetDefault(slog.Default().With("service", "defaults")) },
	"default":  func(*Config) { slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil))) },
	"own":      func(c *Config) { c.Logger = slog.New(slog.NewTextHandler(os.Stderr, nil)) },
}

func TestMain(m *testing.M) {
	kind := os.Getenv(childLog)
	if kind == "" {
		os.Exit(m.Run())
	}
	Main(func(c *Config) error {
		logKinds[kind](c)
		c.Threads, c.SecureTLS = 1, serverTLS
		c.Hooks = &Hooks{Message: logs, Store: func(ctx context.Context, _ string) error { <-ctx.Done(); return nil }}
		return nil
	})
}

func logs(c Conn, line string) error {
	switch line {
	case "flood":
		for range 12 << 10 {
			c.Log(slog.LevelInfo, "flood", slog.Any("text", kilobyte))
		}
		slog.Info("direct")
	default:
		c.Log(slog.LevelInfo, strings.ReplaceAll(line, "|", "\n"))
	}
	return c.Write([]byte(line))
}

// A child is a program whose log is a pipe, of which the start-up lines have been read.
type child struct {
	*exec.Cmd
	t     *testing.T
	pipe  *os.File
	log   *bufio.Reader
	addrs map[string]net.Addr
}

func startChild(t *testing.T, kind string) child {
	t.Helper()
	r, w, err := os.Pipe()
	testkit.Must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	c := child{exec.CommandContext(ctx, os.Args[0]), t, r, bufio.NewReader(r), map[string]net.Addr{}}
	c.Env, c.Stderr = append(os.Environ(), childLog+"="+kind, "GORACE=atexit_sleep_ms=0"), w
	testkit.Must(t, c.Start())
	t.Cleanup(func() { cancel(); _ = c.Wait() })
	testkit.Must(t, w.Close())
	for listening := regexp.MustCompile(`listener=(\S+) network=tcp address=(\S+)`); c.addrs["web"] == nil; {
		if m := listening.FindStringSubmatch(c.line()); m != nil {
			c.addrs[m[1]], err = net.ResolveTCPAddr("tcp", m[2])
			testkit.Must(t, err)
		}
	}
	return c
}

func (c child) line() string {
	c.t.Helper()
	line, err := c.log.ReadString('\n')
	testkit.Must(c.t, err)
	return line
}

func (c child) say(line string) {
	c.t.Helper()
	client := testkit.Dial(c.t, c.addrs["lines"])
	client.Send(line + "\n")
	client.Expect(line + "\n")
}

func (c child) stop() (code int) {
	c.t.Helper()
	testkit.Must(c.t, c.Process.Signal(syscall.SIGTERM))
	_ = c.Wait() // the status is in ProcessState
	return c.ProcessState.ExitCode()
}

func (c child) rest() string {
	c.t.Helper()
	rest, err := io.ReadAll(c.log)
	testkit.Must(c.t, err)
	return string(rest)
}

func TestALogThatNobodyReads(t *testing.T) {
	t.Parallel()
	for kind := range logKinds {
		t.Run(kind, func(t *testing.T) {
			c := startChild(t, kind)
			c.say("flood")
			for dropped := regexp.MustCompile(`lines were dropped.* dropped=\d+`); !dropped.MatchString(c.line()); {
			}
			c.say("flood")
			equal(t, "the exit code", c.stop(), 0)
		})
	}
}

func TestALogWhoseReaderHasGone(t *testing.T) {
	c := startChild(t, "standard")
	testkit.Must(t, c.pipe.Close())
	c.say("one")
	c.say("two")
	equal(t, "the exit code", c.stop(), 0)
}

func TestAMessageIsOneLogLine(t *testing.T) {
	c := startChild(t, "standard")
	c.say("a|forged")
	if line := c.line(); !strings.Contains(line, `a\nforged`) {
		t.Errorf("got %q", line)
	}
}

func TestAStopThatDropsWorkFails(t *testing.T) {
	t.Parallel() // it waits out a timeout
	c := startChild(t, "standard")
	testkit.Dial(t, c.addrs["store"]).Send("a\nb\n")
	equal(t, "the exit code", c.stop(), 1)
	if rest := c.rest(); !strings.Contains(rest, "2 bytes of input unhandled") {
		t.Errorf("got %q", rest)
	}
}

// A stuckLog blocks at a line with its text until it is freed.
type stuckLog struct {
	text  string
	freed chan struct{}
}

func (l stuckLog) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l stuckLog) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(l.text)) {
		<-l.freed
	}
	return len(line), nil
}
