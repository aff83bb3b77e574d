//go:build darwin || freebsd

package poll

import "github.com/loopgen/loopgen/runtime/internal/poll/kevent"

// open ignores locked: a kqueue cannot be parked on Go's poller, so every wait
// is a blocking call.
func open(bool) (Poller, error) {
	queue, err := kevent.Open()
	if err != nil {
		return nil, err
	}
	return OnKqueue(queue)
}
