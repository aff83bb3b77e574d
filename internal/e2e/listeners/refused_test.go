package listeners

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/listeners/clients"
	"github.com/loopgen/loopgen/internal/e2e/listeners/datagram"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/kerneltest"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestRefusedUDPDialReachesOnError(t *testing.T) {
	for name, write := range map[string]func(loop.Conn[int]){
		"reading": func(c loop.Conn[int]) { _ = c.Write(1) },
		"paused": func(c loop.Conn[int]) { // epoll reports it meanwhile, and kqueue afterwards
			c.Pause()
			c.After(50*time.Millisecond, func(c loop.Conn[int]) error { c.Resume(); return nil })
			_ = c.Write(1)
		},
		"sending": writeThree,
	} {
		t.Run(name, func(t *testing.T) {
			s, h := startClients(t), newCaller()
			gone, err := net.ListenPacket("udp", "127.0.0.1:0")
			testkit.Must(t, err)
			testkit.Must(t, gone.Close())
			h.Errors = make(chan error, 8)
			l := s.WorkerGroup().Loop(0)
			on(t, l, func() { write(s.PatientDialer().Dial(l, "udp://"+gone.LocalAddr().String(), h)) })
			if err := testkit.Receive(t, "OnError", h.Errors); !errors.Is(err, syscall.ECONNREFUSED) {
				t.Errorf("got %v", err)
			}
			equal(t, "closes", len(h.Closed), 0)
		})
	}
}

// failingSends fails as many sends as it has left.
type failingSends struct {
	errno syscall.Errno
	left  atomic.Int32
}

func (k *failingSends) fail() syscall.Errno {
	if k.left.Add(-1) >= 0 {
		return k.errno
	}
	return 0
}

// runOn runs s on k until the test ends.
func runOn(t *testing.T, k *failingSends, s interface{ Run(context.Context) error }) {
	ctx, stop := context.WithCancel(kerneltest.FailSends(context.WithoutCancel(t.Context()), k.fail))
	result := make(chan error, 1)
	go func() { result <- s.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		testkit.Must(t, testkit.Receive(t, "the stop", result))
	})
}

func TestEarlierRefusalCostsNoLaterDatagram(t *testing.T) {
	server, _ := startDatagram(t)
	log, k, h := testkit.NewLog(t), &failingSends{errno: syscall.ECONNREFUSED}, newCaller()
	k.left.Store(1)
	h.Errors = make(chan error, 1)
	s, err := clients.New(clients.Config{Logger: log.Logger()})
	testkit.Must(t, err)
	runOn(t, k, s)
	l := s.WorkerGroup().Loop(0)
	on(t, l, func() { writeThree(s.PatientDialer().Dial(l, "udp://"+server.SpreadAddr().String(), h)) })
	wantError(t, testkit.Receive(t, "OnError", h.Errors), "connection refused")
	for n := range 3 {
		equal(t, "echo", testkit.Receive(t, "a number", h.Numbers), n)
	}
}

func TestUnsentDatagramReachesOnError(t *testing.T) {
	log, k := testkit.NewLog(t), &failingSends{errno: syscall.EHOSTUNREACH}
	s, err := datagram.New(datagram.Config{Logger: log.Logger()})
	testkit.Must(t, err)
	runOn(t, k, s)
	testkit.Eventually(t, "the start", func() bool { return s.RawAddr() != nil })
	c := testkit.Dial(t, s.RawAddr())

	k.left.Store(1)
	c.Send("lost")
	expectDatagrams(t, c, "datagram dropped: send: no route to host")

	// When what OnError writes fails too, that is the end of it.
	k.left.Store(100)
	c.Send("lost")
	log.Await(t, "cannot send")
	equal(t, "sends", 100-k.left.Load(), 2)
	equal(t, "the log names the peer", strings.Contains(log.String(), c.LocalAddr().String()), true)
}
