package executor

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Package loop describes these.
var (
	ErrClosed          = errors.New("loop: closed")
	ErrShutdownTimeout = errors.New("loop: shutdown timed out")
	ErrFull            = errors.New("loop: queue is full")
)

// ErrStuck is the result of a Call that the loop did not get to.
var ErrStuck = errors.New("a loop is stuck in a handler or a task, and has not answered within shutdown.timeout")

// A PanicError is a recovered panic.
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

// Catch turns a panic into *err. It must be deferred directly.
func Catch(err *error) {
	if v := recover(); v != nil {
		*err = &PanicError{v, debug.Stack()}
	}
}

// Try calls f, and returns a panic as an error.
func Try(f func() error) (err error) {
	defer Catch(&err)
	return f()
}

// AsPanic returns err if it is a panic, or nil. It does not unwrap: a panic that
// a handler has wrapped is its own error.
func AsPanic(err error) *PanicError {
	p, _ := err.(*PanicError) //nolint:errorlint // see above
	return p
}
