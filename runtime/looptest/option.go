package looptest

import (
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/gen/reply"
	"github.com/loopgen/loopgen/runtime/loop"
)

// An Option sets one of the child_options or replies of a single handler's
// connection. The others have a spec's defaults.
type Option func(*settings)

type settings struct {
	gen.ConnOptions
	replies     reply.Config
	anyOrder    bool
	cancelOnEOF bool
}

func settle(options []Option) settings {
	s := settings{ConnOptions: gen.ConnOptions{
		LowWatermark: 32 << 10, HighWatermark: 64 << 10, PauseOnUnwritable: true,
		MaxReadBuffer: 64 << 20, MaxWriteBuffer: 32 << 20, CloseTimeout: 2 * time.Minute,
	}}
	for _, set := range options {
		set(&s)
	}
	s.replies.InFlight = max(s.replies.InFlight, 1)
	s.replies.Ordered = s.replies.InFlight > 1 && !s.anyOrder
	return s
}

// Idle sets read_idle, write_idle or all_idle.
func Idle(kind loop.Idle, d time.Duration) Option {
	return func(s *settings) { *[...]*time.Duration{&s.ReadIdle, &s.WriteIdle, &s.AllIdle}[kind] = d }
}

// Watermarks sets write_watermarks.
func Watermarks(low, high int) Option {
	return func(s *settings) { s.LowWatermark, s.HighWatermark = low, high }
}

// PauseOnUnwritable sets pause_on_unwritable.
func PauseOnUnwritable(on bool) Option {
	return func(s *settings) { s.PauseOnUnwritable = on }
}

// MaxWriteBuffer sets max_write_buffer.
func MaxWriteBuffer(size int) Option {
	return func(s *settings) { s.MaxWriteBuffer = size }
}

// InFlight sets replies.in_flight.
func InFlight(n int) Option {
	return func(s *settings) { s.replies.InFlight = n }
}

// AnyOrder sets replies.order to any.
func AnyOrder() Option {
	return func(s *settings) { s.anyOrder = true }
}

// ReplyTimeout sets replies.timeout.
func ReplyTimeout(d time.Duration) Option {
	return func(s *settings) { s.replies.Timeout = d }
}

// CancelOnEOF sets replies.on_eof to cancel.
func CancelOnEOF() Option {
	return func(s *settings) { s.cancelOnEOF = true }
}
