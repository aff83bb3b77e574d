package pools

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/pools/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/loop"
)

var authority = testcert.NewAuthority()

// start runs the fixture on real sockets. It must leave nothing behind.
func start(t *testing.T) *fixture.Server {
	t.Helper()
	testkit.NoLeaks(t)
	s, err := fixture.New(fixture.Config{Logger: testkit.NewLog(t).Logger(), SecureTLS: &tls.Config{RootCAs: authority.Pool}})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

func listen(t *testing.T, network, address string) net.Listener {
	t.Helper()
	ln, err := net.Listen(network, address)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = ln.Close() })
	return ln
}

func listenTLS(t *testing.T) net.Listener {
	return tls.NewListener(listen(t, "tcp", "127.0.0.1:0"), &tls.Config{Certificates: authority.Issue("up").Certificates()})
}

// echo serves ln until it closes, and returns its address.
func echo(ln net.Listener) string {
	go func() {
		for {
			c, err := ln.Accept()
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(struct{ io.Writer }{c}, struct{ io.Reader }{c}) // not by splice, which keeps its pipes
				_ = c.Close()
			}()
		}
	}()
	return ln.Addr().Network() + "://" + ln.Addr().String()
}

func TestStreams(t *testing.T) {
	s := start(t)
	dir, err := os.MkdirTemp("/tmp", "sock") //nolint:usetesting // a socket's path must be short
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	var callers sync.WaitGroup
	for addr, pool := range map[string]fixture.Lines{
		echo(listen(t, "tcp", "127.0.0.1:0")):            s.PatientPool(),
		echo(listen(t, "unix", filepath.Join(dir, "s"))): s.PatientPool(),
		echo(listenTLS(t)):                               s.SecurePool(),
	} {
		for caller := range 8 {
			callers.Go(func() {
				for i := range 100 {
					req := fmt.Append(nil, caller, i)
					if reply, err := pool.Do(t.Context(), addr, req); err != nil || !bytes.Equal(reply, req) {
						t.Errorf("%s: got %q, %v for %q", addr, reply, err, req)
						return
					}
				}
			})
		}
	}
	callers.Wait()
}

func TestOneCallLargerThanMaxWriteBuffer(t *testing.T) {
	s := start(t)
	req := bytes.Repeat([]byte("x"), 33<<20)
	reply, err := s.PatientPool().Do(t.Context(), echo(listen(t, "tcp", "127.0.0.1:0")), req)
	testkit.Must(t, err)
	equal(t, "length", len(reply), len(req))
}

func TestTheCallsOfATurnLeaveInOneWrite(t *testing.T) {
	s, ended := start(t), make(chan error, 100)
	l, ln := firstLoop(s), listen(t, "tcp", "127.0.0.1:0")
	turn := func() {
		for range cap(ended) {
			lines(s.PatientPool())(l, ln.Addr().String(), "a", func(_ string, err error) { ended <- err })
		}
	}
	testkit.Must(t, l.Execute(turn))
	c, err := ln.Accept()
	testkit.Must(t, err)
	peer := testkit.NewClient(t, c)
	for i := range 3 {
		if i > 0 {
			testkit.Must(t, l.Execute(turn))
		}
		got := make([]byte, 4096)
		n, err := c.Read(got)
		testkit.Must(t, err)
		equal(t, "bytes in one read", n, 2*cap(ended))
		peer.Send(string(got[:n]))
		for range cap(ended) {
			testkit.Must(t, testkit.Receive(t, "a reply", ended))
		}
	}
}

// The loop is kept from its poller between the close and the call.
func TestACallRightAfterTheUpstreamsClose(t *testing.T) {
	s := start(t)
	for ln, pool := range map[net.Listener]fixture.Lines{listen(t, "unix", fmt.Sprintf("/tmp/pools-%d.sock", os.Getpid())): s.PatientPool(), listenTLS(t): s.SecurePool()} {
		l, addr := firstLoop(s), ln.Addr().Network()+"://"+ln.Addr().String()
		ended := make(chan error, 1)
		call := func() { lines(pool)(l, addr, "a", func(_ string, err error) { ended <- err }) }
		testkit.Must(t, l.Execute(call))
		c, err := ln.Accept()
		testkit.Must(t, err)
		in := bufio.NewReader(c)
		for line := ""; line != "a\n"; {
			line, err = in.ReadString('\n')
			testkit.Must(t, err)
			_, err = io.WriteString(c, line)
			testkit.Must(t, err)
		}
		testkit.Must(t, testkit.Receive(t, "the first reply", ended))

		echo(ln)
		testkit.Must(t, l.Execute(func() {
			_ = c.Close()
			time.Sleep(50 * time.Millisecond) // loopback can deliver a moment after the close has returned
			call()
		}))
		testkit.Must(t, testkit.Receive(t, "the second reply", ended))
	}
}

func TestAnUntrustedCertificateFailsTheCall(t *testing.T) {
	s := start(t)
	ln := tls.NewListener(listen(t, "tcp", "127.0.0.1:0"), &tls.Config{Certificates: testcert.NewAuthority().Issue("up").Certificates()})
	_, err := s.SecurePool().Do(t.Context(), echo(ln), []byte("a"))
	wantError(t, err, loop.ErrClosed, "cannot connect", "certificate")
}

func TestDatagrams(t *testing.T) {
	s := start(t)
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	testkit.Must(t, err)
	addr := "udp://" + socket.LocalAddr().String()
	go func() {
		b := make([]byte, 100)
		for {
			n, from, err := socket.ReadFrom(b)
			if err != nil {
				return
			}
			for _, datagram := range [][]byte{[]byte("garbage\n"), nil, b[:n]} {
				_, _ = socket.WriteTo(datagram, from)
			}
		}
	}()
	for _, text := range numbered(600) {
		reply, err := s.PatientTaggedPool().Do(t.Context(), addr, fixture.Tag{Text: []byte(text)})
		testkit.Must(t, err)
		equal(t, "reply", string(reply.Text), text)
	}
	testkit.Must(t, socket.Close())
	_, err = s.PatientTaggedPool().Do(t.Context(), addr, fixture.Tag{})
	wantError(t, err, syscall.ECONNREFUSED, "cannot connect")
}
