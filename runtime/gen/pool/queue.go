package pool

import "time"

// A call is a request that has been written, and has had no reply.
type call[Rep any] struct {
	done       func(Rep, error)
	since      time.Duration // the turn that made it
	id         uint64        // with match: ID
	prev, next *call[Rep]
}

// A queue is a link's calls that have yet to end, oldest first. All have the same
// timeout, so that is also the order of their deadlines. It reuses its memory.
type queue[Rep any] struct {
	first, last *call[Rep]
	len         int
	// The spare calls are used again in order too, which keeps neighbours in memory together.
	spare, lastSpare *call[Rep]
}

func (q *queue[Rep]) push(done func(Rep, error), since time.Duration) *call[Rep] {
	c := q.spare
	if c == nil {
		c = new(call[Rep])
	}
	q.spare = c.next
	c.done, c.since, c.prev, c.next = done, since, q.last, nil
	if q.last == nil {
		q.first = c
	} else {
		q.last.next = c
	}
	q.last = c
	q.len++
	return c
}

// remove returns the done of c, which the next push may use again.
func (q *queue[Rep]) remove(c *call[Rep]) func(Rep, error) {
	if c.prev == nil {
		q.first = c.next
	} else {
		c.prev.next = c.next
	}
	if c.next == nil {
		q.last = c.prev
	} else {
		c.next.prev = c.prev
	}
	q.len--
	done := c.done
	c.done, c.next = nil, nil
	if q.spare == nil {
		q.spare = c
	} else {
		q.lastSpare.next = c
	}
	q.lastSpare = c
	return done
}
