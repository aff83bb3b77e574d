package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// patience bounds every wait.
const patience = 30 * time.Second

// probe is added to each example's main package as it is built, since most have
// no admin endpoints. The second collection empties each sync.Pool. Idle workers
// are not counted, since they stay for longer than a round's pause.
const probe = `package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"syscall"
)

func init() {
	runtime.MemProfileRate = 0 // which importing pprof would turn on
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	go func() {
		for range asked {
			runtime.GC()
			debug.FreeOSMemory()
			var m runtime.MemStats
			runtime.ReadMemStats(&m)
			var stacks strings.Builder
			_ = pprof.Lookup("goroutine").WriteTo(&stacks, 2)
			goroutines := 1 + strings.Count(stacks.String(), "\n\ngoroutine ") - strings.Count(stacks.String(), "/conn.(*Pool).sleep(")
			fmt.Println("probe", m.HeapAlloc>>10, m.HeapObjects, goroutines)
		}
	}()
}
`

// A server is a running example.
type server struct {
	name    string
	cmd     *exec.Cmd
	exited  chan struct{}
	gauges  [len(gauges)]gauge
	samples [len(gauges)][]int

	connections, checked, bytes atomic.Int64

	mu       sync.Mutex
	addrs    map[string]string // by listener, and "admin"
	counters map[string]int    // the sums of what statsd has printed
	restarts int               // that a site has finished
	probed   []int             // the probe's answer
	log      []string          // the last lines
	alarm    string            // the first line that tells of a panic or a race, and the stacks after it
}

var (
	listening = regexp.MustCompile(`(?:listener=(\S+) .*address| (admin))=(\S+)`)
	alarming  = regexp.MustCompile(`(?i)panic|fatal error|DATA RACE`)
	resident  = regexp.MustCompile(`VmRSS:\s*(\d+) kB`)
)

func startServer(name string, cmd *exec.Cmd) (*server, error) {
	s := &server{name: name, cmd: cmd, gauges: gauges, exited: make(chan struct{}), addrs: map[string]string{}, counters: map[string]int{}}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // or Ctrl-C would be a second signal
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(s.exited)
		s.read(bufio.NewReader(out))
		_ = cmd.Wait() // the status is in ProcessState
	}()
	return s, nil
}

func (s *server) read(out *bufio.Reader) {
	for err := error(nil); err == nil; {
		var line string
		line, err = out.ReadString('\n')
		s.note(line)
	}
}

func (s *server) note(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var name string
	var n, objects, goroutines int
	if _, err := fmt.Sscanf(line, "counter %s %d\n", &name, &n); err == nil {
		s.counters[name] += n
		return
	}
	if _, err := fmt.Sscanf(line, "probe %d %d %d\n", &n, &objects, &goroutines); err == nil {
		s.probed = []int{n, objects, goroutines}
		return
	}
	if line == "restarted\n" {
		s.restarts++
	}
	if match := listening.FindStringSubmatch(line); match != nil {
		s.addrs[match[1]+match[2]] = match[3]
	}
	if s.alarm == "" && alarming.MatchString(line) {
		s.alarm = line
	} else if s.alarm != "" && len(s.alarm) < 8<<10 {
		s.alarm += line
	}
	s.log = append(s.log[max(0, len(s.log)-40):], line)
}

// await waits for something of what the server has printed.
func (s *server) await(what string, holds func() bool) error {
	for limit := time.Now().Add(patience); time.Now().Before(limit); {
		s.mu.Lock()
		held := holds()
		s.mu.Unlock()
		if held {
			return nil
		}
		select {
		case <-s.exited:
			return fmt.Errorf("exited before %s", what)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return fmt.Errorf("timed out waiting for %s", what)
}

func (s *server) addr(listener string) (addr string, err error) {
	err = s.await("the address of "+listener, func() bool {
		addr = s.addrs[listener]
		return addr != ""
	})
	return addr, err
}

func (s *server) sample() error {
	proc := fmt.Sprintf("/proc/%d/", s.cmd.Process.Pid)
	fds, err := os.ReadDir(proc + "fd") // before a collection can close a forgotten file
	if err = errors.Join(err, s.cmd.Process.Signal(syscall.SIGUSR1)); err != nil {
		return err
	}
	var probed []int
	if err := s.await("the probe", func() bool { probed, s.probed = s.probed, nil; return probed != nil }); err != nil {
		return err
	}
	status, err := os.ReadFile(proc + "status")
	match := resident.FindSubmatch(status)
	if match == nil {
		return errors.Join(err, io.ErrUnexpectedEOF)
	}
	kib, err := strconv.Atoi(string(match[1]))
	for i, value := range [len(gauges)]int{kib, probed[0], probed[1], len(fds), probed[2]} {
		s.samples[i] = append(s.samples[i], value)
	}
	return err
}

// stop fails unless the server is running, ends well on SIGTERM, and never panicked.
func (s *server) stop() error {
	err := s.cmd.Process.Signal(syscall.SIGTERM)
	kill := time.AfterFunc(patience, func() { _ = s.cmd.Process.Kill() })
	defer kill.Stop()
	<-s.exited
	if !s.cmd.ProcessState.Success() {
		err = errors.Join(err, errors.New(s.cmd.ProcessState.String()))
	}
	if s.alarm != "" {
		err = errors.Join(err, fmt.Errorf("it logged %s", s.alarm))
	}
	if err != nil {
		return fmt.Errorf("%s: %w\nits log ends with:\n%s", s.name, err, strings.Join(s.log, ""))
	}
	return nil
}
