package listeners

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/listeners/datagram"
	"github.com/loopgen/loopgen/internal/e2e/listeners/handler"
	"github.com/loopgen/loopgen/internal/e2e/listeners/stream"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

// loopbackName is the interface that a zoned address names.
func loopbackName(t *testing.T) string {
	links, err := net.Interfaces()
	testkit.Must(t, err)
	return links[slices.IndexFunc(links, func(l net.Interface) bool { return l.Flags&net.FlagLoopback != 0 })].Name
}

func withHost(t *testing.T, addr net.Addr, host string) string {
	_, port, err := net.SplitHostPort(addr.String())
	testkit.Must(t, err)
	return net.JoinHostPort(host, port)
}

func TestAddressesBehaveAsInPackageNet(t *testing.T) {
	needIPv6(t)
	for _, c := range []struct {
		version, address string
		hosts            []string
	}{
		{"", "127.0.0.1:0", []string{"127.0.0.1"}},
		{"", "localhost:0", []string{"127.0.0.1"}},
		{"", "[::1]:0", []string{"::1"}},
		{"", "[::1%" + loopbackName(t) + "]:0", []string{"::1"}},
		{"", ":0", []string{"127.0.0.1", "::1", "127.0.0.1"}},
		{"4", ":0", []string{"127.0.0.1"}},
		{"6", ":0", []string{"::1"}},
	} {
		reference := listen(t, "tcp"+c.version, c.address).Addr()
		check := func(t *testing.T, addr net.Addr, hosts []string) {
			equal(t, "bound to", addr.String(), withHost(t, addr, strings.Trim(reference.String()[:strings.LastIndex(reference.String(), ":")], "[]")))
			for _, host := range hosts {
				conn, err := net.Dial(addr.Network(), withHost(t, addr, host))
				testkit.Must(t, err)
				equal(t, "addresses", ask(testkit.NewClient(t, conn), "addresses"), handler.Describe(conn.RemoteAddr(), conn.LocalAddr()))
			}
		}
		t.Run("tcp"+c.version+" "+c.address, func(t *testing.T) {
			s := start(t, stream.New, stream.Config{GatedAddr: "tcp" + c.version + "://" + c.address, Logger: quiet(t)})
			check(t, s.GatedAddr(), c.hosts)
		})
		t.Run("udp"+c.version+" "+c.address, func(t *testing.T) {
			s := start(t, datagram.New, datagram.Config{LinesAddr: "udp" + c.version + "://" + c.address, Logger: quiet(t)})
			check(t, s.LinesAddr(), c.hosts)
		})
	}
}

func TestFailedStartNamesTheAddressAndUndoesAll(t *testing.T) {
	taken, plainFile := listen(t, "tcp", "127.0.0.1:0").Addr().String(), socketPath(t)
	testkit.Must(t, os.WriteFile(plainFile, []byte("precious"), 0o600))
	for address, reason := range map[string]string{
		taken:                                 "address already in use",
		"tcp6://127.0.0.1:0":                  "no suitable address",
		"tcp4://[::1]:0":                      "no suitable address",
		"127.0.0.1":                           "missing port",
		"127.0.0.1:70000":                     "invalid port",
		"unix://" + plainFile:                 "address already in use",
		"unix://" + socketPath(t) + "/under":  "no such file",
		"unix:///" + strings.Repeat("x", 200): "the path is too long",
	} {
		t.Run(reason, func(t *testing.T) {
			testkit.NoLeaks(t)
			first, causes := socketPath(t), make(chan error, 2)
			s, err := stream.New(stream.Config{
				GatedAddr: "unix://" + first, PlainAddr: address, Logger: quiet(t),
				Hooks: handler.Hooks{Close: func(cause error) { causes <- cause }},
			})
			testkit.Must(t, err)
			err = s.Start()
			wantError(t, err, "listener plain", address, reason)
			testkit.Receive(t, "the server to stop", s.Done())
			equal(t, "the acceptor's cause", testkit.Receive(t, "OnClose", causes), err)
			equal(t, "Addr", s.GatedAddr(), nil)
			equal(t, "the first listener's file", exists(first), false)
			equal(t, "the loops", s.WorkerGroup().State(), loop.Terminated)
		})
	}
	kept, err := os.ReadFile(plainFile)
	testkit.Must(t, err)
	equal(t, "a file in a socket's place", string(kept), "precious")
}

func TestNewRefusesAnAddressOfTheWrongKind(t *testing.T) {
	for address, reason := range map[string]string{
		"udp://127.0.0.1:0": "generated for tcp", "http://localhost:0": "the scheme must be", "unix://": "is empty",
	} {
		_, err := stream.New(stream.Config{GatedAddr: address})
		wantError(t, err, "listener gated", address, reason)
	}
}

func TestRestartBindsTheSamePort(t *testing.T) {
	s := start(t, stream.New, stream.Config{Logger: quiet(t)})
	c := served(t, s.GatedAddr())
	testkit.Must(t, s.Shutdown(t.Context())) // closing first leaves the port in TIME_WAIT
	equal(t, "the rest", c.Rest(), "")
	testkit.Must(t, c.Close())
	served(t, start(t, stream.New, stream.Config{GatedAddr: s.GatedAddr().String(), Logger: quiet(t)}).GatedAddr())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestStaleUnixSocketIsReplacedAndRemoved(t *testing.T) {
	path := socketPath(t)
	stale := listen(t, "unix", path).(*net.UnixListener)
	stale.SetUnlinkOnClose(false)
	testkit.Must(t, stale.Close())

	s := start(t, stream.New, stream.Config{GatedAddr: "unix://" + path, Logger: quiet(t)})
	equal(t, "addresses", ask(served(t, s.GatedAddr()), "addresses"), "*net.UnixAddr "+path+", *net.UnixAddr @")
	testkit.Must(t, s.Shutdown(t.Context()))
	equal(t, "the file is left", exists(path), false)
}

func TestLiveUnixSocketIsLeftAlone(t *testing.T) {
	config := stream.Config{GatedAddr: "unix://" + socketPath(t), Logger: quiet(t)}
	first := start(t, stream.New, config)
	second, err := stream.New(config)
	testkit.Must(t, err)
	wantError(t, second.Start(), config.GatedAddr, "address already in use")
	served(t, first.GatedAddr())
}

func TestShutdownKeepsASuccessorsUnixSocket(t *testing.T) {
	path := socketPath(t)
	config := stream.Config{GatedAddr: "unix://" + path, Logger: quiet(t)}
	first := start(t, stream.New, config)
	testkit.Must(t, os.Remove(path))
	second := start(t, stream.New, config)
	testkit.Must(t, first.Shutdown(t.Context()))
	served(t, second.GatedAddr())
}
