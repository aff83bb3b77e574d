package deployment

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
)

// A launch is how a service manager starts a program.
type launch struct {
	sockets []held
	env     []string
	args    []string
}

// start goes through a shell, which alone knows the process's id in advance.
func (l launch) start(t *testing.T) *testkit.Process {
	cmd := exec.Command("/bin/sh", append([]string{"-c", `export LISTEN_PID="${LISTEN_PID:-$$}"; exec "$0" "$@"`, os.Args[0]}, l.args...)...)
	cmd.Env = append([]string{"BE_THE_PROGRAM=activated", "GORACE=atexit_sleep_ms=0", fmt.Sprint("LISTEN_FDS=", len(l.sockets))}, l.env...)
	for _, s := range l.sockets {
		cmd.ExtraFiles = append(cmd.ExtraFiles, s.File)
	}
	return testkit.RunCommand(t, cmd)
}

func terminate(t *testing.T, p *testkit.Process) {
	t.Helper()
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	equal(t, "exit code", p.ExitCode(), 0)
}

// notifications listens at address, and returns the variable that says so.
func notifications(t *testing.T, address string) (env string, expect func(string)) {
	conn, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: address})
	testkit.Must(t, err)
	return "NOTIFY_SOCKET=" + address, testkit.NewClient(t, conn).Expect
}

func TestMainTakesSocketsFromTheEnvironment(t *testing.T) {
	tcp, other, local, udp := hold(t, "tcp"), hold(t, "tcp"), hold(t, "unix"), hold(t, "udp")
	for name, c := range map[string]struct {
		launch
		orders, control held
	}{
		"name":    {launch{sockets: []held{local, udp, other, tcp}, env: []string{"LISTEN_FDNAMES=control:counts:orders:orders"}}, other, local},
		"address": {launch{sockets: []held{other, tcp, udp}, args: []string{"-listen", "orders=" + tcp.addr.String(), "-listen", "control=" + other.addr.String()}}, tcp, other},
		"flag":    {launch{sockets: []held{udp, local, tcp}, args: []string{"-listen", "control=fd://4", "-listen", "orders=fd://5"}}, tcp, local},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.start(t)
			equal(t, "orders", p.Addr("orders").String(), c.orders.addr.String())
			equal(t, "control", p.Addr("control").String(), c.control.addr.String())
			for _, s := range c.sockets {
				client := testkit.Dial(t, s.addr)
				equal(t, "pid", ask(client, "pid"), strconv.Itoa(p.Process.Pid))
				testkit.Must(t, client.Close())
			}
			terminate(t, p)
			contains(t, p.Log.String(), `children would see LISTEN_FDS=""`)
		})
	}
}

func TestMainRefusesWhatItCannotServe(t *testing.T) {
	tcp, udp := hold(t, "tcp"), hold(t, "udp")
	for want, l := range map[string]launch{
		"no listener takes the inherited descriptor 3 (tcp://" + tcp.addr.String(): {sockets: []held{tcp}},
		") or descriptor 4 (tcp://":                         {sockets: []held{tcp, hold(t, "tcp")}},
		"listener orders: descriptor 3 is a udp socket":     {sockets: []held{udp}, env: []string{"LISTEN_FDNAMES=orders"}},
		"LISTEN_FDS is 1, but LISTEN_FDNAMES has 2 names":   {sockets: []held{udp}, env: []string{"LISTEN_FDNAMES=a:b"}},
		"LISTEN_FDS is 2000000000, but descriptor 4 is not": {sockets: []held{udp}, env: []string{"LISTEN_FDS=2000000000"}},
		"which is not a count":                              {env: []string{"LISTEN_FDS=many"}},
	} {
		p := l.start(t)
		equal(t, "exit code", p.ExitCode(), 1)
		contains(t, p.Log.String(), want)
	}
}

