package testkit

import (
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// Build compiles the main package in dir, and returns the program's path.
func Build(t testing.TB, dir string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-C", dir, "-buildvcs=false", "-ldflags=-s -w", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return program
}

// A Process is a program that is killed at the end of the test.
type Process struct {
	*exec.Cmd
	Log    *Log // its standard output and error
	t      testing.TB
	exited chan struct{}
}

// Run starts a program.
func Run(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	return RunCommand(t, exec.Command(program, args...))
}

// RunCommand starts cmd.
func RunCommand(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{cmd, NewLog(t), t, make(chan struct{})}
	p.Stdout, p.Stderr = p.Log, p.Log
	Must(t, p.Start())
	go func() {
		_ = p.Wait() // the status is in ProcessState
		close(p.exited)
	}()
	t.Cleanup(func() {
		_ = p.Process.Kill() // it may have ended
		<-p.exited
	})
	return p
}

// ExitCode waits for the process to end.
func (p *Process) ExitCode() int {
	p.t.Helper()
	Receive(p.t, "the process to exit", p.exited)
	return p.ProcessState.ExitCode()
}

// Addr waits for a generated server to log where a listener is bound.
func (p *Process) Addr(listener string) net.Addr {
	p.t.Helper()
	listening := regexp.MustCompile(`listening .*listener=` + regexp.QuoteMeta(listener) + ` network=(\S+) address=(\S+)\n`)
	var match []string
	Eventually(p.t, "listener "+listener, func() bool {
		match = listening.FindStringSubmatch(p.Log.String())
		return match != nil
	})
	return addr{match[1], match[2]}
}

type addr struct{ network, address string }

func (a addr) Network() string { return a.network }
func (a addr) String() string  { return a.address }
