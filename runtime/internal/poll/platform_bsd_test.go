//go:build darwin || freebsd

package poll_test

import (
	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/poll/kevent"
)

var (
	openQueue = kevent.Open
	subjects  = []subject{{"kqueue", poll.Open, false}, {"kqueue-locked", poll.Open, true}}
)
