package conn

import (
	"context"
	"log/slog"
	"time"
)

// A Subject is the request that a codec has named with [Scope.SetCurrent].
type Subject interface {
	// Inheritance returns what each context that is made for it has: the values of a
	// context that never ends, or nil, and a deadline on the loop's clock, or 0.
	Inheritance() (values context.Context, deadline time.Duration)
	// Describe appends what tells it from others in the log.
	Describe([]slog.Attr) []slog.Attr
}

// SetSubject comes when the connection opens.
func (s *Scope) SetSubject(subject Subject) { s.arrange().subject = subject }

// Inherit gives r what the request of a tag has for its contexts. Begin does so too,
// so it is only for a context that is needed before that.
func (s *Scope) Inherit(r *Request, tag Tag) {
	r.scope = s
	a := s.arranged
	if a == nil || a.subject == nil || a.current == 0 {
		return
	}
	if tag.Serial() != a.current && (tag.Serial() != 0 || s.Serial != a.current) {
		return
	}
	values, deadline := a.subject.Inheritance()
	r.values = values
	if deadline != 0 && (r.Deadline == 0 || deadline < r.Deadline) {
		r.Deadline = deadline
	}
}
