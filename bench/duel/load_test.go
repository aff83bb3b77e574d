//go:build linux

package duel

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A mock is a line server inside the test.
type mock struct {
	port          int
	lines, resets atomic.Int64
	clientPorts   sync.Map
}

// serve answers the nth line that it reads, over all connections, with
// reply(n, line). An error from reply closes that connection after the answer.
func serve(t *testing.T, reply func(n int64, line string) (string, error)) *mock {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback[:]})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	m := &mock{port: listener.Addr().(*net.TCPAddr).Port}
	handle := func(c net.Conn) {
		defer func() { _ = c.Close() }()
		m.clientPorts.Store(c.RemoteAddr().String(), true)
		for r := bufio.NewReader(c); ; {
			line, err := r.ReadString('\n')
			if err != nil {
				if !errors.Is(err, io.EOF) {
					m.resets.Add(1)
				}
				return
			}
			answer, end := reply(m.lines.Add(1), line)
			if _, err := io.WriteString(c, answer); err != nil || end != nil {
				return
			}
		}
	}
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			go handle(c)
		}
	}()
	return m
}

func echo(_ int64, line string) (string, error) { return line, nil }

// drive runs w until it has made at least so many requests, and counts them.
func drive(w Workload, port, atLeast int) (requests int, err error) {
	load, err := w.Open(port)
	if err != nil {
		return 0, err
	}
	defer load.Close()
	for requests < atLeast && err == nil {
		var s Sample
		s, err = load.Run(time.Millisecond)
		requests += s.Requests
	}
	return requests, err
}

func workloads(x Exchange) map[string]Workload {
	return map[string]Workload{
		"pipelined": Pipelined{Exchange: x, Conns: 2, Depth: 3},
		"paced":     Paced{Exchange: x, Conns: 2, Rate: 20000},
		"churn":     Churn{Exchange: x, InFlight: 4},
	}
}

func TestLoadsCountWhatTheServerAnswered(t *testing.T) {
	for name, w := range workloads(Line(64)) {
		m := serve(t, echo)
		got, err := drive(w, m.port, 50)
		if want := int(m.lines.Load()) - 1; err != nil || got != want { // Open makes one exchange
			t.Errorf("%s: got %d, %v; want %d", name, got, err, want)
		}
	}
}

func TestLoadsRejectBadServers(t *testing.T) {
	line := Line(16).Request
	faults := []struct {
		name, answer string
		end          error
		want         string
	}{
		{"first byte", "X" + line[1:], nil, "wrong reply"},
		{"middle byte", line[:7] + "X" + line[8:], nil, "wrong reply"},
		{"CRLF", line[:15] + "\r\n", nil, "wrong reply"},
		{"surplus", line + "X", nil, "wrong reply"},
		{"silence", "", nil, "no answer"},
		{"hang-up", "", io.EOF, "closed by the server"},
	}
	for name, w := range workloads(Line(16)) {
		for _, fault := range faults {
			// Line 1 is the one that Open sends.
			for when, at := range map[string]int64{"at once": 1, "later": 12} {
				t.Run(name+"/"+fault.name+"/"+when, func(t *testing.T) {
					if fault.want == "no answer" {
						defer func(old time.Duration) { patience = old }(patience)
						patience = 200 * time.Millisecond
					}
					m := serve(t, func(n int64, line string) (string, error) {
						if n == at {
							return fault.answer, fault.end
						}
						return line, nil
					})
					if _, err := drive(w, m.port, 100); err == nil || !strings.Contains(err.Error(), fault.want) {
						t.Errorf("got %v, want %q", err, fault.want)
					}
				})
			}
		}
	}
}

// The one connection makes every later request wait for the stalled one.
func TestPacedChargesAStallToTheRequestsBehindIt(t *testing.T) {
	const stall = 50 * time.Millisecond
	m := serve(t, func(n int64, line string) (string, error) {
		if n == 2 {
			time.Sleep(stall)
		}
		return line, nil
	})
	load, err := Paced{Exchange: Line(16), Conns: 1, Rate: 1000}.Open(m.port)
	if err != nil {
		t.Fatal(err)
	}
	defer load.Close()
	if s, err := load.Run(10 * time.Millisecond); err != nil || s.Requests != 10 || s.P50 < stall-10*time.Millisecond {
		t.Errorf("got %+v, %v; want 10 requests that all waited", s, err)
	}
}

func TestReplyWithAVariablePart(t *testing.T) {
	for name, w := range workloads(Exchange{Request: "get\n", Reply: "200 ", Tail: " body\n"}) {
		for later, ok := range map[string]bool{"200 Tue body\n": true, "500 Mon body\n": false, "200 Mon bodY\n": false} {
			m := serve(t, func(n int64, _ string) (string, error) {
				if n < 5 {
					return "200 Mon body\n", nil
				}
				return later, nil
			})
			if _, err := drive(w, m.port, 10); (err == nil) != ok {
				t.Errorf("%s, %q: got %v", name, later, err)
			}
		}
	}
}

func TestHandshake(t *testing.T) {
	x := Line(16)
	x.Handshake = &Exchange{Request: "hello\n", Reply: "hello\n"}
	var greetings atomic.Int64
	m := serve(t, func(_ int64, line string) (string, error) {
		if line == "hello\n" {
			greetings.Add(1)
		}
		return line, nil
	})
	w := Pipelined{Exchange: x, Conns: 4, Depth: 2}
	if _, err := drive(w, m.port, 50); err != nil || greetings.Load() != 5 { // Open makes a connection of its own
		t.Errorf("got %d handshakes and %v, want 5", greetings.Load(), err)
	}
	if _, err := drive(Churn{Exchange: x, InFlight: 1}, m.port, 1); err == nil {
		t.Error("Churn left the handshake out, and did not say so")
	}
	x.Handshake.Reply = "howdy\n"
	if _, err := drive(w, m.port, 1); err == nil || !strings.Contains(err.Error(), "handshake: wrong reply") {
		t.Errorf("got %v, want a wrong reply to the handshake", err)
	}
}

func TestChurnKeepsToItsPortsAndClosesInOrder(t *testing.T) {
	const inFlight = 16
	m := serve(t, echo)
	if _, err := drive(Churn{Exchange: Line(64), InFlight: inFlight}, m.port, 5*inFlight*portsPerClient); err != nil {
		t.Fatal(err)
	}
	ports := 0
	for range m.clientPorts.Range {
		ports++
	}
	// Open's connection has a port of its own, and is reset.
	if limit := inFlight*portsPerClient + 1; ports > limit || m.resets.Load() > 1 {
		t.Errorf("got %d ports and %d resets, want at most %d and 1", ports, m.resets.Load(), limit)
	}
}

func TestIdleRejectsAServerThatDropsConnections(t *testing.T) {
	m := serve(t, func(n int64, line string) (string, error) {
		if n == 2 {
			return line, io.EOF
		}
		return line, nil
	})
	s := &Server{Port: m.port, process: &os.Process{Pid: os.Getpid()}}
	_, err := MeasureIdle(t.Context(), s, Idle{Exchange: Line(64), Conns: 200, Watch: 100 * time.Millisecond})
	if !errors.Is(err, errClosed) {
		t.Errorf("got %v, want %v", err, errClosed)
	}
}

func TestStartReportsAnEarlyExit(t *testing.T) {
	_, err := Start(t.Context(), Program{Name: "broken", Args: []string{"sh", "-c", "exit 3"}})
	if want := "broken: ended before it listened: exit status 3"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
}
