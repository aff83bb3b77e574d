package h2wire

import "time"

// A cost is a kind of frame that makes work for the server, and asks for no response.
type cost uint8

const (
	costReset cost = iota // by the client, or by the server for the client's mistake
	costPing
	costSettings
	costEmpty // any other that changes nothing
	costs
)

// The reset's rate is high because a gRPC client resets each call that passes its deadline.
// A flood of them starts no more work than max_streams allows; see package h2conn.
var rates = [costs]struct {
	burst, perSecond int64
	exceeded         *Error
}{
	costReset:    {10_000, 2_000, &Error{EnhanceYourCalm, "too many streams are reset"}},
	costPing:     {1_000, 100, &Error{EnhanceYourCalm, "too many pings"}},
	costSettings: {1_000, 100, &Error{EnhanceYourCalm, "too many SETTINGS"}},
	costEmpty:    {1_000, 100, &Error{EnhanceYourCalm, "too many empty frames"}},
}

// maxUnread is the most frames of its own accord that a connection queues for a client
// which is not reading.
const maxUnread = 10_000

// allowances are a bucket for each cost. Time fills them, and so does each frame of a
// response, since a busy client has reason for more: grpc-go pings for each burst of data.
type allowances struct {
	buckets [costs]struct {
		debt   int64 // in frames times nanoseconds per second
		at     time.Duration
		served uint32
	}
	served uint32 // counts the frames of responses
	unread int32
}

// frame is the debt for one.
const frame = int64(time.Second)

func (a *allowances) refund(kind cost) { a.buckets[kind].debt = max(a.buckets[kind].debt-frame, 0) }

func (a *allowances) charge(kind cost, now time.Duration) error {
	b, rate := &a.buckets[kind], &rates[kind]
	earned := int64(min(now-b.at, time.Hour))*rate.perSecond + int64(a.served-b.served)*frame
	b.debt, b.at, b.served = max(b.debt-earned, 0)+frame, now, a.served
	if b.debt > rate.burst*frame {
		return rate.exceeded
	}
	return nil
}

// NoteRead says that the client is taking its output.
func (c *Conn[T]) NoteRead() { c.allowance.unread = 0 }
