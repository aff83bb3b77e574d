package loop

// This file lets a codec of requests and replies see that an answer comes in place
// of one that may yet follow. Handles do not say which request they are for, so
// that one would be taken for the next request's.

// An occasion is why a connection's handlers are running.
type occasion uint8

const (
	posted   occasion = iota // a Ref's task, or a callback that is not this connection's
	handling                 // a message, or the end of the work or the wait that it began
	alarm                    // a timer or an event
	failing                  // the OnErrors, with an error that came from any but the handling
)

// LastHandler is what Enter is given for the last handler. It is for generated code.
const LastHandler = 1<<16 - 1

// running is whose callback a loop is in.
type running struct {
	token    int32
	occasion occasion
}

func (l *reactor) leaveCallback() { l.running.occasion = posted }

func (s *Socket) occasion() occasion {
	if r := s.loop.running; r.token == s.token {
		return r.occasion
	}
	return posted
}

// leaveHandler notes whether the handler that has just run is a stage that took a
// way back to the connection. Nothing shows which handler a Ref's task is from.
func (s *Socket) leaveHandler() {
	s.refs.And(^uint32(refUnclaimed))
	if s.byStage() {
		s.flags |= stageHasRef
	}
}

func (s *Socket) byStage() bool { return s.origin != 0 && s.origin != LastHandler }

// An Answer is the kind of a reply. It is for the built-in codecs.
type Answer uint8

// The kinds, for the built-in codecs.
const (
	Success  Answer = iota
	NoResult        // there is none yet, or the request was at fault
	Failure         // the server was at fault
	Timeout         // someone has given up waiting
)

// Prompt reports whether c is being answered from the handling of its message, with
// no Ref about, so that [Answering] need not be asked. It is for the built-in codecs.
func Prompt[Out any](c Conn[Out]) bool {
	return c.s.loop.running == running{c.s.token, handling} && c.s.refs.Load()&refNew == 0
}

// Answering is called as the answer to c's last message begins, and reports whether
// another may still come. If only a blocking route could give that, the route is
// canceled and its result dropped. It is for the built-in codecs.
func Answering[Out any](c Conn[Out], a Answer) (contested bool) {
	s := c.s
	newRef := s.refs.has(refNew)
	if newRef {
		s.refs.And(^uint32(refNew))
	}
	why := s.occasion()
	switch {
	case why == handling:
		return a >= Failure && newRef
	case s.heldBy(holdAwait) && s.rare.job.route:
		s.abandonJob()
		return false
	case why == posted:
		return a == Timeout || s.is(stageHasRef)
	case why == alarm:
		return a != Success || s.byStage() || s.refs.has(refTaken) || s.heldBy(holdAwait) || s.hasErrands()
	}
	return true
}

// Unattended reports whether c is open, and has no work under way and no new Ref from
// which an answer could come. It is for the built-in codecs.
func Unattended[Out any](c Conn[Out]) bool {
	s := c.s
	return !s.closed() && !s.heldBy(holdAwait|holdSwitch) && !s.hasErrands() && !s.refs.has(refNew)
}
