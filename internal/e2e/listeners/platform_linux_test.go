package listeners

import (
	"fmt"
	"net"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/internal/e2e/listeners/groups"
	"github.com/loopgen/loopgen/internal/e2e/listeners/stream"
	"github.com/loopgen/loopgen/internal/e2e/listeners/tuned"
	"github.com/loopgen/loopgen/internal/testkit"
)

func backlog(t *testing.T, addr net.Addr) int {
	info, err := unix.GetsockoptTCPInfo(findSocket(t, addr, nil).fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	testkit.Must(t, err)
	return int(info.Sacked) // where a listener reports it
}

func TestBacklog(t *testing.T) {
	s := start(t, tuned.New, tuned.Config{Logger: quiet(t)})
	equal(t, "backlog", backlog(t, s.StreamAddr()), 7)
	equal(t, "default backlog", backlog(t, s.AbruptAddr()), backlog(t, listen(t, "tcp", "127.0.0.1:0").Addr()))
}

// Only Linux has all of 127/8 on its loopback.
func TestSourceHashKeepsAnAddressOnOneLoop(t *testing.T) {
	s := startGroups(t, groups.Config{})
	var loops []string
	for host := range byte(24) {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1+host)}}
		place := func() string {
			conn, err := dialer.Dial("tcp", s.HashAddr().String())
			testkit.Must(t, err)
			return ask(testkit.NewClient(t, conn), "loop")
		}
		loops = append(loops, place())
		equal(t, "the second connection's loop", place(), loops[host])
	}
	equal(t, "loops in use", distinct(loops), 4)
}

func TestAbstractUnixSocketHasNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	name := fmt.Sprint("@loopgen-test-", os.Getpid())
	testkit.Must(t, os.WriteFile(name, nil, 0o600))
	s := start(t, stream.New, stream.Config{GatedAddr: "unix://" + name, Logger: quiet(t)})
	served(t, s.GatedAddr())
	testkit.Must(t, s.Shutdown(t.Context()))
	equal(t, "a file of the same name is kept", exists(name), true)
}

func TestUnixConnectionsGetTheirOptions(t *testing.T) {
	path := socketPath(t)
	s := start(t, tuned.New, tuned.Config{StreamAddr: "unix://" + path, Logger: quiet(t)})
	served(t, s.StreamAddr())
	found := 0
	for fd := range 1024 {
		if local, _ := unix.Getsockname(fd); local != nil {
			if local, ok := local.(*unix.SockaddrUnix); ok && local.Name == path {
				socket{t, fd}.expectTunedBuffers()
				found++
			}
		}
	}
	equal(t, "the listener and its connection", found, 2)
}
