package bsd

import (
	"errors"

	"golang.org/x/sys/unix"
)

// A GetInt reads a socket option.
type GetInt func(fd, level, option int) (int, error)

// A SetInt sets a socket option.
type SetInt func(fd, level, option, value int) error

// GuessListening returns a get that always answers SO_ACCEPTCONN. macOS will not, so
// it is asked whether the socket has a peer or has lost one. A socket that is merely
// bound passes for listening, and its first accept fails.
func GuessListening(get GetInt) GetInt {
	return func(fd, level, option int) (int, error) {
		value, err := get(fd, level, option)
		if err == nil || level != unix.SOL_SOCKET || option != unix.SO_ACCEPTCONN {
			return value, err
		}
		_, err = unix.Getpeername(fd)
		if errors.Is(err, unix.ENOTCONN) {
			return 1, nil
		}
		return 0, nil
	}
}

// CapBuffers returns a set that settles for less if a buffer's size is over the
// system's limit, as Linux does. FreeBSD refuses, and so does macOS once the buffer
// is at the limit.
func CapBuffers(get GetInt, set SetInt) SetInt {
	return func(fd, level, option, value int) error {
		err := set(fd, level, option, value)
		isBuffer := level == unix.SOL_SOCKET && (option == unix.SO_RCVBUF || option == unix.SO_SNDBUF)
		if !isBuffer || !errors.Is(err, unix.ENOBUFS) {
			return err
		}
		has, _ := get(fd, level, option) // 0 on failure
		for size := value / 2; size > has; size /= 2 {
			if err := set(fd, level, option, size); !errors.Is(err, unix.ENOBUFS) {
				return err
			}
		}
		return nil
	}
}
