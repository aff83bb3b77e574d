package http1

import (
	"context"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
)

// SetValue adds a value to each context that is made for the request from now on: that of
// a route off the loop, of a Reply and of an Await. Key and value are as for
// [context.WithValue], and must not be borrowed. Call it on the loop.
func (r Request) SetValue(key, value any) { r.SetValues(context.WithValue(r.Values(), key, value)) }

// Values returns a context that has what the stages have set, and that never ends. It
// may be kept.
func (r Request) Values() context.Context { return r.data().Values() }

// SetValues is [Request.SetValue] for a library that adds to a context itself. Derive ctx
// from [Request.Values]. Its deadline and its end are ignored.
func (r Request) SetValues(ctx context.Context) { r.data().SetValues(ctx) }

// ID returns the id that the stage request_id has given the request, or "". It may be kept.
func (r Request) ID() string { return RequestID(r.Values()) }

// RequestID returns the [Request.ID] of the request that ctx was made for, or "".
func RequestID(ctx context.Context) string { return exchange.ID(ctx) }
