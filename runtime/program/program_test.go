package program_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/program"
)

// TestMain doubles as a program, whose server ends as -end says.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_PROGRAM") == "" {
		os.Exit(m.Run())
	}
	var public, local string
	end := flag.String("end", "", "how the server ends")
	listeners := []program.Listener{{Name: "public", Default: ":80", Addr: &public}, {Name: "local", Default: ":81", Addr: &local}}
	program.Main(program.Flags{Listeners: listeners}, func() (program.Server, error) {
		fmt.Printf("public=%q local=%q\n", public, local)
		if *end == "unbuilt" {
			return nil, errors.New("no database")
		}
		return server(*end), nil
	})
}

type server string

func (s server) Run(ctx context.Context) error {
	switch s {
	case "late":
		return errors.Join(fmt.Errorf("2 connections: %w", loop.ErrShutdownTimeout))
	case "late and failed":
		return errors.Join(loop.ErrShutdownTimeout, errors.New("disk full"))
	case "never":
		fmt.Println("running")
		<-ctx.Done()
		fmt.Println("draining")
		select {}
	}
	return nil
}

func start(t *testing.T, args ...string) *testkit.Process {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), "BE_THE_PROGRAM=1", "GORACE=atexit_sleep_ms=0")
	return testkit.RunCommand(t, cmd)
}

func TestCommandLine(t *testing.T) {
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{nil, 0, `public="" local=""`},
		{[]string{"-listen", ":1"}, 2, "write NAME=:1, where NAME is one of public, local"},
		{[]string{"-listen", "local=:2", "-listen=public=:1"}, 0, `public=":1" local=":2"`},
		{[]string{"-listen", "unix:///a=b"}, 2, "write NAME=unix:///a=b,"},
		{[]string{"-listen", "local=unix:///a=b"}, 0, `public="" local="unix:///a=b"`},
		{[]string{"-listen", "lokal=:2"}, 2, `there is no listener "lokal", only public, local`},
		{[]string{"-listen", "local="}, 2, "want an address"},
		{[]string{"-threads", "2"}, 2, "not defined: -threads"},
		{[]string{"-h"}, 0, "local=:81"},
		{[]string{"-end", "unbuilt"}, 1, "no database"},
		{[]string{"-end", "late"}, 1, "2 connections: loop: shutdown timed out"},
		{[]string{"-end", "late and failed"}, 1, "disk full"},
	} {
		p := start(t, c.args...)
		if code := p.ExitCode(); code != c.code || !strings.Contains(p.Log.String(), c.says) {
			t.Errorf("%q: exit code %d, want %d and %q in:\n%s", c.args, code, c.code, c.says, p.Log)
		}
	}
}

func TestSecondSignalStopsAtOnce(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		p := start(t, "-end", "never")
		for _, phase := range []string{"running", "draining"} {
			testkit.Eventually(t, phase, func() bool { return strings.Contains(p.Log.String(), phase) })
			testkit.Must(t, p.Process.Signal(signal))
		}
		if code := p.ExitCode(); code != 128+int(signal) {
			t.Errorf("%v twice: exit code %d", signal, code)
		}
	}
}
