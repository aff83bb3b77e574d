package meter

import (
	"errors"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// takeTraffic moves what the place has counted to the site's figures.
func (s *Site) takeTraffic() {
	if t := s.place.Traffic; t != (conn.Traffic{}) {
		s.place.Traffic = conn.Traffic{}
		for f, n := range [...]int{t.BytesIn, t.BytesOut, t.MessagesIn, t.MessagesOut} {
			s.counts[BytesReceived+conn.Figure(f)].total.Add(int64(n))
		}
	}
}

// Buffering brings the transport's share of the unsent output up to date.
func (s *Site) Buffering(t *conn.Transport) {
	unsent := t.Unsent()
	if unsent == 0 && len(s.backlogs) == 0 {
		return
	}
	if change := unsent - s.backlogs[t]; change != 0 {
		s.Add(Buffered, change)
	}
	if unsent == 0 {
		delete(s.backlogs, t)
	} else {
		s.backlogs[t] = unsent
	}
}

// AnswersOf returns what counts the responses of a scope's listener on its loop, or nil.
func AnswersOf(s *conn.Scope) *Answers {
	if site, ok := s.Transport().Meter.(*Site); ok {
		return site.Find(0, "", 0)
	}
	return nil
}

// Closed implements conn.Meter.
func (s *Site) Closed(t *conn.Transport, cause error) {
	switch figure := closedBy(cause); {
	case t == nil:
		s.Add(figure, 1)
	case t.Site.Shared: // it is no connection
	case figure == ClosedClean || figure == ClosedShutdown || figure == ClosedPanic:
		s.Add(figure, 1)
	case t.Local == nil:
		s.Add(ClosedDial, 1)
	case t.Layer() != nil && t.Layer().State() < conn.LayerEstablished:
		s.Add(ClosedHandshake, 1)
	default:
		s.Add(figure, 1)
	}
}

func closedBy(err error) (cause conn.Figure) {
	cause = ClosedError
	defer func() { _ = recover() }() // Is calls the error's own methods, which panic if it is a nil pointer
	switch {
	case err == nil:
		return ClosedClean
	case executor.AsPanic(err) != nil:
		return ClosedPanic
	case errors.Is(err, conn.ErrOverBudget):
		return ClosedMemory
	case conn.IsDecodeError(err):
		return ClosedDecode
	case conn.IsNetworkError(err):
		return ClosedNetwork
	case errors.Is(err, conn.ErrIdle):
		return ClosedIdle
	case errors.Is(err, conn.ErrWriteOverflow), errors.Is(err, conn.ErrReadOverflow), errors.Is(err, conn.ErrCloseTimeout):
		return ClosedSlow
	case errors.Is(err, conn.ErrShutdown):
		return ClosedShutdown
	}
	return cause
}
