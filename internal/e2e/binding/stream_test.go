package binding

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/binding/ftp"
	"github.com/loopgen/loopgen/internal/e2e/binding/handler"
	"github.com/loopgen/loopgen/internal/e2e/binding/ports"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/loop"
)

var (
	authority = testcert.NewAuthority()
	serverTLS = &tls.Config{Certificates: authority.Issue("server").Certificates()}
	clientTLS = &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}
)

func TestPassiveMode(t *testing.T) {
	testkit.NoLeaks(t)
	s, err := ftp.New(ftp.Config{Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	equal(t, "the address of data", s.DataAddr(), nil)
	sessions := []*testkit.Client{testkit.Dial(t, s.ControlAddr()), testkit.Dial(t, s.ControlAddr())}
	for round := range 10 {
		for i, c := range sessions {
			c.Send(fmt.Sprintf("PASV %d.%d\n", round, i))
		}
		for i, c := range sessions {
			var high, low int
			_, err := fmt.Sscanf(c.Line(), "227 (127,0,0,1,%d,%d)", &high, &low)
			testkit.Must(t, err)
			data := testkit.Dial(t, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: high<<8 | low})
			equal(t, "the file", data.Rest(), fmt.Sprintf("contents of %d.%d", round, i))
			c.Expect("226 done\n")
		}
	}
}

func TestCloseFreesTheAddressAndServesTheBacklog(t *testing.T) {
	for _, name := range []string{"tcp", "unix", "reuse_port", "unix with reuse_port"} {
		t.Run(name, func(t *testing.T) {
			s := start(t, new(handler.Hooks))
			bind, addr := s.BindPlain, anyPort
			if strings.HasSuffix(name, "reuse_port") {
				bind = s.BindSpread
			}
			if strings.HasPrefix(name, "unix") {
				addr = "unix://" + socketPath(t)
			}
			first := mustBind(t, bind, addr)
			at := first.Addr()
			clients := []*testkit.Client{testkit.Dial(t, at)}
			ask(clients[0], at)
			_, err := bind(url(at))
			wantIs(t, err, syscall.EADDRINUSE)

			resume := stall(t, s.BossGroup(), s.WorkerGroup())
			for range 5 {
				clients = append(clients, testkit.Dial(t, at))
			}
			first.Close()
			second := mustBind(t, bind, url(at)) // which no loop has heard of when it closes
			clients = append(clients, testkit.Dial(t, at))
			second.Close()
			third := mustBind(t, bind, url(at))
			first.Close()
			resume()
			for _, c := range clients {
				ask(c, at)
			}
			ask(testkit.Dial(t, at), at)
			third.Close()
			equal(t, "addresses", s.addresses("plain")+s.addresses("spread"), 0)
			s.log.Await(t, "stopped listening")
		})
	}
}

func TestUnixSocketFile(t *testing.T) {
	s, path := start(t, new(handler.Hooks)), socketPath(t)
	b := mustBind(t, s.BindPlain, "unix://"+path)
	info, err := os.Stat(path)
	testkit.Must(t, err)
	equal(t, "the mode", info.Mode().Perm(), 0o660)
	b.Close()
	_, err = os.Stat(path)
	wantIs(t, err, fs.ErrNotExist)

	b = mustBind(t, s.BindPlain, "unix://"+path)
	testkit.Must(t, s.Shutdown(t.Context()))
	_, err = os.Stat(path)
	wantIs(t, err, fs.ErrNotExist)
	b.Close()
}

func TestFromRunAndFromBlockingWork(t *testing.T) {
	bound := make(chan loop.Binding, 2)
	var binder loop.Binder
	bind := func() error {
		b, err := binder.Bind("localhost:0")
		bound <- b
		return err
	}
	start(t, &handler.Hooks{
		Run:  func(plain loop.Binder) error { binder = plain; return bind() },
		Work: func() { _ = bind() },
	})
	c := testkit.Dial(t, testkit.Receive(t, "Run's address", bound).Addr())
	c.Send("work\n")
	c.Expect("done\n")
	at := testkit.Receive(t, "the work's address", bound).Addr()
	ask(testkit.Dial(t, at), at)
}

func TestBadAddresses(t *testing.T) {
	s := start(t, new(handler.Hooks))
	for addr, want := range map[string]string{
		"": "is empty", "none": "want a host and a port", "127.0.0.1:ftp": "want a host and a port", "127.0.0.1:65536": "want a host and a port",
		"fd://0": "the scheme must be", "udp://" + anyPort: "generated for tcp", s.MainAddr().String(): "address already in use",
	} {
		b, err := s.BindPlain(addr)
		if b != nil || err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "listener plain") {
			t.Errorf("%q: got %v and %v, want %q", addr, b, err, want)
		}
	}
	equal(t, "addresses", s.addresses("plain"), 0)
}

