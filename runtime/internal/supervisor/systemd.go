// Package supervisor deals with the service manager that started the process: it
// gives a server's listeners their sockets, and reports the server's state. Only a
// generated Main has one: the environment is the process's, and no embedded server
// may speak for that.
//
// By name or address a listener can take several sockets, and its Addr is the first.
// The start fails for a socket that is of the wrong kind, or is a connection
// (Accept=yes). The admin endpoints always bind their own. No watchdog pings are sent.
package supervisor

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

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

const (
	firstFD       = 3
	notifyTimeout = 5 * time.Second
)

// Systemd is the supervisor that the environment describes, in the terms of
// sd_listen_fds and sd_notify. The zero value, for none of their variables, does nothing.
type Systemd struct {
	sockets []socket
	notify  string
}

// FromEnvironment takes the sockets, so that no child process inherits them.
// NOTIFY_SOCKET stays, for a program that has more to say.
func FromEnvironment() (Systemd, error) {
	d := Systemd{notify: os.Getenv("NOTIFY_SOCKET")}
	pid, count, nameList := takeEnv("LISTEN_PID"), takeEnv("LISTEN_FDS"), takeEnv("LISTEN_FDNAMES")
	if count == "" {
		return d, nil
	}
	if pid != strconv.Itoa(os.Getpid()) {
		slog.Warn("ignoring the sockets in LISTEN_FDS, since LISTEN_PID is not this process; a wrapper has to exec the server", "LISTEN_PID", pid)
		return d, nil
	}
	n, err := strconv.Atoi(count)
	if err != nil || n < 0 {
		return Systemd{}, fmt.Errorf("LISTEN_FDS is %q, which is not a count", count)
	}
	names := strings.Split(nameList, ":")
	if nameList != "" && len(names) != n {
		return Systemd{}, fmt.Errorf("LISTEN_FDS is %d, but LISTEN_FDNAMES has %d names", n, len(names))
	}
	for i := range n {
		given := socket{fd: firstFD + i}
		if given.local, err = sys.Describe(given.fd); err != nil {
			return Systemd{}, fmt.Errorf("LISTEN_FDS is %d, but %w", n, err)
		}
		if nameList != "" {
			given.name = names[i]
		}
		syscall.CloseOnExec(given.fd)
		d.sockets = append(d.sockets, given)
	}
	return d, nil
}

func takeEnv(name string) string {
	defer func() { _ = os.Unsetenv(name) }() // which cannot fail on Unix
	return os.Getenv(name)
}

// Ready says that every listener is serving, and closes the descriptors that the
// server has duplicated. Where no other process holds a socket, clients are then
// refused from the stop, and do not hang.
func (d Systemd) Ready() {
	for _, given := range d.sockets {
		_ = syscall.Close(given.fd) // it is gone even after an error
	}
	d.say("READY=1")
}

// Stopping says that a stop has been asked for.
func (d Systemd) Stopping() { d.say("STOPPING=1") }

func (d Systemd) say(state string) {
	if d.notify == "" {
		return
	}
	conn, err := net.Dial("unixgram", d.notify) // to which a leading @ is an abstract name too
	if err == nil {
		_ = conn.SetDeadline(time.Now().Add(notifyTimeout)) // fails only once it is closed
		_, err = io.WriteString(conn, state)
		_ = conn.Close()
	}
	if err != nil {
		slog.Warn("cannot notify the service manager", "state", state, "error", err)
	}
}
