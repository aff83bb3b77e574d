package executor

import (
	"runtime"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// A turn could start thousands of jobs before a worker got a processor. Their memory would
// have left the cache by then, and the collector would mark all of it. So after batchSize
// jobs the loop lets the workers run and sends their answers, and then serves the other sockets.
const batchSize = 64

type batch struct {
	jobs       int           // since the last yield
	backOffEnd time.Duration // until which it does without batches
	unserved   []unserved
	served     int // of those
}

// unserved is an event that waits for a later turn, by when its token may be another's.
type unserved struct {
	poll.Event
	channel Channel
}

// NoteJob counts one that the loop has given to a worker.
func (l *Loop) NoteJob() { l.jobs++ }

func (l *Loop) batchIsFull() bool { return l.jobs >= batchSize && l.Now >= l.backOffEnd }

func (l *Loop) postpone(events []poll.Event) {
	for _, e := range events {
		l.unserved = append(l.unserved, unserved{e, l.Channels[e.Token]})
	}
}

// resume serves the next batch of what was postponed.
func (l *Loop) resume() {
	l.jobs = 0 // or those that tasks start could fill every batch, and no socket would be served
	for l.served < len(l.unserved) && !l.batchIsFull() {
		l.limitWait()
		u := l.unserved[l.served]
		l.served++
		if u.channel != nil && u.channel == l.Channels[u.Token] {
			u.channel.Ready(u.Ready)
		}
	}
	if l.served == len(l.unserved) {
		clear(l.unserved)
		l.unserved, l.served = l.unserved[:0], 0
	}
}

func (l *Loop) yieldToWorkers() {
	l.jobs, l.Lagging = 0, true
	begin := l.Clock()
	runtime.Gosched()
	now := l.Clock()
	if d := poll.BackOff(now - begin); d > 0 {
		l.backOffEnd = now + d
	}
}
