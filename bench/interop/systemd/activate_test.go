//go:build interop

package systemd_test

import (
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

// activate returns once the sockets listen. The program starts at the first client.
func activate(t *testing.T, last net.Addr, args ...string) *testkit.Process {
	rig.Need(t, "systemd-socket-activate")
	p := testkit.Run(t, "systemd-socket-activate", args...)
	p.Log.Await(t, "Listening on "+last.String())
	return p
}

func TestStreams(t *testing.T) {
	echo := testkit.Build(t, "../../../examples/echo")
	tcp, unix := rig.FreeAddr(t), &net.UnixAddr{Net: "unix", Name: filepath.Join(t.TempDir(), "s")}
	for name, c := range map[string]struct {
		options, flags []string
		addrs          []net.Addr
	}{
		"tcp":        {addrs: []net.Addr{rig.FreeAddr(t)}},
		"abstract":   {addrs: []net.Addr{&net.UnixAddr{Net: "unix", Name: "@" + unix.Name}}},
		"by name":    {options: []string{"--fdname=echo:echo"}, addrs: []net.Addr{rig.FreeAddr(t), unix}},
		"by address": {flags: []string{"-listen", strconv.Itoa(tcp.Port)}, addrs: []net.Addr{tcp, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2), Port: tcp.Port}}},
	} {
		t.Run(name, func(t *testing.T) {
			notify := &net.UnixAddr{Net: "unixgram", Name: "@" + t.TempDir()}
			conn, err := net.ListenUnixgram("unixgram", notify)
			testkit.Must(t, err)
			manager := testkit.NewClient(t, conn)
			args := append(c.options, "--setenv=NOTIFY_SOCKET="+notify.Name)
			for _, addr := range c.addrs {
				args = append(args, "--listen="+addr.String())
			}
			p := activate(t, c.addrs[len(c.addrs)-1], append(append(args, echo), c.flags...)...)
			for _, addr := range c.addrs {
				client := testkit.Dial(t, addr)
				client.Send("hello\n")
				client.Expect("hello\n")
			}
			manager.Expect("READY=1")
			testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
			manager.Expect("STOPPING=1")
			if code := p.ExitCode(); code != 0 {
				t.Errorf("exit code %d", code)
			}
		})
	}
}

func TestDatagrams(t *testing.T) {
	addr := net.UDPAddrFromAddrPort(rig.FreeAddr(t).AddrPort())
	p := activate(t, addr, "--datagram", "--listen="+addr.String(), testkit.Build(t, "../../../examples/statsd"), "-interval=20ms")
	testkit.Dial(t, addr).Send("woken:7|c\n")
	p.Log.Await(t, "woken")
}

func TestWrongSockets(t *testing.T) {
	echo := testkit.Build(t, "../../../examples/echo")
	for option, want := range map[string]string{
		"--datagram": "no listener takes the inherited descriptor 3 (udp://",
		"--accept":   "not listening, such as systemd passes with Accept=yes",
	} {
		var addr net.Addr = rig.FreeAddr(t)
		if strings.Contains(want, "udp") {
			addr = net.UDPAddrFromAddrPort(addr.(*net.TCPAddr).AddrPort())
		}
		p := activate(t, addr, option, "--listen="+addr.String(), echo)
		testkit.Dial(t, addr).Send("hello\n")
		p.Log.Await(t, want)
	}
}
