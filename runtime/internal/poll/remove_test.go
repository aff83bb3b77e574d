//go:build linux || darwin || freebsd

package poll_test

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

func TestRemovedSocketIsQuietAndCanComeBack(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, peer := tcpPair(t)
		peer.send("x")
		ours.await(unix.POLLIN)
		for token := range int32(3) {
			check(t, p.Add(ours.fd, token, both))
			if token > 0 { // the first has yet to reach a kqueue
				expect(t, p, token, both)
			}
			p.Remove(ours.fd)
			expectQuiet(t, p)
		}
	})
}
