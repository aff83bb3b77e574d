package spec

import (
	"cmp"
	"go/token"
	"time"
)

// Replies says how the requests of a connection, or of a UDP socket, are answered.
type Replies struct {
	Vars
	InFlight int
	Order    Order
	Timeout  time.Duration // 0 for none, but see TimeoutPos
	OnEOF    OnEOF         // empty leaves it to the codec

	// The places of the keys, which are not valid for those that the spec leaves out.
	// Whether a key has an effect depends on the handlers, and so does the default of
	// Timeout on UDP.
	InFlightPos, OrderPos, TimeoutPos token.Position
}

// Order is the order in which answers are sent.
type Order string

// The orders.
const (
	OrderRequest Order = "request"
	OrderAny     Order = "any"
)

// OnEOF says what becomes of a peer's requests when it ends its input.
type OnEOF string

// The choices.
const (
	OnEOFCancel OnEOF = "cancel"
	OnEOFFinish OnEOF = "finish"
)

// MaxInFlight is the highest in_flight.
const MaxInFlight = 65536

const datagramInFlight = 256

var repliesSection = newSection("replies", []key[Replies]{{
	name:  "in_flight",
	doc:   "How many requests of one connection may be open at once, through a `loop.Reply` or a method that blocks. Past it the connection stops reading. By default it is 1. The socket of a udp listener has 256, or 65536 if a method takes a `loop.Reply`, of which 256 may block.",
	value: bind(integer(1, MaxInFlight), func(r *Replies) *int { return &r.InFlight }),
}, {
	name:  "order",
	doc:   "Whether answers are sent in the order of their requests, or each as soon as it is ready. By default it is `request`. A udp listener has only `any`.",
	value: bind(oneOf(OrderRequest, OrderAny), func(r *Replies) *Order { return &r.Order }),
}, {
	name:  "timeout",
	doc:   "How long a request may be open before it fails with `context.DeadlineExceeded`. 0 is off. By default it is off, but `30s` on a udp listener with a method that takes a `loop.Reply`.",
	value: bind(duration, func(r *Replies) *time.Duration { return &r.Timeout }),
}, {
	name: "on_eof", notOn: notUDP,
	doc:   "Whether the end of the peer's input cancels the contexts of its requests and of awaited work. By default it is `cancel` with HTTP and `resp`, and otherwise `finish`.",
	value: bind(oneOf(OnEOFCancel, OnEOFFinish), func(r *Replies) *OnEOF { return &r.OnEOF }),
}})

// repliesForm is that of a pipeline which no UDP listener has.
var repliesForm = checked(repliesSection, func(_ *reader, b block[Replies]) Replies {
	return settleReplies(b, 1, OrderRequest)
})

// settleReplies fills in the defaults, and notes where the other keys are.
func settleReplies(b block[Replies], inFlight int, order Order) Replies {
	replies := b.val
	replies.InFlight, replies.Order = cmp.Or(replies.InFlight, inFlight), cmp.Or(replies.Order, order)
	replies.InFlightPos, replies.OrderPos, replies.TimeoutPos = b.place("in_flight"), b.place("order"), b.place("timeout")
	return replies
}

// listenerReplies applies the rules and defaults that depend on the network.
func (r *reader) listenerReplies(b block[Replies], a address) Replies {
	r.checkNetwork(repliesSection.outline, b.mentions, a)
	if family(a.network) != udp {
		return settleReplies(b, 1, OrderRequest)
	}
	if b.val.Order == OrderRequest {
		r.Errorf(b.place("order"), "a udp listener cannot keep its answers in order, as one slow request would hold up every sender").
			Notef(a.text.Pos, "the address is set here").
			Hintf("remove order; to serve one datagram at a time, set in_flight: 1")
	}
	return settleReplies(b, datagramInFlight, OrderAny)
}
