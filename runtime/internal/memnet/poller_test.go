package memnet

import (
	"slices"
	"testing"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

func TestHangupIsSeenBehindUnreadInput(t *testing.T) {
	n := New()
	s, peer := pair(nil, nil)
	fd := n.install(s)
	p, _ := n.Poller(false)
	expect := func(interest poll.Ready, want ...poll.Event) {
		t.Helper()
		if err := p.Modify(fd, 1, interest); err != nil {
			t.Fatal(err)
		}
		if got, err := p.Wait(0); err != nil || !slices.Equal(got, want) {
			t.Fatalf("watched for %d, got %v, %v, want %v", interest, got, err, want)
		}
	}
	s.stream.WriteString("unread")
	expect(poll.Readable, poll.Event{Token: 1, Ready: poll.Readable})
	expect(poll.Hangup)
	peer.finSent = true
	expect(poll.Hangup, poll.Event{Token: 1, Ready: poll.Hangup})
	expect(poll.Readable, poll.Event{Token: 1, Ready: poll.Readable | poll.Hangup})
	expect(poll.Writable, poll.Event{Token: 1, Ready: poll.Writable})
	expect(0)
}
