//go:build darwin || freebsd

package sys

import (
	"errors"
	"fmt"
	"runtime"
)

// RunOnThread runs f on a thread of its own.
func RunOnThread(f func()) {
	go func() {
		runtime.LockOSThread()
		f()
	}()
}

// ConfigureThread fails with errors.ErrUnsupported if there is anything to set.
func ConfigureThread(_ string, priority, cpu int) error {
	if priority != 0 || cpu >= 0 {
		return fmt.Errorf("thread priority and affinity on %s: %w", runtime.GOOS, errors.ErrUnsupported)
	}
	return nil
}