func TestALoopLooksNoNameUp(t *testing.T) {
	s := start(t, new(handler.Hooks))
	bind := func(addr string) func() error {
		return func() error { _, err := s.BindPlain(addr); return err }
	}
	wantIs(t, onLoop(t, s.WorkerGroup(), bind("tenant.invalid:0")), loop.ErrOnLoop)
	testkit.Must(t, onLoop(t, s.WorkerGroup(), bind("localhost:0")))
	if _, ok := errors.AsType[*net.DNSError](bind("tenant.invalid:0")()); !ok {
		t.Error("off the loops, the name was not looked up")
	}
}

func TestTheAcceptorAndTheLimitAreShared(t *testing.T) {
	var heard []string
	var refusal error
	hooks := &handler.Hooks{OnListen: func(a net.Addr) error { heard = append(heard, a.String()); return refusal }}
	s := start(t, hooks)
	b := mustBind(t, s.BindMain, anyPort)
	equal(t, "OnListen", strings.Join(heard, " "), s.MainAddr().String()+" "+b.Addr().String())
	equal(t, "addresses", s.addresses("main"), 2)
	ask(testkit.Dial(t, s.MainAddr()), s.MainAddr())
	ask(testkit.Dial(t, b.Addr()), b.Addr())
	equal(t, "what a third client gets", testkit.Dial(t, b.Addr()).Rest(), "")

	refusal = errors.New("not there")
	_, err := s.BindMain(anyPort)
	wantIs(t, err, refusal)
	b.Close()
	testkit.Must(t, s.Shutdown(t.Context()))
	equal(t, "calls of the acceptor's OnClose", hooks.GateClosed.Load(), 1)
	stats := s.Stats().Listeners["main"]
	equal(t, "accepted, refused and addresses", fmt.Sprint(stats.Opened, stats.Refused.Limit, stats.Addresses), "2 1 0")
}

func TestBindInsideTheAcceptor(t *testing.T) {
	hooks, results := new(handler.Hooks), make(chan error, 2)
	started := make(chan server, 1)
	hooks.OnAccept = func() error {
		s := <-started
		_, err := s.BindMain(anyPort)
		results <- err
		_, err = s.BindPlain(anyPort)
		results <- err
		return nil
	}
	s := start(t, hooks)
	started <- s
	ask(testkit.Dial(t, s.MainAddr()), s.MainAddr())
	if err := <-results; err == nil || !strings.Contains(err.Error(), "inside another method of an acceptor") {
		t.Errorf("with an OnListen: got %v", err)
	}
	testkit.Must(t, <-results)
}

func TestProxyHeaderAndTLS(t *testing.T) {
	s := start(t, new(handler.Hooks))
	b := mustBind(t, s.BindSecured, anyPort)
	raw, err := net.Dial("tcp", b.Addr().String())
	testkit.Must(t, err)
	b.Close() // while the header is owed
	_, err = raw.Write([]byte("PROXY TCP4 192.0.2.1 192.0.2.2 1000 2000\r\n"))
	testkit.Must(t, err)
	c := testkit.NewClient(t, tls.Client(raw, clientTLS))
	c.Send("where\n")
	c.Expect("192.0.2.2:2000\n")
}

func TestOnlyWhileRunning(t *testing.T) {
	testkit.NoLeaks(t)
	working, finish := make(chan struct{}), make(chan struct{})
	config, _ := configure(t, &handler.Hooks{Work: func() { close(working); <-finish }})
	config.MainAddr = "none"
	s, err := ports.New(config)
	testkit.Must(t, err)
	_, err = s.BindMain(anyPort)
	wantIs(t, err, loop.ErrClosed)
	testkit.Start(t, s)
	equal(t, "the address", s.MainAddr(), nil)

	b := mustBind(t, s.BindMain, anyPort)
	c := testkit.Dial(t, b.Addr())
	c.Send("work\n")
	testkit.Receive(t, "the work", working)
	err = onLoop(t, s.WorkerGroup(), func() error {
		_ = s.Shutdown(t.Context()) // which only asks
		_, err := s.BindMain(anyPort)
		return err
	})
	wantIs(t, err, loop.ErrClosed)
	close(finish)
	equal(t, "the answer that was owed", c.Rest(), "done\n")
	testkit.Must(t, s.Shutdown(t.Context()))
	b.Close()
}

