package executor

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// A crowd is a loop that a test turns by hand. It is its own kernel and poller, and each of its sockets
// starts a job whenever it is served.
type crowd struct {
	sys.Kernel
	loop   *Loop
	poller *crowdPoller
	served []int
}

type crowdPoller struct {
	poll.Poller
	events []poll.Event
	waits  int
}

func (p *crowdPoller) Wait(time.Duration) ([]poll.Event, error) { p.waits++; return p.events, nil }
func (p *crowdPoller) Close()                                   { clear(p.events) }

func (*crowd) Poller(bool) (poll.Poller, error) { return new(crowdPoller), nil }

type member struct {
	Channel
	crowd  *crowd
	number int
}

func (*member) Watching() (int, poll.Ready) { return -1, 0 }

func (m *member) Ready(poll.Ready) {
	m.crowd.served = append(m.crowd.served, m.number)
	m.crowd.loop.NoteJob()
}

const crowdSize = 3*batchSize + 5

// withCrowd has a clock that stands still, so that no yield seems slow.
func withCrowd(t *testing.T, test func(*testing.T, *crowd)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		g, err := NewGroup(Config{Threads: 1})
		if err != nil {
			t.Fatal(err)
		}
		c := &crowd{loop: g.loops[0], poller: new(crowdPoller)}
		c.loop.Kernel, c.loop.Poller = c, c.poller
		for i := range crowdSize {
			token := c.loop.Register(&member{crowd: c, number: i})
			c.poller.events = append(c.poller.events, poll.Event{Token: token, Ready: poll.Readable})
		}
		test(t, c)
	})
}

func (c *crowd) turns(n int) {
	for range n {
		c.loop.serveSockets(0)
	}
}

func (c *crowd) expectAllBut(t *testing.T, gone ...int) {
	t.Helper()
	var want []int
	for i := range crowdSize {
		if !slices.Contains(gone, i) {
			want = append(want, i)
		}
	}
	if !slices.Equal(c.served, want) || len(c.loop.unserved) > 0 || c.poller.waits != 1 {
		t.Errorf("%v were served after %d waits, and %d are left", c.served, c.poller.waits, len(c.loop.unserved))
	}
}

func TestPostponedEventsAreServedOnceAndTimersKnowOfThem(t *testing.T) {
	withCrowd(t, func(t *testing.T, c *crowd) {
		for turn := 1; turn <= 3; turn++ {
			if c.turns(1); len(c.served) != turn*batchSize || !c.loop.Lagging {
				t.Errorf("%d were served by turn %d; lagging: %t", len(c.served), turn, c.loop.Lagging)
			}
		}
		c.turns(1)
		c.expectAllBut(t)
	})
}

func TestAPostponedEventDoesNotFollowItsToken(t *testing.T) {
	withCrowd(t, func(t *testing.T, c *crowd) {
		c.turns(1)
		c.loop.Deregister(100)
		c.loop.Deregister(101)
		c.loop.Register(&member{crowd: c, number: -1})
		c.turns(3)
		c.expectAllBut(t, 100, 101)
	})
}

func TestPostponedEventsOutlastTheirPoller(t *testing.T) {
	withCrowd(t, func(t *testing.T, c *crowd) {
		c.turns(1)
		if err := c.loop.RebuildPoller(); err != nil {
			t.Fatal(err)
		}
		c.turns(3)
		c.expectAllBut(t)
	})
}

// The end of a job can start the next, as for pipelined requests and for streams that wait.
func TestJobsThatTasksStartDoNotStarveTheSockets(t *testing.T) {
	withCrowd(t, func(t *testing.T, c *crowd) {
		for range 5 {
			for range batchSize {
				c.loop.NoteJob()
			}
			c.turns(1)
		}
		c.expectAllBut(t)
	})
}

func TestALoopThatBacksOffPostponesNothing(t *testing.T) {
	withCrowd(t, func(t *testing.T, c *crowd) {
		c.loop.backOffEnd = time.Second
		c.turns(1)
		c.expectAllBut(t)
	})
}
