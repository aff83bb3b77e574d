//go:build darwin || freebsd

package poll_test

import (
	"github.com/loopgen/loopgen/runtime/internal/poll/kevent"
	"github.com/loopgen/loopgen/runtime/internal/poll/kqueue"
)

var (
	openQueue = kevent.Open
	subjects  = []subject{{"kqueue", kqueue.Open, false}, {"kqueue-locked", kqueue.Open, true}}
)
