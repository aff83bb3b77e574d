package program

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/supervisor"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

const (
	firstFD       = 3
	notifyTimeout = 5 * time.Second
)

// systemd is the supervisor that the environment describes, in the terms of
// sd_listen_fds and sd_notify. With none of their variables it does nothing.
type systemd struct {
	sockets []socket
	notify  string
}

// fromEnvironment takes the sockets, so that no child process inherits them.
// NOTIFY_SOCKET stays, for a program that has more to say.
func fromEnvironment() (*systemd, error) {
	s := &systemd{notify: os.Getenv("NOTIFY_SOCKET")}
	pid, count, nameList := takeEnv("LISTEN_PID"), takeEnv("LISTEN_FDS"), takeEnv("LISTEN_FDNAMES")
	if count == "" {
		return s, nil
	}
	if pid != strconv.Itoa(os.Getpid()) {
		slog.Warn("ignoring the sockets in LISTEN_FDS, since LISTEN_PID is not this process; a wrapper has to exec the server", "LISTEN_PID", pid)
		return s, nil
	}
	n, err := strconv.Atoi(count)
	if err != nil || n < 0 {
		return nil, fmt.Errorf("LISTEN_FDS is %q, which is not a count", count)
	}
	names := strings.Split(nameList, ":")
	if nameList != "" && len(names) != n {
		return nil, fmt.Errorf("LISTEN_FDS is %d, but LISTEN_FDNAMES has %d names", n, len(names))
	}
	for i := range n {
		given := socket{fd: firstFD + i}
		if given.local, err = sys.Describe(given.fd); err != nil {
			return nil, fmt.Errorf("LISTEN_FDS is %d, but %w", n, err)
		}
		if nameList != "" {
			given.name = names[i]
		}
		syscall.CloseOnExec(given.fd)
		s.sockets = append(s.sockets, given)
	}
	return s, nil
}

func takeEnv(name string) string {
	defer func() { _ = os.Unsetenv(name) }() // which cannot fail on Unix
	return os.Getenv(name)
}

func (s *systemd) Assign(listeners []*supervisor.Listener) error { return assign(s.sockets, listeners) }

// Ready closes the descriptors that the server has duplicated. Where no other
// process holds a socket, clients are then refused from the stop, and do not hang.
func (s *systemd) Ready() {
	for _, given := range s.sockets {
		_ = syscall.Close(given.fd) // it is gone even after an error
	}
	s.say("READY=1")
}

func (s *systemd) Stopping() { s.say("STOPPING=1") }

func (s *systemd) say(state string) {
	if s.notify == "" {
		return
	}
	conn, err := net.Dial("unixgram", s.notify) // to which a leading @ is an abstract name too
	if err == nil {
		_ = conn.SetDeadline(time.Now().Add(notifyTimeout)) // fails only once it is closed
		_, err = io.WriteString(conn, state)
		_ = conn.Close()
	}
	if err != nil {
		slog.Warn("cannot notify the service manager", "state", state, "error", err)
	}
}
