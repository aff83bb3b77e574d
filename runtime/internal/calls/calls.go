// Package calls is what a pool tells a meter, HTTP and gRPC, so that none has to link another.
package calls

import (
	"errors"
	"time"
)

// What a pool's errors match with errors.Is. Their text names the upstream, so it is not for a client.
var (
	ErrPool        = errors.New("a pool's call failed") // all of them
	ErrUnavailable = errors.New("a pool has no connection")
)

// A Meter counts for one pool on one loop. The conn.Meter of a server with admin is one.
type Meter interface {
	// CallEnded is given how long the call waited, which matters only if it was Answered.
	CallEnded(r Result, took time.Duration)
	// SetWaiting is given how many calls have begun and not ended.
	SetWaiting(n int)
	Reconnected()
	ReplyIgnored()
}

// A Result is how a call ended.
type Result uint8

// The results.
const (
	Answered Result = iota
	TimedOut
	Refused // at a limit
	Failed
)
