//go:build interop

package haproxy_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

// Nothing is tried twice, here or in the client, so that every failure shows.
const config = `
global
  maxconn 100
  nbthread 1
defaults
  mode %s
  retries 0
  timeout connect 10s
  timeout check 10s
  timeout client 30s
  timeout server 30s
listen front
  bind fd@3
  balance roundrobin
  option httpchk GET /readyz
  default-server check inter 50ms fall 1 rise 1
`

const (
	clients     = 8
	maxRequests = 30_000 // of each
)

// A backend is a place for a server. Its own IP address keeps its ports from
// being taken by outgoing connections while no server is there.
type backend struct {
	addr, admin *net.TCPAddr
	*testkit.Process
}

func newBackend(t *testing.T, ip net.IP) *backend {
	var addrs [2]*net.TCPAddr
	for i := range addrs {
		probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip})
		testkit.Must(t, err)
		defer func() { _ = probe.Close() }()
		addrs[i] = probe.Addr().(*net.TCPAddr)
	}
	return &backend{addr: addrs[0], admin: addrs[1]}
}

func (b *backend) start(t *testing.T, program string) {
	b.Process = testkit.Run(t, program, "-listen", b.addr.String(), "-admin", b.admin.String())
	b.Addr("server")
}

func (b *backend) stop(t *testing.T) {
	testkit.Must(t, b.Cmd.Process.Signal(syscall.SIGTERM))
	if code := b.ExitCode(); code != 0 || strings.Contains(b.Log.String(), "WARN") {
		t.Errorf("exit code %d, and the log:\n%s", code, b.Log)
	}
}

func startHAProxy(t *testing.T, text string) net.Addr {
	front, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testkit.Must(t, err)
	defer func() { _ = front.Close() }()
	file, err := front.File()
	testkit.Must(t, err)
	defer func() { _ = file.Close() }()
	path := filepath.Join(t.TempDir(), "haproxy.cfg")
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	cmd := exec.Command("haproxy", "-db", "-f", path)
	cmd.ExtraFiles = []*os.File{file}
	testkit.RunCommand(t, cmd)
	return front.Addr()
}

// A load is clients that check every response.
type load struct {
	front    net.Addr
	done     atomic.Bool
	requests atomic.Int64
	answered sync.Map // by pid
}

// converse makes up to n requests on one connection, and says how many.
func (l *load) converse(from net.IP, n int) (made int, err error) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: from}, Timeout: testkit.Patience}
	conn, err := dialer.Dial("tcp", l.front.String())
	if err != nil {
		return 0, err
	}
	defer func() { _ = conn.Close() }()
	in, want := bufio.NewReader(conn), fmt.Sprint(conn.LocalAddr(), l.front)
	for last := false; made < n && !last && !l.done.Load(); made++ {
		time.Sleep(2 * time.Millisecond) // so that the ports last
		_ = conn.SetDeadline(time.Now().Add(testkit.Patience))
		if _, err := io.WriteString(conn, "POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 2\r\n\r\nhi"); err != nil {
			return made, err
		}
		r, err := http.ReadResponse(in, nil)
		if err != nil {
			return made, err
		}
		body, err := io.ReadAll(r.Body)
		pid, ends, _ := strings.Cut(string(body), " ")
		if err != nil || r.StatusCode != 200 || ends != want {
			return made, fmt.Errorf("got %s, %q and error %v, want the addresses %s", r.Status, body, err, want) //nolint:errorlint // it may be nil
		}
		l.answered.Store(pid, true)
		l.requests.Add(1)
		last = r.Close
	}
	return made, nil
}

// client i keeps its connections if i is even, and otherwise uses each once.
func (l *load) client(t *testing.T, i int) {
	for left := maxRequests; !l.done.Load(); {
		made, err := l.converse(net.IPv4(127, 0, 1, byte(1+i)), []int{left, 1}[i%2])
		if left -= made; err != nil || left == 0 {
			t.Errorf("client %d, with %d requests left: %v", i, left, err)
			return
		}
	}
}

func (l *load) awaitAnswer(t *testing.T, b *backend) {
	testkit.Eventually(t, "an answer from "+b.addr.String(), func() bool {
		_, ok := l.answered.Load(strconv.Itoa(b.Cmd.Process.Pid))
		return ok || t.Failed()
	})
}

// In mode tcp HAProxy cannot move a kept connection, so the server has to end it.
func TestRollingRestart(t *testing.T) {
	rig.Need(t, "haproxy")
	program := testkit.Build(t, "server")
	for _, mode := range []string{"http", "tcp"} {
		for _, send := range []string{"send-proxy", "send-proxy-v2"} {
			t.Run(mode+"/"+send, func(t *testing.T) {
				backends := []*backend{newBackend(t, net.IPv4(127, 0, 0, 2)), newBackend(t, net.IPv4(127, 0, 0, 3))}
				text := fmt.Sprintf(config, mode)
				for i, b := range backends {
					b.start(t, program)
					text += fmt.Sprintf("  server s%d %s source 127.0.0.1 port %d %s", i, b.addr, b.admin.Port, send)
					if send == "send-proxy-v2" {
						text += " proxy-v2-options crc32c" // an extension to skip
					}
					text += "\n"
				}
				l := &load{front: startHAProxy(t, text)}
				var running sync.WaitGroup
				for i := range clients {
					running.Go(func() { l.client(t, i) })
				}
				defer running.Wait()
				defer l.done.Store(true)
				for _, b := range backends {
					l.awaitAnswer(t, b)
				}
				for _, b := range backends {
					b.stop(t)
					b.start(t, program)
					l.awaitAnswer(t, b)
				}
				t.Log(l.requests.Load(), "requests")
			})
		}
	}
}
