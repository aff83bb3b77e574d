package h2conn

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/h2wire"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A driver is a Stream as package exchange sees it.
type driver Stream

var _ exchange.Multiplexed = (*driver)(nil)

func (d *driver) Progress() exchange.Progress {
	switch {
	case d.phase != answering:
		return exchange.Idle
	case d.framing != notBegun:
		return exchange.Responding
	}
	return exchange.Waiting
}

func (d *driver) Answer(r httpmsg.Response) error {
	if d.state.Divert(r) {
		return nil
	}
	if stages := d.state.Stages; stages != (loop.Conn[http1.Response]{}) {
		return stages.Write(*httpmsg.CastResponse[http1.Response](&r))
	}
	return d.AnswerDirectly(r)
}

func (d *driver) AnswerDirectly(r httpmsg.Response) error {
	return d.write((*Stream).encode, r)
}

func (d *driver) Continue(part httpmsg.Response) error {
	return d.write((*Stream).encodeAsIs, part)
}

func (d *driver) write(encode func(*Stream, []byte, *httpmsg.Response) ([]byte, error), r httpmsg.Response) error {
	s, scope := (*Stream)(d), d.Scope()
	if scope.WritesShut() {
		return loop.ErrClosed
	}
	out, err := encode(s, scope.Buffer(), &r)
	if err != nil {
		return err
	}
	s.finishIfComplete()
	return scope.Commit(out)
}

func (d *driver) Pending() *exchange.Body { return d.body }

func (d *driver) Pull() {
	s := (*Stream)(d)
	if s.wanted {
		return
	}
	if s.uninvited && !s.wire.InputEnded() {
		s.sendHead(&h2wire.ResponseHead{Status: 100, Length: -1}, false)
	}
	s.wanted, s.uninvited, s.Undecoded, s.since = true, false, true, s.session.now()
	s.Wake()
}

func (d *driver) Receiving() bool { return d.wanted }
func (d *driver) BodyLimit() int  { return d.session.config.MaxBody }

func (d *driver) Attachment() *exchange.Attachment { return &d.session.attachment }
