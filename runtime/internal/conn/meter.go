package conn

// A Meter counts for a Place, in a server whose spec has admin.
type Meter interface {
	Enter()
	Add(f Figure, n int)
	// Closed is given no transport for a connection whose constructor failed.
	Closed(t *Transport, cause error)
}

// A Figure is one of a Meter's counts.
type Figure uint8

// The figures.
const (
	BytesReceived Figure = iota
	BytesSent
	MessagesReceived
	MessagesSent
	Buffered // goes down too
	Opened
	AcceptErrors
	Discards
	InputDiscarded
	OutputDiscarded
	RefusedLimit
	RefusedAcceptor
	RefusedError
	RefusedProxy
	Figures // their number
)

// Enter comes before any of the user's code, so that a stall can be told from a
// long turn, and blamed on a site.
func (p *Place) Enter() {
	if p.Meter != nil {
		p.Meter.Enter()
	}
}

// Count adds n to a figure.
func (p *Place) Count(f Figure, n int) {
	if p.Meter != nil {
		p.Meter.Add(f, n)
	}
}

// CountMessage counts one that was decoded.
func (s *Scope) CountMessage() { s.transport.received++ }

// CommitCounted is Commit, and counts the message.
func (s *Scope) CommitCounted(b []byte) error {
	if err := s.Commit(b); err != nil {
		return err
	}
	t := s.transport
	t.sent++
	if !t.due && t.Meter != nil { // no Settle is coming to do so
		t.publishCounts()
	}
	return nil
}

// publishCounts passes on the messages, and brings the transport's share of the
// unsent output up to date.
func (t *Transport) publishCounts() {
	if t.received > 0 {
		t.Meter.Add(MessagesReceived, t.received)
	}
	if t.sent > 0 {
		t.Meter.Add(MessagesSent, t.sent)
	}
	t.received, t.sent = 0, 0
	if n := t.Unsent(); n > 0 || t.rare != nil && t.rare.counted > 0 {
		t.Meter.Add(Buffered, n-t.extra().counted)
		t.rare.counted = n
	}
}
