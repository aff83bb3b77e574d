package conn

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/verdict"
)

// Package loop describes these.
var (
	Drop                = verdict.Drop
	ErrAwaiting         = errors.New("loop: the connection is already awaiting")
	ErrAnswered         = errors.New("loop: the request has been answered, or has ended")
	ErrIdle             = errors.New("loop: idle timeout")
	ErrWriteOverflow    = errors.New("loop: unsent output is over max_write_buffer")
	ErrReadOverflow     = errors.New("loop: undecoded input is over max_read_buffer")
	ErrOverBudget       = errors.New("loop: the server's buffers are at max_buffered")
	ErrCloseTimeout     = errors.New("loop: the peer read nothing for close_timeout")
	ErrShutdown         = errors.New("loop: the server is shutting down")
	ErrHandshakeTimeout = errors.New("loop: the TLS handshake timed out")
	ErrSwitched         = errors.New("loop: switched to another pipeline")
)

// A DecodeError is input that the codec refused.
type DecodeError struct{ Err error }

func (e *DecodeError) Error() string { return "decode: " + e.Err.Error() }
func (e *DecodeError) Unwrap() error { return e.Err }

// IsDecodeError does not unwrap: one that a handler has wrapped is its own error.
func IsDecodeError(err error) bool {
	_, ok := err.(*DecodeError) //nolint:errorlint // see above
	return ok
}

// IsNetworkError reports whether a cause is a failed read or write of the connection's own.
func IsNetworkError(cause error) bool {
	_, ok := cause.(*os.SyscallError) //nolint:errorlint // a wrapped one is a handler's, about something else
	return ok
}

// IsDrop reports whether err is or wraps Drop.
func IsDrop(err error) bool { return err == Drop || Wraps(err, Drop) } //nolint:errorlint // the quick test first

// IsFailure is false for what needs no OnError. An answer that came too late harms nobody.
func IsFailure(err error) bool {
	return err != nil && (executor.AsPanic(err) != nil || !IsDrop(err) && !Wraps(err, ErrAnswered))
}

// NoResponse makes a failure of an error that is none, for a request that has to be answered.
func NoResponse(err error) error {
	return fmt.Errorf("the route ended with no response: %v", err) //nolint:errorlint // wrapped, it would be ignored
}

// Wraps is errors.Is, which calls the error's own methods. Those panic if it is a nil pointer.
func Wraps(err, target error) bool {
	defer func() { _ = recover() }()
	return errors.Is(err, target)
}

// WouldBlock reports whether a call is to be tried again when the poller says so.
func WouldBlock(errno syscall.Errno) bool { return errno == syscall.EAGAIN || errno == syscall.EINTR }
