//go:build linux

package duel

import (
	"bufio"
	"crypto/tls"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

func TestSecured(t *testing.T) {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: testcert.NewAuthority().Issue("mock").Certificates()})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var lines atomic.Int64
	var lies atomic.Bool
	handle := func(c net.Conn) { // with a record for each line
		defer func() { _ = c.Close() }()
		for in := bufio.NewScanner(c); in.Scan(); {
			reply := in.Text() + "\n"
			if lines.Add(1); lies.Load() {
				reply = strings.ToUpper(reply)
			}
			_, _ = c.Write([]byte(reply)) // a failure ends the next read too
		}
	}
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			go handle(c)
		}
	}()

	w, port := Secured{Exchange: Line(64), Conns: 3, Depth: 16}, listener.Addr().(*net.TCPAddr).Port
	if requests, err := drive(w, port, 500); err != nil || int64(requests) != lines.Load() {
		t.Errorf("counted %d requests, and the server %d: %v", requests, lines.Load(), err)
	}
	lies.Store(true)
	if _, err := drive(w, port, 500); err == nil || !strings.Contains(err.Error(), "wrong reply") {
		t.Errorf("got %v, want a wrong reply", err)
	}
}
