//go:build linux

package duel

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// PortMark stands for the port in a Program's arguments.
const PortMark = "{port}"

const startTimeout = 30 * time.Second

// A Program says how to run a server. The process must serve by itself, since
// its children are neither measured nor stopped.
type Program struct {
	Name   string
	Args   []string
	WarmUp time.Duration // of load, before anything is measured
	// Restless is for a server that uses the CPU with no load. It is stopped
	// between its slices, so that it takes nothing from those of the others.
	Restless bool
}

// A Server is a running Program.
type Server struct {
	Program
	Port    int
	process *os.Process
	exited  chan struct{}
}

// Start runs p on a free port and waits until it accepts. The server shares this
// process's standard error, and dies with it.
func Start(ctx context.Context, p Program) (*Server, error) {
	probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback[:]})
	if err != nil {
		return nil, err
	}
	addr := probe.Addr().(*net.TCPAddr)
	if err := probe.Close(); err != nil {
		return nil, err
	}
	args := make([]string, len(p.Args))
	for i, arg := range p.Args {
		args[i] = strings.ReplaceAll(arg, PortMark, strconv.Itoa(addr.Port))
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	s := &Server{Program: p, Port: addr.Port, process: cmd.Process, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the status is in ProcessState
		close(s.exited)
	}()

	for deadline := time.After(startTimeout); ; {
		if c, err := net.DialTCP("tcp", nil, addr); err == nil {
			_ = c.Close()
			s.signalIfRestless(syscall.SIGSTOP)
			return s, nil
		}
		select {
		case <-s.exited:
			return nil, fmt.Errorf("%s: ended before it listened: %v", p.Name, cmd.ProcessState)
		case <-deadline:
			s.Stop()
			return nil, fmt.Errorf("%s: not listening on %v after %v", p.Name, addr, startTimeout)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *Server) signalIfRestless(signal syscall.Signal) {
	if s.Restless {
		_ = s.process.Signal(signal) // the load reports a server that has ended
	}
}

// Stop kills the server and waits for it.
func (s *Server) Stop() {
	_ = s.process.Kill() // it may have ended already
	<-s.exited
}

// Resident returns the bytes of the server's memory that are in RAM.
func (s *Server) Resident() (int, error) {
	// Unlike status and statm, smaps_rollup counts the pages exactly.
	rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", s.process.Pid))
	if err != nil {
		return 0, err
	}
	_, field, _ := strings.Cut(string(rollup), "\nRss:")
	var kib int
	if _, err := fmt.Sscan(field, &kib); err != nil {
		return 0, errors.New("no Rss in smaps_rollup")
	}
	return kib << 10, nil
}

// cpuTime reads the process's CPU clock, which includes threads that have ended.
func (s *Server) cpuTime() (time.Duration, error) {
	const cpuClockSched = 2
	clock := int32(^s.process.Pid<<3 | cpuClockSched) // as clock_getcpuclockid(3) makes it
	var t unix.Timespec
	if err := unix.ClockGettime(clock, &t); err != nil {
		return 0, fmt.Errorf("reading the server's CPU clock (has it ended?): %w", err)
	}
	return time.Duration(t.Nano()), nil
}
