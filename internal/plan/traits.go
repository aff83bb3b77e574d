package plan

import (
	"go/constant"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// checkStream checks how each pipeline of a listener frames its input. A datagram
// is a frame already, and is never buffered.
func (b *builder) checkStream(l *Listener) {
	if l.Network == "" { // the address has a mistake
		return
	}
	b.checkServes(l.Pipeline)
	if l.UDP {
		b.checkDatagrams(l.Pipeline)
		return
	}
	b.checkFramed(l.Pipeline)
	b.checkBuffered(l.Pipeline, l.Handlers, l.ChildOptions)
	b.checkALPN("listener", l.TLS, l.Pipeline, l.Switchable)
	b.checkOffersHTTP2(l)
	for _, u := range l.Switchable {
		b.checkServes(u.Pipeline)
		b.checkSwitchable(u.Pipeline)
		b.checkFramed(u.Pipeline)
		b.checkBuffered(u.Pipeline, u.Handlers, l.ChildOptions)
		b.checkALPN("upgrade", u.TLS, u.Pipeline, l.Switchable)
	}
}

func (b *builder) checkClient(c *Client) {
	if c.Pipeline == nil {
		return
	}
	b.checkBuffered(c.Pipeline, c.Handlers, c.Options)
	if c.Pool != nil {
		b.checkPoolFramed(c)
	} else if c.TLS != nil {
		b.checkFramed(c.Pipeline)
	} else if h := c.Pipeline.unframed(); h != nil { // the address may be of UDP, which only Dial can tell
		c.Unframed = h.Label
	}
	b.checkDials(c.Pipeline)
	for _, u := range c.Switchable {
		b.checkDials(u.Pipeline)
		b.checkFramed(u.Pipeline)
		b.checkBuffered(u.Pipeline, u.Handlers, c.Options)
	}
}

// readBuffer is the default max_read_buffer, or more if one of c's codecs needs it.
func (c *Client) readBuffer() int {
	size := c.Options.MaxReadBuffer
	if c.Pipeline != nil {
		size = max(size, c.Pipeline.Traits.ReadBuffer)
	}
	for _, u := range c.Switchable {
		if u.Pipeline != nil {
			size = max(size, u.Pipeline.Traits.ReadBuffer)
		}
	}
	return size
}

func (b *builder) checkDials(p *Pipeline) {
	if p != nil && p.Traits.NoClient != "" {
		b.refuseCodec(p, "server", "a client", p.Traits.NoClient)
	}
}

func (b *builder) checkServes(p *Pipeline) {
	if p != nil && p.Traits.NoServer != "" {
		b.refuseCodec(p, "client", "a listener", p.Traits.NoServer)
	}
}

func (b *builder) checkSwitchable(p *Pipeline) {
	if p != nil && p.Traits.Multiplexes {
		b.errs.Errorf(p.Handlers[0].Pos(), "%s picks its version as a connection opens, so it cannot be the codec of an upgrade", p.Handlers[0].Label).
			Hintf("write codec: http1 here")
	}
}

func (b *builder) checkDatagrams(p *Pipeline) {
	if p != nil && p.Traits.StreamOnly && p.Traits.NoServer == "" {
		b.refuseCodec(p, "server", "a UDP listener", "listen on tcp:// or unix://")
	}
}

func (b *builder) refuseCodec(p *Pipeline, side, place, fix string) {
	codec := p.Handlers[0]
	b.errs.Errorf(codec.Pos(), "%s is the %s's side of a stream, so it cannot be the codec of %s", codec.Label, side, place).Hintf("%s", fix)
}

// checkPromotedWriter refuses a message of which a stage would write only an
// embedded part, because that part has the method which the stage prefers.
func (b *builder) checkPromotedWriter(w *Writer) {
	if w.ByRoute {
		return
	}
	stage := w.Handler.traits("OnWrite")
	if stage.Prefers == "" {
		return
	}
	_, usualPath, _ := types.LookupFieldOrMethod(w.Type, true, nil, stage.WritesBy)
	preferred, preferredPath, _ := types.LookupFieldOrMethod(w.Type, true, nil, stage.Prefers)
	if preferred != nil && len(preferredPath) > len(usualPath) {
		b.errs.Errorf(w.Handler.Pos(), "%s would be written by the %s of a type that it embeds, and not by its %s", gotype.String(w.Type), stage.Prefers, stage.WritesBy).
			Hintf("give it an %s of its own, or give the embedded field a name", stage.Prefers)
	}
}

// traits returns those of the built-in that h has the method from.
func (h *Handler) traits(method string) builtin.Traits {
	return builtin.OfMethod(gotype.Method(h.Type, method))
}

// unframed returns a stage that takes whole frames and has no codec before it, or
// nil. Another stage is no codec: it yields at most one message for each read.
func (p *Pipeline) unframed() *Handler {
	if p == nil || p.Handlers[0].Decodes {
		return nil
	}
	for _, h := range p.Handlers {
		if h.traits("OnMessage").TakesFrames {
			return h
		}
	}
	return nil
}

// checkFramed refuses what would pass every small test, and fail once two
// messages shared a read.
func (b *builder) checkFramed(p *Pipeline) {
	if h := p.unframed(); h != nil {
		b.errs.Errorf(h.Pos(), "%s takes whole frames, but a stream arrives in pieces of any size", h.Label).
			Hintf("begin the handlers with a codec, such as - codec: line or - codec: length_field")
	}
}

// checkALPN refuses a protocol that a client could pick and no pipeline speaks.
func (b *builder) checkALPN(owner string, tls *spec.TLS, p *Pipeline, upgrades []*Upgrade) {
	if tls == nil || p == nil {
		return
	}
	codec := p.Handlers[0]
	spoken := p.Traits.ALPN
	// OnOpen may switch by the protocol, to handlers that speak any.
	mayBeAny := func(u *Upgrade) bool { return u.Pipeline == nil || u.Pipeline.Traits.ALPN == nil }
	if spoken == nil || slices.ContainsFunc(upgrades, mayBeAny) {
		return
	}
	for _, protocol := range tls.ALPN {
		if !slices.Contains(spoken, protocol) && protocol != acmeProtocol {
			b.errs.Errorf(codec.Pos(), "the %s's alpn offers %q, which %s does not speak", owner, protocol, codec.Label).
				Hintf("a client that picks it would get no answer: write alpn: [%s]", spoken[0])
		}
	}
}

// acmeProtocol ends with the handshake, and so never reaches a codec (RFC 8737).
const acmeProtocol = "acme-tls/1"

// checkBuffered refuses a limit of the codec's that input could never reach.
func (b *builder) checkBuffered(p *Pipeline, handlers []spec.Handler, o spec.ConnOptions) {
	if p == nil {
		return
	}
	for _, f := range fieldsOf(p.Handlers[0].Type) {
		if p.Traits.Bounded && slices.Contains(f.rules, "buffered") && !slices.ContainsFunc(handlers[0].With, namedAs(f.Name())) {
			b.checkLongest(p.Handlers[0], f, o)
		}
		for _, e := range handlers[0].With {
			if !slices.Contains(f.rules, "buffered") || spec.Fold(f.Name()) != spec.Fold(e.Key.Value) || !isInteger(f.Type()) {
				continue
			}
			n, _ := e.Value.Int() // a mistake is reported with the other settings
			known := b.checksNow(spec.Rule{
				Text:  e.Key.Value + " must be at most max_read_buffer",
				Terms: []spec.Term{{Variable: e.Value.Variable, Value: constant.MakeInt64(n)}},
				Limit: []spec.Term{o.Term("max_read_buffer", 0, int64(o.MaxReadBuffer))},
			})
			if known && n > int64(o.MaxReadBuffer) {
				b.errs.Errorf(e.Value.Pos, "%s is over max_read_buffer, which is %d bytes", e.Key.Value, o.MaxReadBuffer).
					Hintf("a frame has to fit there: raise max_read_buffer in the connection's options, or lower %s", e.Key.Value)
			}
		}
	}
}

// checkLongest is checkBuffered for a setting that is left at its max.
func (b *builder) checkLongest(codec *Handler, f field, o spec.ConnOptions) {
	for _, rule := range f.rules {
		text, isMax := strings.CutPrefix(rule, "max=")
		n, err := strconv.ParseInt(text, 10, 64)
		if !isMax || err != nil {
			continue
		}
		known := b.checksNow(spec.Rule{
			Text:  "the longest message of " + codec.Label + " must be at most max_read_buffer",
			Terms: []spec.Term{{Value: constant.MakeInt64(n)}},
			Limit: []spec.Term{o.Term("max_read_buffer", 0, int64(o.MaxReadBuffer))},
		})
		if known && n > int64(o.MaxReadBuffer) {
			b.errs.Errorf(codec.Pos(), "a message of %s can have %d bytes, which is over max_read_buffer, %d", codec.Label, n, o.MaxReadBuffer).
				Hintf("a message has to fit there: raise max_read_buffer in the connection's options, or add with: {%s: %d}", snakeCase(f.Name()), o.MaxReadBuffer)
		}
	}
}

// isInteger reports whether t is one, or points to one.
func isInteger(t types.Type) bool {
	elem, _ := gotype.Deref(t)
	basic, ok := elem.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0
}
