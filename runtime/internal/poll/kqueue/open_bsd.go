//go:build darwin || freebsd

package kqueue

import (
	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/poll/kevent"
)

// Open makes a poller on a new kqueue. Whether the caller is tied to its thread
// makes no difference: a kqueue cannot be parked on Go's poller, so every wait is
// a blocking call.
func Open(bool) (poll.Poller, error) {
	queue, err := kevent.Open()
	if err != nil {
		return nil, err
	}
	return New(queue)
}
