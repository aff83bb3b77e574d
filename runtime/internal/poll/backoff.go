package poll

import "time"

const (
	// timeSlice is how long Go lets a goroutine run before it preempts it.
	timeSlice = 10 * time.Millisecond
	// maxBackOff is short, so that a loop soon notices a change.
	maxBackOff = 500 * time.Millisecond
)

// BackOff returns how long a loop should not yield, after a yield that kept it away so long.
//
// One that took a whole time slice went to a goroutine that never waits. That gets its half
// by preemption, but would get nine tenths if it had a slice for each millisecond of the loop's.
func BackOff(away time.Duration) time.Duration {
	if away < timeSlice {
		return 0
	}
	return min(16*away, maxBackOff)
}
