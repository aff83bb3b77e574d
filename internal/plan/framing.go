package plan

import (
	"slices"

	"github.com/loopgen/loopgen/spec"
)

// checkStream checks how each pipeline of a listener frames its input. A datagram
// is a frame already, and is never buffered.
func (b *builder) checkStream(l *Listener) {
	if l.UDP {
		b.refuseHTTP(l.Pipeline, l.Handlers[0], "a UDP listener", "listen on tcp:// or unix://")
		return
	}
	b.checkFramed(l.Handlers[0])
	b.checkBuffered(l.Pipeline, l.Handlers, l.ChildOptions)
	for _, u := range l.Switchable {
		b.checkFramed(u.Handlers[0])
		b.checkBuffered(u.Pipeline, u.Handlers, l.ChildOptions)
	}
}

// checkFramed refuses a built-in stage with no codec before it. That would pass
// every small test, and fail once two messages shared a read.
func (b *builder) checkFramed(first spec.Handler) {
	switch spec.Fold(first.Codec.Value) {
	case "json", "jsondecoder", "binary", "binarydecoder":
		b.errs.Errorf(first.Codec.Pos, "%s takes whole frames, but a stream arrives in pieces of any size", first.Codec.Value).
			Hintf("put a codec before it, such as - codec: line or - codec: length_field")
	}
}

// checkBuffered refuses a limit of the codec's that input could never reach.
func (b *builder) checkBuffered(p *Pipeline, handlers []spec.Handler, o spec.ConnOptions) {
	if p == nil {
		return
	}
	for _, f := range b.fieldsOf(p.Handlers[0].Type) {
		for _, e := range handlers[0].With {
			n, err := e.Value.Int()
			if err == nil && n > int64(o.MaxReadBuffer) && slices.Contains(f.rules, "buffered") && spec.Fold(f.Name()) == spec.Fold(e.Key.Value) {
				b.errs.Errorf(e.Value.Pos, "%s is over max_read_buffer, which is %d bytes", e.Key.Value, o.MaxReadBuffer).
					Hintf("a frame has to fit there: raise max_read_buffer in the connection's options, or lower %s", e.Key.Value)
			}
		}
	}
}