func TestOnASharedGroup(t *testing.T) {
	host := start(t, new(handler.Hooks))
	kept := mustBind(t, host.BindPlain, anyPort)
	before := testkit.OpenFiles(t)
	config, _ := configure(t, new(handler.Hooks))
	config.WorkerGroup, config.BossGroup = host.WorkerGroup(), host.BossGroup()
	guest, err := ports.New(config)
	testkit.Must(t, err)
	testkit.Start(t, guest)
	bindings := []loop.Binding{mustBind(t, guest.BindPlain, anyPort), mustBind(t, guest.BindDatagram, anyPort)}
	testkit.Must(t, guest.Shutdown(t.Context()))
	equal(t, "open files", testkit.OpenFiles(t), before)
	for _, b := range bindings {
		b.Close()
	}
	ask(testkit.Dial(t, kept.Addr()), kept.Addr())
}

func TestAStopDuringOnListen(t *testing.T) {
	hooks := new(handler.Hooks)
	s := start(t, hooks)
	hooks.OnListen = func(net.Addr) error { return s.Shutdown(t.Context()) }
	_, err := s.BindMain(anyPort)
	wantIs(t, err, loop.ErrClosed)
}

func TestBindsThatRaceAShutdown(t *testing.T) {
	for range 20 {
		t.Run("", func(t *testing.T) {
			s := start(t, new(handler.Hooks))
			var begun, ended sync.WaitGroup
			for _, bind := range []func(string) (loop.Binding, error){s.BindMain, s.BindSpread, s.BindDatagram, s.BindScattered} {
				begun.Add(1)
				ended.Go(func() {
					begun.Done()
					for i := range 100 {
						b, err := bind(anyPort)
						if err != nil {
							wantIs(t, err, loop.ErrClosed)
						} else if i%2 == 0 {
							b.Close()
						}
					}
				})
			}
			begun.Wait()
			testkit.Must(t, s.Shutdown(t.Context()))
			ended.Wait()
			for name, stats := range s.Stats().Listeners {
				equal(t, "addresses of "+name, stats.Addresses, 0)
			}
		})
	}
}

func TestThousandsLeakNothing(t *testing.T) {
	s := start(t, new(handler.Hooks))
	before := testkit.OpenFiles(t)
	for _, bind := range []func(string) (loop.Binding, error){s.BindPlain, s.BindDatagram} {
		for range 30 {
			for range 50 {
				b := mustBind(t, bind, ownPort())
				b.Close()
				mustBind(t, bind, url(b.Addr())).Close()
			}
			testkit.Eventually(t, "the descriptors to close", func() bool { return testkit.OpenFiles(t) <= before })
		}
	}
	testkit.Eventually(t, "no addresses", func() bool { return s.addresses("plain")+s.addresses("datagram") == 0 })
}

func TestOfRacingBindsWithReusePortOneWins(t *testing.T) {
	s := start(t, new(handler.Hooks))
	for range 300 {
		free := mustBind(t, s.BindSpread, ownPort())
		free.Close()
		won := make(chan loop.Binding, 4)
		var binds sync.WaitGroup
		for range cap(won) {
			binds.Go(func() {
				if b, err := s.BindSpread(free.Addr().String()); err == nil {
					won <- b
				}
			})
		}
		binds.Wait()
		if len(won) > 1 {
			t.Fatalf("%d binds have %s", len(won), free.Addr())
		}
		for range len(won) {
			(<-won).Close()
		}
	}
}

func TestAStuckBossHandsNothingToAServerThatHasStopped(t *testing.T) {
	host := start(t, new(handler.Hooks))
	var built atomic.Int32
	config, _ := configure(t, &handler.Hooks{Build: func() error { built.Add(1); return nil }})
	config.WorkerGroup, config.BossGroup = host.WorkerGroup(), host.BossGroup()
	guest, err := ports.New(config)
	testkit.Must(t, err)
	testkit.Must(t, guest.Start())
	resume := stall(t, host.BossGroup())
	c := testkit.Dial(t, guest.MainAddr())
	ended, end := context.WithCancel(t.Context())
	end()
	wantIs(t, guest.Shutdown(ended), context.Canceled)
	testkit.Receive(t, "the server's end", guest.Done())

	resume()
	_, _ = c.Read(make([]byte, 1)) // until it is closed
	equal(t, "handlers that were built after the state was closed", built.Load(), 0)
}
