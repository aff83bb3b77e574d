package exchange

import (
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A Diversion is a [Stream] that for a while takes what is written for its request, ahead of
// the stages. Middleware so sees what the OnErrors and the router answer, and passes it on itself.
type Diversion interface {
	Stream
	// Diverting reports whether it does so now, and whether it has a whole response.
	Diverting() (diverting, answered bool)
	// Take is given each part, which is borrowed.
	Take(httpmsg.Response)
	// Postpone is given a close that must not overtake the response.
	Postpone(end func())
}

func (x *Exchange) diversion() (d Diversion, answered bool) {
	if d, ok := x.stream.(Diversion); ok {
		if diverting, answered := d.Diverting(); diverting {
			return d, answered
		}
	}
	return nil, false
}

// BeginDiversion comes before the Stream is Diverting.
func (x *Exchange) BeginDiversion() { x.scope.UseTurns((*diverted)(x)) }

// Diverting reports whether the Stream is. An error then does not end it.
func (x *Exchange) Diverting() bool {
	d, _ := x.diversion()
	return d != nil
}

// Divert reports whether the Stream has taken r.
func (x *Exchange) Divert(r httpmsg.Response) bool {
	d, _ := x.diversion()
	if d != nil {
		d.Take(r)
	}
	return d != nil
}

// diverted is the conn.Turns of an exchange. With one request at a time, only a close has to wait.
type diverted Exchange

func (*diverted) Admit(conn.Tag) error           { return nil }
func (*diverted) Failed(conn.Caller, error) bool { return false }
func (*diverted) Early(conn.Tag) bool            { return false }

func (x *diverted) Postpone(_ conn.Tag, _ error, end func()) bool {
	d, answered := (*Exchange)(x).diversion()
	if answered {
		d.Postpone(end)
	}
	return answered
}
