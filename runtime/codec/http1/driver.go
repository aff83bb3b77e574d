package http1

import (
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/httpwire"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A driver is a Codec as package exchange sees it. It is a type of its own so that
// these methods are not part of the Codec's API.
type driver Codec

func (d *driver) Progress() exchange.Progress {
	switch {
	case d.phase != answering:
		return exchange.Idle
	case d.wire.Begun():
		return exchange.Responding
	}
	return exchange.Waiting
}

func (d *driver) Answer(r httpmsg.Response) error {
	if (*Codec)(d).exchange().Divert(r) {
		return nil
	}
	if stages := exchange.In(&d.slot).Stages; stages != (loop.Conn[Response]{}) {
		return stages.Write(*httpmsg.CastResponse[Response](&r))
	}
	return d.AnswerDirectly(r)
}

// AnswerDirectly writes before it finishes, since that may close the connection.
func (d *driver) AnswerDirectly(r httpmsg.Response) error {
	c := (*Codec)(d)
	b, err := c.encode(nil, &r)
	if err != nil {
		return err
	}
	err = c.conn().Write(b)
	if c.wire.Complete() {
		c.finish()
	}
	return err
}

func (d *driver) Pending() *exchange.Body {
	if d.body == nil {
		return nil
	}
	return &d.body.Body
}

func (d *driver) Pull() {
	c := (*Codec)(d)
	if c.pulling {
		return
	}
	if c.body.uninvited && !c.wire.Begun() {
		c.body.uninvited = false
		_ = c.conn().Write(httpwire.ContinueLine) // a closed connection ends the stream
	}
	c.pulling = true
	c.restartClock()
	c.resume()
}

func (d *driver) Receiving() bool { return d.pulling && !d.closing }
func (d *driver) BodyLimit() int  { return (*Codec)(d).maxBody() }
