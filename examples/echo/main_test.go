package main

import (
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/generated/echo"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestLines(t *testing.T) {
	server, err := echo.New(echo.Config{Addr: "127.0.0.1:0"})
	testkit.Must(t, err)
	testkit.Start(t, server)
	c, longest := testkit.Dial(t, server.Addr()), strings.Repeat("x", 64<<10)

	c.Send("lf\ncrlf\r\n\r\nin\rside\nsplit\r")
	c.Expect("lf\ncrlf\n\nin\rside\n")
	c.Send("\n" + longest + "\r\n")
	c.Expect("split\n" + longest + "\n")

	for _, end := range []string{"\n", ""} {
		greedy := testkit.Dial(t, server.Addr())
		greedy.Send("before\n" + longest + "x" + end)
		greedy.Expect("before\n")
		if rest := greedy.Rest(); rest != "" {
			t.Errorf("a line past the limit got a reply of %d bytes", len(rest))
		}
	}

	c.Send("last\nunfinished")
	c.CloseWrite()
	if rest := c.Rest(); rest != "last\n" {
		t.Errorf("got %q before the end", rest)
	}
}

func TestProgram(t *testing.T) {
	program := testkit.Build(t, ".")

	for _, c := range []struct {
		args   string
		signal syscall.Signal
	}{
		{"-listen 127.0.0.1:0", syscall.SIGINT},
		{"-listen tcp://127.0.0.1:0 -threads 3", syscall.SIGTERM},
		{"-listen echo=localhost:0", syscall.SIGTERM},
		{"-listen unix://echo.sock", syscall.SIGINT},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Chdir(t.TempDir()) // a socket's path has to be short
			p := testkit.RunCommand(t, exec.Command(program, strings.Fields(c.args)...))
			client := testkit.Dial(t, p.Addr("echo"))
			client.Send("hello\n")
			client.Expect("hello\n")
			testkit.Must(t, p.Process.Signal(c.signal))
			if _, err := client.Read(make([]byte, 1)); err != io.EOF { //nolint:errorlint // Read returns it bare
				t.Errorf("after %v, the client read %v", c.signal, err)
			}
			testkit.Must(t, client.Close())
			if code := p.ExitCode(); code != 0 {
				t.Errorf("exit code %d after %v", code, c.signal)
			}
		})
	}

	taken := testkit.Run(t, program, "-listen", "127.0.0.1:0").Addr("echo").String()
	for _, c := range []struct {
		args string
		code int
		says string
	}{
		{"-h", 0, "(default tcp://127.0.0.1:7400)"},
		{"-port 1", 2, "not defined: -port"},
		{"-threads many", 2, "want a number of threads"},
		{"-threads -1", 2, "want a number of threads"},
		{"-listen 127.0.0.1:0 stray", 2, `unexpected argument "stray"`},
		{"-listen 127.0.0.1:99999", 1, "99999"},
		{"-listen udp://127.0.0.1:0", 1, "udp://127.0.0.1:0"},
		{"-listen " + taken, 1, taken},
		{"-listen " + taken, 1, "address already in use"},
	} {
		p := testkit.Run(t, program, strings.Fields(c.args)...)
		if code := p.ExitCode(); code != c.code || !strings.Contains(p.Log.String(), c.says) {
			t.Errorf("%s: exit code %d, want %d and %q in:\n%s", c.args, code, c.code, c.says, p.Log)
		}
	}
}

func TestThreads(t *testing.T) {
	server, err := echo.New(echo.Config{Addr: "127.0.0.1:0", Threads: 3})
	testkit.Must(t, err)
	testkit.Start(t, server)
	if n := server.WorkerGroup().Len(); n != 3 {
		t.Errorf("%d loops, want 3", n)
	}
}
