package loop

import (
	"errors"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// Drop is what a decoder returns to skip bytes, and a stage to swallow a
// message. Like io.EOF it is a signal, and is never reported.
var Drop = conn.Drop

// Errors that calls return.
var (
	// ErrClosed means that the connection is closed or the loop has shut down.
	ErrClosed = executor.ErrClosed
	// ErrFull means that a task queue, the blocking pool, a [Pool] or a count such as a
	// connection's timers is at its limit.
	ErrFull = executor.ErrFull
	// ErrAwaiting is the result of an Await while another is under way.
	ErrAwaiting = conn.ErrAwaiting
	// ErrAnswered refuses an answer to a request that has had one, or has ended. A callback may
	// return it: no OnError is called.
	ErrAnswered = conn.ErrAnswered
	// ErrOnLoop refuses a wait that would block an event loop.
	ErrOnLoop = errors.New("loop: cannot wait on an event loop")
	// ErrCanceled is the result of a future that was canceled.
	ErrCanceled = errors.New("loop: canceled")
	// ErrShutdownTimeout means that a shutdown had to cut something off.
	ErrShutdownTimeout = executor.ErrShutdownTimeout
)

// Causes that a connection is closed with.
var (
	// ErrIdle closes a connection that reaches an idle timeout and has no OnIdle.
	ErrIdle = conn.ErrIdle
	// ErrWriteOverflow aborts a connection whose backlog passes max_write_buffer.
	ErrWriteOverflow = conn.ErrWriteOverflow
	// ErrReadOverflow is the decode error of a message that passes max_read_buffer.
	ErrReadOverflow = conn.ErrReadOverflow
	// ErrOverBudget drops the connections that buffer most, when the server is near
	// max_buffered.
	ErrOverBudget = conn.ErrOverBudget
	// ErrCloseTimeout aborts a closing connection whose peer has stopped reading.
	ErrCloseTimeout = conn.ErrCloseTimeout
	// ErrShutdown aborts a connection that outlasts a shutdown, or is dialed late in one.
	ErrShutdown = conn.ErrShutdown
	// ErrHandshakeTimeout aborts a connection whose TLS handshake takes too long.
	ErrHandshakeTimeout = conn.ErrHandshakeTimeout
	// ErrSwitched is for the handlers that a [Switcher] has replaced. The connection goes on.
	ErrSwitched = conn.ErrSwitched
	// ErrNoRoute is the error of a message that no route takes.
	ErrNoRoute = errors.New("loop: no route for the message")
)

// A DecodeError is input that was refused, for the reason in its field Err, which it
// unwraps to. OnError may still write, and then the connection closes.
type DecodeError = conn.DecodeError

// A PanicError is a recovered panic, with the fields Value, which was given to panic, and
// Stack. It unwraps to a Value that is an error. OnError may still write, and then the
// connection closes.
type PanicError = executor.PanicError
