package sys

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// RunOnThread runs f on a thread of its own, which ends with it, so that what f
// does to the thread affects no other goroutine.
func RunOnThread(f func()) {
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			f()
			return
		}
		// The main thread cannot end, and its name is the process's. Hold it
		// until f has another.
		placed := make(chan struct{})
		RunOnThread(func() { close(placed); f() })
		<-placed
		runtime.UnlockOSThread()
	}()
}

// ConfigureThread names the calling thread, gives it a nice value unless that
// is 0, and pins it to cpu unless that is negative.
func ConfigureThread(name string, priority, cpu int) error {
	var comm [MaxThreadName + 1]byte
	copy(comm[:MaxThreadName], name)
	if _, _, errno := unix.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&comm)), 0); errno != 0 {
		return fmt.Errorf("set the thread's name: %w", errno)
	}
	if priority != 0 {
		if err := unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), priority); err != nil {
			return fmt.Errorf("set priority %d: %w", priority, err)
		}
	}
	if cpu >= 0 {
		var set unix.CPUSet
		set.Set(cpu)
		if err := unix.SchedSetaffinity(0, &set); err != nil {
			return fmt.Errorf("pin to a CPU of os_thread.cpus: %w", err)
		}
	}
	return nil
}
