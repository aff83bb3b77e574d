package deployment

import (
	"fmt"
	"net"
	"os"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/internal/e2e/deployment/activated"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

// holdLoops queues a task on every loop of s, which lasts until release. Calling
// entered waits until all are in it.
func holdLoops(t *testing.T, s *activated.Server) (entered, release func()) {
	var in sync.WaitGroup
	all, released := make(chan struct{}), make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	for _, g := range []*loop.Group{s.BossGroup(), s.WorkerGroup()} {
		for l := range g.Loops() {
			in.Add(1)
			testkit.Must(t, l.Execute(func() { in.Done(); <-released }))
		}
	}
	go func() { in.Wait(); close(all) }()
	return func() { testkit.Receive(t, "the loops", all) }, release
}

func TestServersTakeTurnsOnInheritedSockets(t *testing.T) {
	orders, control, counts := hold(t, "tcp"), hold(t, "unix"), hold(t, "udp")
	testkit.NoLeaks(t)
	config := activated.Config{OrdersAddr: orders.url, ControlAddr: control.url, CountsAddr: counts.url, Logger: testkit.NewLog(t).Logger()}
	for range 3 {
		var early []*testkit.Client
		for _, h := range []held{orders, control, counts} {
			early = append(early, testkit.Dial(t, h.addr))
			early[len(early)-1].Send("early\n")
		}
		s := start(t, activated.New, config)
		equal(t, "addresses", fmt.Sprint(s.OrdersAddr(), s.ControlAddr(), s.CountsAddr()), fmt.Sprint(orders.addr, control.addr, counts.addr))
		for _, c := range early {
			equal(t, "an early client", c.Line(), "early")
			testkit.Must(t, c.Close())
		}
		testkit.Must(t, s.Shutdown(t.Context()))
	}
}

// The clients come while each loop is in the task just before its stop, so the
// old server could reach them only by draining the queues.
func TestStopLeavesTheQueuesForTheNextServer(t *testing.T) {
	control, counts := hold(t, "tcp"), hold(t, "udp")
	config := activated.Config{ControlAddr: control.url, CountsAddr: counts.url, Logger: testkit.NewLog(t).Logger()}
	old := start(t, activated.New, config)
	inFirst, leaveFirst := holdLoops(t, old)
	inFirst()
	inLast, leaveLast := holdLoops(t, old)
	old.BossGroup().Shutdown(0, testkit.Patience)
	old.WorkerGroup().Shutdown(0, testkit.Patience)
	leaveFirst()
	inLast()
	clients := []*testkit.Client{testkit.Dial(t, control.addr), testkit.Dial(t, counts.addr)}
	for _, c := range clients {
		c.Send("draining\n")
	}
	leaveLast()
	testkit.Must(t, old.Shutdown(t.Context()))
	start(t, activated.New, config)
	for _, c := range clients {
		equal(t, "the server is draining", c.Line(), "false")
	}
}

func TestOneInheritedSocketFeedsEveryLoopDespiteReusePort(t *testing.T) {
	orders := hold(t, "tcp")
	start(t, activated.New, activated.Config{OrdersAddr: orders.url, Logger: testkit.NewLog(t).Logger()})
	equal(t, "loops", ask(testkit.Dial(t, orders.addr), "loop")+ask(testkit.Dial(t, orders.addr), "loop"), "01")
}

func TestConnectionsThatWaitedGetTheChildOptions(t *testing.T) {
	orders := hold(t, "tcp")
	c := testkit.Dial(t, orders.addr)
	start(t, activated.New, activated.Config{OrdersAddr: orders.url, Logger: testkit.NewLog(t).Logger()})
	defer func() { _ = c.Close() }()
	equal(t, "echo", ask(c, "hello"), "hello")
	for fd := range 1024 {
		peer, _ := unix.Getpeername(fd)
		if in, ok := peer.(*unix.SockaddrInet4); ok && in.Port == c.LocalAddr().(*net.TCPAddr).Port {
			on, err := unix.GetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY)
			testkit.Must(t, err)
			equal(t, "TCP_NODELAY", on != 0, true)
			return
		}
	}
	t.Error("the server's end is not to be found")
}

// Starting the next process does that, to every holder of the socket.
func TestLoopsDoNotBlockOnASocketThatTurnsBlocking(t *testing.T) {
	orders, counts := hold(t, "tcp"), hold(t, "udp")
	s := start(t, activated.New, activated.Config{OrdersAddr: orders.url, CountsAddr: counts.url, Logger: testkit.NewLog(t).Logger()})
	for _, h := range []held{orders, counts} {
		testkit.Must(t, unix.SetNonblock(int(h.Fd()), false))
		for range 3 {
			equal(t, "echo", ask(testkit.Dial(t, h.addr), "hello"), "hello")
		}
	}
	entered, _ := holdLoops(t, s)
	entered()
}

func TestWrongDescriptors(t *testing.T) {
	file, err := os.Open(os.DevNull)
	testkit.Must(t, err)
	defer func() { _ = file.Close() }()
	good, udp := hold(t, "tcp"), hold(t, "udp")
	connected := keep(t, testkit.Dial(t, good.addr).Conn.(filer), nil)
	for want, config := range map[string]activated.Config{
		`listener orders: address "fd://-1": want the number`: {OrdersAddr: "fd://-1"},
		"listener orders: descriptor 999999 is not open":      {OrdersAddr: "fd://999999"},
		"is not a socket":                         {OrdersAddr: fmt.Sprint("fd://", file.Fd())},
		"is a tcp socket that is not listening":   {OrdersAddr: connected.url},
		"is not a TCP, UDP or Unix stream socket": {CountsAddr: hold(t, "unixgram").url},
		"but the listener needs tcp or unix":      {OrdersAddr: good.url, ControlAddr: udp.url},
		"but the listener needs udp":              {CountsAddr: good.url},
	} {
		t.Run(want, func(t *testing.T) {
			testkit.NoLeaks(t)
			s, err := activated.New(config)
			if err == nil {
				err = s.Start()
			}
			contains(t, fmt.Sprint(err), want)
		})
	}
}
