package kerneltest

import (
	"context"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
)

// WatchCloses returns a context for a server's Run. Before that server closes a
// socket, it calls watch with the SO_LINGER that the close was told of, or nil.
func WatchCloses(ctx context.Context, watch func(linger *time.Duration)) context.Context {
	return server.With(ctx, server.Environment{Kernel: closeWatcher{watch: watch}})
}

type closeWatcher struct {
	sys.Host
	watch func(linger *time.Duration)
}

func (k closeWatcher) Close(fd int, linger *time.Duration) {
	k.watch(linger)
	k.Host.Close(fd, linger)
}

// FailSends returns a context for a server's Run. Before that server sends a
// datagram, it calls fail, and a result other than 0 takes the place of the send.
func FailSends(ctx context.Context, fail func() syscall.Errno) context.Context {
	return server.With(ctx, server.Environment{Kernel: failingSender{Kernel: dgram.Host{}, fail: fail}})
}

type failingSender struct {
	sys.Host
	dgram.Kernel
	fail func() syscall.Errno
}

func (k failingSender) Send(fd int, b []byte, to sys.Route) syscall.Errno {
	if errno := k.fail(); errno != 0 {
		return errno
	}
	return k.Kernel.Send(fd, b, to)
}
