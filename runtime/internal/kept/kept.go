// Package kept tells the server's memory budget what a codec holds for a peer outside
// the connection's own buffers. All of it is for the loop, and takes a nil scope, which
// is that of a codec with no connection.
//
// It refuses nothing: the runtime holds the reading, and picks whom to drop.
package kept

import (
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
)

const (
	// Small is the size up to which a holding is not counted, so that a plain message
	// costs the budget nothing.
	Small = conn.TinyHolding
	// Large is the size from which the budget is asked before a message is copied.
	Large = conn.SmallHolding

	jobPoll = 10 * time.Millisecond
)

func counted(size int) int {
	if size <= Small {
		return 0
	}
	return size
}

// Resize records that a holding has gone from one size to another.
func Resize(s *conn.Scope, from, to int) {
	if change := counted(to) - counted(from); change != 0 {
		s.Keep(change)
	}
}

// Release forgets a holding that has left with a message, once the running callback and
// any job that it leaves are over. Until then the memory is in use, and a connection
// that was let past the budget for the message needs the same for its reply.
func Release(s *conn.Scope, size int) {
	if counted(size) > 0 {
		releaseLater(s, size)
	}
}

// releaseLater polls, so that the jobs of small messages need no hook.
func releaseLater(s *conn.Scope, size int) {
	var timer *conn.Timer
	var awaited *conn.Request
	timer = s.After(0, conn.Tag{}, func() error {
		if job := s.Awaited(); job != nil && (awaited == nil || job == awaited) {
			awaited = job
			timer.Reset(jobPoll)
			return nil
		}
		s.Keep(-size)
		return nil
	})
}

// Append adds data to b, a message that will have no more than most bytes. The memory
// grows with what has arrived. It doubles, unless so long a step could take the server
// from where it still reads to where it drops connections.
func Append(s *conn.Scope, b, data []byte, most int64) []byte {
	if need := int64(len(b) + len(data)); need > int64(cap(b)) {
		step := need
		if s != nil {
			step = min(step, max(s.Transport().Site.Budget.Limit/16, need/4))
		}
		b = append(make([]byte, 0, min(need+step, most)), b...)
	}
	return append(b, data...)
}
