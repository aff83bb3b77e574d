package plan

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"time"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// Requests is how a pipeline keeps the messages that are owed an answer.
type Requests struct {
	spec.Vars
	InFlight int           // at least 1; for a variable, the most that it can be
	Blocking int           // how many of those may block, if that is fewer; or 0
	Refuses  bool          // past InFlight a message is refused, where a stream's would wait
	Ordered  bool          // several may be open, and their answers keep their order
	Timeout  time.Duration // 0 for none

	// Clone copies the last handler's message, for blocking calls that overlap.
	Clone Cloning
	// CopiesInput is set if such a message has no Clone and may point into the
	// input, so that decoding has to run on a copy.
	CopiesInput bool
	// Weighs is set if such a message may take far more memory than its bytes did.
	Weighs bool
	// HoldsMessages is set if an early answer waits as a copy, and is encoded in its
	// turn. Otherwise it waits as bytes.
	HoldsMessages bool
}

// AtOnce returns how many blocking calls may overlap.
func (r *Requests) AtOnce() int { return cmp.Or(r.Blocking, r.InFlight) }

// datagramTimeout frees the places of forgotten replies, which on UDP no close would.
const datagramTimeout = 30 * time.Second

// onPool reports whether the method runs on the blocking pool.
func (c Call) onPool() bool { return c.Blocks && c.Adapter == "" }

// planRequests applies a pipeline's replies: to its methods.
func (b *builder) planRequests(p *Pipeline, last *Draft, at placement) {
	replies := at.replies
	p.CancelOnEOF = !at.udp && (replies.OnEOF == spec.OnEOFCancel || replies.OnEOF == "" && p.Traits.CancelOnEOF)

	blocks := slices.ContainsFunc(p.Calls(), Call.onPool)
	takesReply := slices.ContainsFunc(p.Calls(), func(c Call) bool { return c.Replies })
	if !blocks && !takesReply {
		b.checkNoReplies(last, replies)
		return
	}
	if !at.udp {
		b.checkOverlap(p, replies)
	}
	if replies.Var("in_flight") != nil { // the code for requests that overlap also serves one at a time
		replies.InFlight = spec.MaxInFlight
	}
	overlaps := replies.InFlight > 1
	r := &Requests{Vars: replies.Vars, InFlight: replies.InFlight, Ordered: overlaps && replies.Order == spec.OrderRequest, Timeout: replies.Timeout}
	if at.udp && takesReply && !replies.TimeoutPos.IsValid() {
		r.Timeout = datagramTimeout
	}
	r.Refuses = at.udp && takesReply && overlaps
	if r.Refuses && !replies.InFlightPos.IsValid() { // a Reply costs little, and may be open for seconds
		r.InFlight = spec.MaxInFlight
		if blocks {
			r.Blocking = replies.InFlight
		}
	}
	if blocks && overlaps {
		r.Clone = cloning(last.In)
		r.CopiesInput = r.Clone == CloneNothing && p.borrowsInput()
		r.Weighs = b.expands(p)
	}
	copyable := !slices.ContainsFunc(p.Writers, (*Writer).CannotCopy)
	r.HoldsMessages = r.Ordered && copyable && slices.ContainsFunc(p.Writers[1:], b.mayKeepState)
	p.Requests = r
}

// checkNoReplies refuses the keys that do nothing for a handler whose methods all
// answer before they return.
func (b *builder) checkNoReplies(last *Draft, replies spec.Replies) {
	answersLater := func(c Call) bool { return c.Replies || c.onPool() }
	if last.lacksRoute || slices.ContainsFunc(last.RouteCalls, answersLater) || last.Entry.Delegates != nil && b.errs.Len() > 0 { // in a route that has a mistake
		return
	}
	if last.Entry.GRPC != nil { // package httpplan says where that belongs
		replies.TimeoutPos = token.Position{}
	}
	keys := []struct {
		name string
		pos  token.Position
	}{{"in_flight", replies.InFlightPos}, {"order", replies.OrderPos}, {"timeout", replies.TimeoutPos}}
	for _, key := range keys {
		if key.pos.IsValid() {
			b.errs.Errorf(key.pos, "%s would do nothing, as no method of %s takes a loop.Reply or runs on the blocking pool", key.name, last.Label).
				Hintf("remove %s, or take a loop.Reply[%s] in a method that answers later", key.name, gotype.String(last.Writer.Type))
		}
	}
}

// checkOverlap refuses what the codec's peers could not make sense of.
func (b *builder) checkOverlap(p *Pipeline, replies spec.Replies) {
	codec := p.Handlers[0].Label
	if p.Traits.OneAtATime && replies.Var("in_flight") != nil {
		b.errs.Errorf(replies.InFlightPos, "in_flight cannot be a variable, as %s serves one request of a connection at a time", codec).
			Hintf("remove in_flight; the requests of different connections overlap without it")
	} else if p.Traits.OneAtATime && replies.InFlight > 1 {
		b.errs.Errorf(replies.InFlightPos, "in_flight is %d, but %s serves one request of a connection at a time", replies.InFlight, codec).
			Hintf("remove in_flight; the requests of different connections overlap without it")
	}
	if p.Traits.InOrder && replies.Order == spec.OrderAny {
		b.errs.Errorf(replies.OrderPos, "order is any, but the replies of %s have no id, so a client matches them by their order", codec).
			Hintf("remove order")
	}
}

// expands reports whether the last handler's message is a protocol's, or has come straight from
// JSON. Any other may point to what the user's code shares, which is not safe to read.
func (b *builder) expands(p *Pipeline) bool {
	n := len(p.Handlers)
	if n < 2 {
		return false
	}
	if p.Handlers[n-2].traits("OnMessage").JSON {
		return true
	}
	decode := gotype.Method(p.Handlers[0].Type, "Decode")
	return decode != nil && builtin.IsDescribed(b.fset, decode) && types.Identical(p.Handlers[1].In, p.Last().In)
}

// borrowsInput reports whether the last handler's messages may point into the input.
func (p *Pipeline) borrowsInput() bool {
	copies := func(h *Handler) bool { return h.Stage && h.traits("OnMessage").Copies }
	return gotype.Shares(p.Last().In) && !slices.ContainsFunc(p.Handlers, copies)
}

// CannotCopy reports whether a handler can write messages through w that cannot be kept.
func (w *Writer) CannotCopy() bool { return w.Conn && w.Clone == CloneNothing && gotype.Shares(w.Type) }

// mayKeepState reports whether what w makes of a message may depend on those before
// it, as when it numbers or encrypts them. No built-in's does, nor a protocol's.
func (b *builder) mayKeepState(w *Writer) bool {
	name := "OnWrite"
	if w.Handler.Decodes {
		name = "Encode"
	}
	f := gotype.Method(w.Handler.Type, name)
	if f == nil || builtin.Declares(f) || builtin.IsDescribed(b.fset, f) {
		return false
	}
	receiver, pointer := gotype.Deref(f.Signature().Recv().Type())
	if fields, ok := receiver.Underlying().(*types.Struct); ok && fields.NumFields() == 0 {
		return false
	}
	return pointer || gotype.Shares(receiver)
}
