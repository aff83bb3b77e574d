package sys

import (
	"errors"
	"io/fs"
	"math"
	"net"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func isAbstract(path string) bool {
	return runtime.GOOS == "linux" && (path[0] == '@' || path[0] == 0)
}

// listenWithMode sets the file's mode between bind and listen, while no client can
// connect. Package net leaves no room between those, and the umask is the whole process's.
func listenWithMode(path string, mode fs.FileMode, prepare func(fd int) error) (net.Listener, error) {
	if isAbstract(path) {
		return nil, errors.New("the listener has a mode, but an abstract socket has no file, so any user could connect")
	}
	syscall.ForkLock.RLock() // so that no child inherits it
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	file := os.NewFile(uintptr(fd), path)
	defer func() { _ = file.Close() }() // the listener has a duplicate
	if err := prepare(fd); err != nil {
		return nil, err
	}
	if err := unix.Bind(fd, &unix.SockaddrUnix{Name: path}); err != nil {
		return nil, os.NewSyscallError("bind", err)
	}
	var listener net.Listener
	err = os.Chmod(path, mode)
	if err == nil {
		err = os.NewSyscallError("listen", unix.Listen(fd, math.MaxInt32)) // the system lowers it to its largest
	}
	if err == nil {
		listener, err = net.FileListener(file)
	}
	if err != nil {
		_ = os.Remove(path)
	}
	return listener, err
}
