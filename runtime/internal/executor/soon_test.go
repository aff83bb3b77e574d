package executor

import (
	"slices"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// A replier is a socket whose handler takes some time, and leaves a small reply.
type replier struct {
	member
	takes  time.Duration
	behind *[]int // for each reply, how many sockets had been served when it was sent
}

func (r *replier) Ready(poll.Ready) {
	time.Sleep(r.takes)
	r.crowd.served = append(r.crowd.served, r.number)
	r.crowd.loop.SettleSoon(r)
}

func (r *replier) Settle() { *r.behind = append(*r.behind, len(r.crowd.served)) }

func TestRepliesWaitForFewOthersAndNotForLong(t *testing.T) {
	const slow = maxWait + time.Microsecond
	for name, test := range map[string]struct {
		takes []time.Duration
		want  []int
	}{
		"one socket":     {[]time.Duration{0}, []int{1}},
		"quick handlers": {make([]time.Duration, maxWaiting+2), append(slices.Repeat([]int{maxWaiting}, maxWaiting), maxWaiting+2, maxWaiting+2)},
		"slow handlers":  {[]time.Duration{slow, slow, slow}, []int{1, 2, 3}},
		"one slow":       {[]time.Duration{0, slow, 0, 0}, []int{2, 2, 4, 4}},
		"adding up":      {slices.Repeat([]time.Duration{maxWait * 2 / 3}, 4), []int{2, 2, 4, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			withCrowd(t, func(t *testing.T, c *crowd) {
				var got []int
				c.poller.events = nil
				for i, takes := range test.takes {
					token := c.loop.Register(&replier{member{crowd: c, number: i}, takes, &got})
					c.poller.events = append(c.poller.events, poll.Event{Token: token, Ready: poll.Readable})
				}
				time.Sleep(time.Second) // idleness does not count
				if c.turns(1); !slices.Equal(got, test.want) {
					t.Errorf("got %v, want %v", got, test.want)
				}
			})
		})
	}
}

// A quiet is a socket whose handler is slow, and leaves nothing that waits.
type quiet struct{ member }

func (q *quiet) Ready(poll.Ready) {
	time.Sleep(2 * maxWait)
	q.crowd.served = append(q.crowd.served, q.number)
}

func TestAReplyDoesNotWaitBehindSocketsThatLeaveNone(t *testing.T) {
	for _, postponed := range []bool{false, true} {
		withCrowd(t, func(t *testing.T, c *crowd) {
			var got []int
			c.poller.events = []poll.Event{{Token: c.loop.Register(&replier{member{crowd: c}, 0, &got})}}
			for range 10 {
				c.poller.events = append(c.poller.events, poll.Event{Token: c.loop.Register(&quiet{member{crowd: c}})})
			}
			if postponed {
				c.loop.postpone(c.poller.events)
			}
			if c.turns(1); !slices.Equal(got, []int{2}) {
				t.Errorf("it was sent after %v sockets; postponed: %t", got, postponed)
			}
		})
	}
}
