package looptls

import (
	"math"
	"runtime"
	"sync"
)

// turns limits how many of the process's handshakes compute at once. Without it
// a burst of them fills Go's run queues, and a loop waits behind them all.
//
// The channels belong to no testing/synctest bubble, so all bubbles can share them.
var turns = turnQueue{granted: [...]chan struct{}{
	begun: make(chan struct{}, math.MaxInt32),
	fresh: make(chan struct{}, math.MaxInt32),
}}

// A turnQueue holds at most max_handshakes for each listener and client.
type turnQueue struct {
	mu      sync.Mutex
	taken   int
	waiting [priorities]int
	granted [priorities]chan struct{}
}

// A priority orders the queue. A handshake that has begun goes first, so that it
// waits behind a burst only once.
type priority int

const (
	begun priority = iota
	fresh
	priorities
)

// take waits for a turn.
func (q *turnQueue) take(p priority) {
	q.mu.Lock()
	q.waiting[p]++
	q.grant()
	q.mu.Unlock()
	<-q.granted[p]
	// The handshakes in this P's run queue now find the turn taken, and leave it.
	// Otherwise each would find it free in its time, with the loops behind them all.
	runtime.Gosched()
}

// give ends a turn.
func (q *turnQueue) give() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.taken--
	q.grant()
}

// grant leaves one P to the loops. If there is only one, Go's preemption divides it.
func (q *turnQueue) grant() {
	limit := max(runtime.GOMAXPROCS(0)-1, 1)
	for p := range priorities {
		for q.waiting[p] > 0 && q.taken < limit {
			q.waiting[p]--
			q.taken++
			q.granted[p] <- struct{}{}
		}
	}
}
