package conn

// A Meter counts for a Place, in a server whose spec has admin.
type Meter interface {
	Add(f Figure, n int)
	// Buffering follows a change in what a transport holds between turns.
	Buffering(t *Transport)
	// Closed is given no transport for a connection whose constructor failed.
	Closed(t *Transport, cause error)
}

// Traffic is what a Place counts itself, since a call for each would cost too much. A
// Meter takes it at the end of the turn.
type Traffic struct{ BytesIn, BytesOut, MessagesIn, MessagesOut int }

// A Figure is one of a Meter's counts.
type Figure uint8

// The figures.
const (
	Opened Figure = iota
	AcceptErrors
	Discards
	InputDiscarded
	OutputDiscarded
	DatagramsDropped
	RefusedLimit
	RefusedAcceptor
	RefusedError
	RefusedProxy
	Figures // their number
)

// Enter comes before any of the user's code, so that a stall can be told from a
// long turn, and blamed on a site.
func (p *Place) Enter() { p.Loop.Enter(p.siteID) }

// Count adds n to a figure.
func (p *Place) Count(f Figure, n int) {
	if p.Meter != nil {
		p.Meter.Add(f, n)
	}
}
