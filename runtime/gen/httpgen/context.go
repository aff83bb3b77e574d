package httpgen

import "context"

// WithContext returns route with the context that its message's Context method, add,
// makes. It calls add at once, on the loop.
func WithContext[In, Out any](add func(context.Context) context.Context, route func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	parent, cancel := context.WithCancelCause(context.Background()) // the work's own is yet to be made
	ctx := add(parent)
	return func(work context.Context, msg In) (Out, error) {
		defer cancel(nil)
		stop := context.AfterFunc(work, func() { cancel(context.Cause(work)) })
		defer stop()
		return route(ctx, msg)
	}
}
