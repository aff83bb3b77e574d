package exchange

import (
	"slices"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A Watcher follows a request until its response has ended, or never will.
type Watcher interface{ Ended(Outcome) }

// An Outcome is how a request has ended.
type Outcome struct {
	Status   int   // 0 if no response had begun
	Failure  error // that the response was the answer to, or nil
	Cut      error // what kept the response from its end, or nil
	Deserted bool  // the client's leaving was the cause of those

	IsCall bool         // of gRPC
	Code   httpmsg.Code // of a call
}

// A Coder changes the body of a response. It may send a part of it later, through
// [Driver.Continue], and keeps the connection unwritable meanwhile.
type Coder interface {
	// Code makes r, which is any part of the final response, into what is to be sent now.
	Code(r *httpmsg.Response) error
	// Coded follows once that is encoded. It reports whether r was the handlers' last
	// word and yet not the end.
	Coded() (lagging bool)
	// Coding reports whether the response that has begun is changed.
	Coding() bool
	// End follows the response, or the close.
	End()
}

// amendments are what the built-in stages have asked for the request in hand. They apply to
// whatever response it gets, from a handler, the router or the codec.
type amendments struct {
	active     bool
	coding     bool
	lagging    bool
	set, added []httpmsg.Field
	coder      Coder // kept for the next request
	watcher    Watcher
	outcome    Outcome

	// These spare each response its allocations.
	response httpmsg.Response
	header   []httpmsg.Field
	tokens   []byte
	vary     string
}

// KeptFields is the most fields for which a connection keeps room.
const KeptFields = 32

func (x *Exchange) amend() *amendments {
	if x.amendments == nil {
		x.amendments = new(amendments)
	}
	x.amendments.active = true
	return x.amendments
}

// SetField gives the response a field, in place of any others of that name.
func (x *Exchange) SetField(name, value string) {
	a := x.amend()
	a.set = slices.DeleteFunc(a.set, func(f httpmsg.Field) bool { return httpmsg.EqualFold(f.Name, name) })
	a.set = append(a.set, httpmsg.Field{Name: name, Value: value})
}

// AddField gives the response a field beside its own. All that are Vary are sent as one.
func (x *Exchange) AddField(name, value string) {
	a := x.amend()
	a.added = append(a.added, httpmsg.Field{Name: name, Value: value})
}

// Watch gives the request its one Watcher.
func (x *Exchange) Watch(w Watcher) { x.amend().watcher = w }

// Watched reports whether it has one.
func (x *Exchange) Watched() bool { return x.amendments != nil && x.amendments.watcher != nil }

// UseCoder has the response pass through c.
func (x *Exchange) UseCoder(c Coder) {
	a := x.amend()
	a.coder, a.coding = c, true
}

// LastCoder returns what UseCoder was last given, for any request, or nil.
func (x *Exchange) LastCoder() Coder {
	if x.amendments == nil {
		return nil
	}
	return x.amendments.coder
}

// Coding reports whether the response has begun, and a Coder has to see all its bytes.
func (x *Exchange) Coding() bool {
	return x.Amends() && x.amendments.coding && x.amendments.coder.Coding()
}

// Amends reports whether the version has to call Amend and Amended around its encoding.
func (x *Exchange) Amends() bool { return x.amendments != nil && x.amendments.active }

// Amend returns what is to be sent for own, in memory that lasts until Amended.
func (x *Exchange) Amend(own httpmsg.Response) (*httpmsg.Response, error) {
	a := x.amendments
	a.response = own
	r := &a.response
	isHead := r.Part < httpmsg.More
	if isHead && r.Status != 0 && r.Status < 200 && r.Status != 101 {
		return r, nil
	}
	if a.coding {
		if err := a.coder.Code(r); err != nil {
			return nil, err
		}
	}
	if isHead {
		r.Header = a.merge(r.Header)
	}
	return r, nil
}

// Amended reports whether the handlers have ended a response of which more is to come.
func (x *Exchange) Amended() (lagging bool) {
	a := x.amendments
	a.response = httpmsg.Response{}
	clear(a.header)
	lagging = a.coding && a.coder.Coded()
	a.lagging = a.lagging || lagging
	return lagging
}

// lagging reports whether the response waits only for its Coder.
func (x *Exchange) lagging() bool { return x.amendments != nil && x.amendments.lagging }

func (a *amendments) merge(own []httpmsg.Field) []httpmsg.Field {
	header := a.header[:0]
	a.tokens = a.tokens[:0]
	for _, fields := range [...][]httpmsg.Field{own, a.added} {
		for _, f := range fields {
			if httpmsg.EqualFold(f.Name, "Vary") {
				a.addVary(f.Value)
			} else if !a.replaces(f.Name) {
				header = append(header, f)
			}
		}
	}
	header = append(header, a.set...)
	if len(a.tokens) > 0 {
		if string(a.tokens) != a.vary {
			a.vary = string(a.tokens)
		}
		header = append(header, httpmsg.Field{Name: "Vary", Value: a.vary})
	}
	if cap(header) <= KeptFields {
		a.header = header
	}
	return header
}

func (a *amendments) replaces(name string) bool {
	for _, f := range a.set {
		if httpmsg.EqualFold(f.Name, name) {
			return true
		}
	}
	return false
}

func (a *amendments) addVary(list string) {
	for token := range strings.SplitSeq(list, ",") {
		switch token = httpmsg.Trim(token); {
		case token == "" || string(a.tokens) == "*":
		case token == "*" || len(a.tokens) == 0:
			a.tokens = append(a.tokens[:0], token...)
		case !httpmsg.HasToken(a.tokens, token):
			a.tokens = append(append(a.tokens, ", "...), token...)
		}
	}
}

// noteFailure keeps for the Watcher the error that is about to be answered.
func (x *Exchange) noteFailure(err error) {
	if x.Watched() {
		o := &x.amendments.outcome
		o.Failure, o.Deserted = err, x.scope != nil && x.scope.Deserted(err)
	}
}

func (x *Exchange) endAmendments(cause error) {
	if !x.Amends() {
		return
	}
	a := x.amendments
	coding, watcher, outcome := a.coding, a.watcher, a.outcome
	a.active, a.coding, a.lagging, a.watcher, a.outcome = false, false, false, nil, Outcome{}
	a.set, a.added = a.set[:0], a.added[:0]
	if coding {
		a.coder.End()
	}
	if watcher != nil {
		outcome.Cut, outcome.IsCall, outcome.Code = cause, x.call.kind != NoCall, x.call.code
		if cause != nil && x.scope != nil && (x.scope.Deserted(cause) || conn.IsNetworkError(cause)) {
			outcome.Deserted = true
		}
		watcher.Ended(outcome)
	}
}
