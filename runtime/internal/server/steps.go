package server

import "context"

// A Step is a point in a server's life at which what only some specs have, such as
// a state's Run or an acceptor, does its part.
type Step uint8

// The steps, in order. Those from Closed on may also follow a start that failed, or
// that never came.
const (
	Bound    Step = iota // every listener is bound, and none is serving; the context ends with any stop
	Started              // every listener is serving
	Stopping             // a stop has been asked for, and all goes on as before
	Closed               // the listeners accept no more
	Drained              // the connections have ended, and the loops still run
	Stopped
	steps
)

// On has f called at a step, after those that came before it. The server waits for f,
// and ends the context when it should wait no more. On comes before the start.
func (s *Server) On(step Step, f func(context.Context)) { s.hooks[step] = append(s.hooks[step], f) }

func (s *Server) reach(ctx context.Context, step Step) {
	for _, f := range s.hooks[step] {
		f(ctx)
	}
}