func TestMainIgnoresTheSocketsOfAnotherProcess(t *testing.T) {
	tcp := hold(t, "tcp")
	p := launch{sockets: []held{tcp}, env: []string{"LISTEN_PID=1", "LISTEN_FDNAMES=orders"}}.start(t)
	equal(t, "bound for itself", p.Addr("orders").String() != tcp.addr.String(), true)
	contains(t, p.Log.String(), "LISTEN_PID is not this process")
}

func TestNotifications(t *testing.T) {
	addresses := []string{socketPath(t)}
	if runtime.GOOS == "linux" {
		addresses = append(addresses, "@"+socketPath(t))
	}
	for _, address := range addresses {
		env, expect := notifications(t, address)
		path := socketPath(t)
		p := launch{env: []string{env}, args: []string{"-listen", "orders=unix://" + path}}.start(t)
		expect("READY=1")
		c := testkit.Dial(t, &net.UnixAddr{Net: "unix", Name: path})
		equal(t, "echo", ask(c, "hello"), "hello")
		testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
		expect("STOPPING=1") // while c holds the stop up
		testkit.Must(t, c.Close())
		equal(t, "exit code", p.ExitCode(), 0)
	}
}

func TestServesEvenIfNobodyHearsTheNotifications(t *testing.T) {
	p := launch{env: []string{"NOTIFY_SOCKET=" + socketPath(t)}}.start(t)
	p.Log.Await(t, "cannot notify the service manager")
	equal(t, "echo", ask(testkit.Dial(t, p.Addr("control")), "hello"), "hello")
	terminate(t, p)
}

func TestSoleHolderRefusesClientsOnceItStops(t *testing.T) {
	tcp := hold(t, "tcp")
	p := launch{sockets: []held{tcp}, env: []string{"LISTEN_FDNAMES=orders"}}.start(t)
	testkit.Must(t, tcp.Close())
	c := testkit.Dial(t, tcp.addr)
	equal(t, "echo", ask(c, "hello"), "hello")
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	equal(t, "notice", c.Line(), "shutdown")
	_, err := net.Dial("tcp", tcp.addr.String())
	contains(t, fmt.Sprint(err), "refused")
}

// askPID makes one request on a connection of its own.
func askPID(addr net.Addr) (string, error) {
	conn, err := net.DialTimeout(addr.Network(), addr.String(), testkit.Patience)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(testkit.Patience))
	if _, err = conn.Write([]byte("pid\n")); err != nil {
		return "", err
	}
	for in := bufio.NewReader(conn); ; {
		if line, err := in.ReadString('\n'); line != "shutdown\n" {
			return strings.TrimSpace(line), err
		}
	}
}

func TestRestartsUnderLoadFailNoRequest(t *testing.T) {
	sockets := []held{hold(t, "tcp"), hold(t, "unix"), hold(t, "udp")}
	l := launch{sockets: sockets, env: []string{"LISTEN_FDNAMES=orders:orders:counts"}}
	var answered sync.Map // by network and pid
	var done atomic.Bool
	var clients sync.WaitGroup
	p := l.start(t)
	for i := range 6 {
		addr := sockets[i%len(sockets)].addr
		clients.Go(func() {
			for n := 0; n < 50_000 && !done.Load(); n++ {
				pid, err := askPID(addr)
				if err != nil {
					t.Errorf("request %d over %s: %v", n, addr.Network(), err)
					return
				}
				answered.Store(addr.Network()+pid, true)
				time.Sleep(200 * time.Microsecond) // so that the ports last
			}
		})
	}
	defer clients.Wait()
	defer done.Store(true)
	serves := func(p *testkit.Process) {
		for _, s := range sockets {
			testkit.Eventually(t, "an answer over "+s.addr.Network(), func() bool {
				_, ok := answered.Load(s.addr.Network() + strconv.Itoa(p.Process.Pid))
				return ok || t.Failed()
			})
		}
	}
	serves(p)
	for i := range 6 {
		old, overlap := p, i%2 == 1
		if !overlap {
			terminate(t, old)
		}
		p = l.start(t)
		if serves(p); overlap {
			terminate(t, old)
		}
		equal(t, "a warning", strings.Contains(old.Log.String(), "WARN"), false)
	}
}
