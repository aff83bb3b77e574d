package loop

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Drop is what a decoder returns to skip bytes, and a stage to swallow a
// message. Like io.EOF it is a signal, and is never reported.
var Drop = errors.New("loop: drop") //nolint:staticcheck // no Err prefix, like fs.SkipDir

// Errors that calls return.
var (
	// ErrClosed means that the connection is closed or the loop has shut down.
	ErrClosed = errors.New("loop: closed")
	// ErrFull means that a task queue, the blocking pool or a connection's timers are at their limit.
	ErrFull = errors.New("loop: queue is full")
	// ErrAwaiting is the result of an Await while another is under way.
	ErrAwaiting = errors.New("loop: the connection is already awaiting")
	// ErrOnLoop refuses a wait that would block an event loop.
	ErrOnLoop = errors.New("loop: cannot wait on an event loop")
	// ErrCanceled is the result of a future that was canceled.
	ErrCanceled = errors.New("loop: canceled")
	// ErrShutdownTimeout means that a shutdown had to cut something off.
	ErrShutdownTimeout = errors.New("loop: shutdown timed out")
)

// Causes that a connection is closed with.
var (
	// ErrIdle closes a connection that reaches an idle timeout and has no OnIdle.
	ErrIdle = errors.New("loop: idle timeout")
	// ErrWriteOverflow aborts a connection whose output passes max_write_buffer.
	ErrWriteOverflow = errors.New("loop: unsent output is over max_write_buffer")
	// ErrReadOverflow is the decode error of a message that passes max_read_buffer.
	ErrReadOverflow = errors.New("loop: undecoded input is over max_read_buffer")
	// ErrCloseTimeout aborts a closing connection whose peer has stopped reading.
	ErrCloseTimeout = errors.New("loop: the peer read nothing for close_timeout")
	// ErrShutdown aborts a connection that outlasts a shutdown, or is dialed late in one.
	ErrShutdown = errors.New("loop: the server is shutting down")
	// ErrHandshakeTimeout aborts a connection whose TLS handshake takes too long.
	ErrHandshakeTimeout = errors.New("loop: the TLS handshake timed out")
	// ErrSwitched is for the handlers that a [Switcher] has replaced. The connection goes on.
	ErrSwitched = errors.New("loop: switched to another pipeline")
	// ErrNoRoute is the error of a message that no route takes.
	ErrNoRoute = errors.New("loop: no route for the message")
)

// A DecodeError is input that the codec refused. OnError may still write, and
// then the connection closes.
type DecodeError struct{ Err error }

func (e *DecodeError) Error() string { return "decode: " + e.Err.Error() }
func (e *DecodeError) Unwrap() error { return e.Err }

// A PanicError is a recovered panic. OnError may still write, and then the
// connection closes.
type PanicError struct {
	Value any // what was given to panic
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprint("panic: ", e.Value) }

// Unwrap returns the value of the panic if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// catch turns a panic into *err. It must be deferred directly.
func catch(err *error) {
	if v := recover(); v != nil {
		*err = &PanicError{v, debug.Stack()}
	}
}

// try calls f, and returns a panic as an error.
func try(f func() error) (err error) {
	defer catch(&err)
	return f()
}

// asPanic does not unwrap: a panic that a handler has wrapped is its own error.
func asPanic(err error) (*PanicError, bool) {
	p, ok := err.(*PanicError) //nolint:errorlint // see above
	return p, ok
}

func isDecodeError(err error) bool {
	_, ok := err.(*DecodeError) //nolint:errorlint // as in asPanic
	return ok
}
