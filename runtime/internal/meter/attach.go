package meter

import (
	"errors"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
)

// Attach makes a server count. It must have all its groups, listeners and clients.
func Attach(core *server.Server) *Server {
	s := &Server{Name: core.Config.Name, Log: core.Log, Ready: core.Ready, resources: &core.Resources, alarm: make(chan struct{}, 1)}
	for _, site := range core.Sites {
		s.Endpoints = append(s.Endpoints, Endpoint{Name: site.Label.Value.String(), Client: site.Client, site: site})
	}
	for _, g := range core.Groups {
		for _, inner := range g.Loops() {
			l := &Loop{Name: inner.Name, Group: g.Name(), Index: inner.Index, inner: inner, server: s, changed: make([]*counter, 0, 32)}
			for i, site := range core.Sites {
				l.Sites = append(l.Sites, &Site{loop: l, index: i})
				site.Places[inner].Meter = l.Sites[i]
			}
			inner.Meter = l
			s.Loops = append(s.Loops, l)
		}
	}
	return s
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
