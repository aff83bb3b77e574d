package h2conn

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/h2wire"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/httpwire"
	"github.com/loopgen/loopgen/runtime/loop"
)

var (
	errUnasked = errors.New("http2: no request is waiting for a response")
	errUpgrade = errors.New("http2: there is no status 101, since a stream cannot change protocols")
)

// A framing is what the body of a response is held to.
type framing uint8

const (
	notBegun framing = iota
	bodiless         // what the handler writes is left out
	byLength
	unsized
	complete // all is encoded, and finish is due
)

// Encode sends a response, or a part of one, and appends to dst the data that has to wait.
// After an error nothing has changed, so another can be written in its place.
func (s *Stream) Encode(dst []byte, r *httpmsg.Response) ([]byte, error) {
	dst, err := s.encode(dst, r)
	s.finishIfComplete()
	return dst, err
}

func (s *Stream) encode(dst []byte, r *httpmsg.Response) ([]byte, error) {
	x := &s.state.Exchange
	if s.isCall() && s.phase == answering {
		x.Translate(r)
	}
	if !x.Amends() {
		return s.encodeAsIs(dst, r)
	}
	amended, err := x.Amend(*r)
	if err == nil {
		dst, err = s.encodeAsIs(dst, amended)
	}
	if lagging := x.Amended(); lagging {
		x.Finished()
		s.wanted = false
		x.EndStream(nil)
	}
	return dst, err
}

func (s *Stream) isCall() bool { return s.state.Call() != exchange.NoCall }

func (s *Stream) encodeAsIs(dst []byte, r *httpmsg.Response) (_ []byte, err error) {
	switch {
	case s.phase != answering:
		return nil, errUnasked
	case r.Part >= httpmsg.More:
		dst, err = s.encodePart(dst, r)
	default:
		dst, err = s.encodeHead(dst, r)
	}
	if err == nil && s.Ended() { // the socket has had no room for it
		return nil, loop.ErrClosed
	}
	return dst, err
}

func (s *Stream) encodeHead(dst []byte, r *httpmsg.Response) (_ []byte, err error) {
	head := h2wire.ResponseHead{Status: cmp.Or(r.Status, 200), Header: r.Header, Length: -1}
	given := httpmsg.Given{Length: -1}
	switch {
	case s.framing != notBegun:
		err = httpwire.ErrBegun
	case head.Status < 100 || head.Status > 999:
		err = fmt.Errorf("http2: %d is not a status", head.Status)
	case head.Status == 101:
		err = errUpgrade
	case len(r.Header) > 0:
		given, err = httpmsg.Inspect(r.Header)
	}
	if err != nil {
		return nil, err
	}
	if head.Status < 200 {
		s.uninvited = s.uninvited && head.Status != 100
		s.sendHead(&head, false)
		return dst, nil
	}
	framing, err := s.plan(&head, r, given)
	if err != nil {
		return nil, err
	}
	if framing != bodiless && !s.affords(len(r.Body)) {
		return nil, loop.ErrOverBudget
	}
	s.state.Answered(head.Status)
	s.framing, s.remaining, s.uninvited = framing, head.Length, false
	if framing == bodiless {
		s.remaining = httpwire.MaxOmitted
	}
	whole := r.Part == httpmsg.Whole
	s.sendHead(&head, framing == bodiless || whole && len(r.Body) == 0)
	if framing == bodiless && !whole {
		s.noteSatisfied()
	}
	if given.Close {
		s.session.leave(nil)
	}
	return s.encodeBody(dst, r.Body, whole, nil), nil
}

// noteSatisfied follows a head that is all of a response whose handler goes on writing. The client has
// no stream left to reset, so an endless one would keep its place for good. The end of a
// HEAD's context is as in net/http.
func (s *Stream) noteSatisfied() {
	s.since = s.session.now()
	if s.state.Head().Method == "HEAD" {
		s.NoteDeparture()
	}
}

// plan completes the head of a final response.
func (s *Stream) plan(head *h2wire.ResponseHead, r *httpmsg.Response, given httpmsg.Given) (framing, error) {
	if !given.ContentType {
		head.ContentType = r.ContentType
	}
	if !given.Date && !s.isCall() {
		head.Date = httpwire.Date(s.Loop.Wall())
	}
	size, whole, method := int64(len(r.Body)), r.Part == httpmsg.Whole, s.state.Head().Method
	head.Length = given.Length
	// A HEAD that is answered with nothing does not show that a GET would be.
	if head.Length < 0 && whole && (size > 0 || method != "HEAD") {
		head.Length = size
	}
	switch {
	case s.isCall(), method == "CONNECT" && head.Status/100 == 2:
		head.Length = -1
	case head.Status == 204 || head.Status == 304:
		head.Length = -1
		return bodiless, nil
	case method == "HEAD":
		return bodiless, nil
	case head.Length < 0:
	case size > head.Length || size < head.Length && whole:
		return notBegun, httpwire.ErrMismatch
	default:
		return byLength, nil
	}
	return unsized, nil
}

func (s *Stream) sendHead(head *h2wire.ResponseHead, end bool) {
	if c := s.session; s.writes() {
		c.commit(c.wire.AppendHead(c.scope.Buffer(), &s.wire, head, end))
	}
}

func (s *Stream) encodePart(dst []byte, r *httpmsg.Response) ([]byte, error) {
	last, size := r.Part != httpmsg.More, int64(len(r.Body))
	switch {
	case s.framing == notBegun:
		return nil, httpwire.ErrNotBegun
	case s.framing == byLength && (size > s.remaining || last && size < s.remaining):
		return nil, httpwire.ErrMismatch
	case s.framing != bodiless && !s.affords(len(r.Body)): // it is too late for a 503
		s.Scope().Report("aborting a response that has no room", loop.ErrOverBudget)
		s.Abort(loop.ErrOverBudget)
		return nil, loop.ErrOverBudget
	}
	if !last {
		return s.encodeBody(dst, r.Body, false, nil), nil
	}
	if _, err := httpmsg.Inspect(r.Header); err != nil {
		return nil, err
	}
	return s.encodeBody(dst, r.Body, true, r.Header), nil
}

func (s *Stream) encodeBody(dst, body []byte, last bool, trailers []httpmsg.Field) []byte {
	s.remaining -= int64(len(body))
	switch {
	case s.framing != bodiless:
		s.state.Sent(len(body))
		dst = s.send(dst, body, last, trailers)
	case last:
		s.sendEnd(nil)
	case s.remaining < 0: // what is left out never fills the output, so nothing else would stop the handler
		s.Scope().Close(nil)
	}
	if last {
		s.framing = complete
	}
	return dst
}

// affords reports whether the budget would take a body of that size. Once it is
// encoded, the only refusal left is a reset.
func (s *Stream) affords(body int) bool { return body <= exchange.MaxEager || s.Scope().Affords(body) }

// finishIfComplete follows each write. After the last, the handlers close once their work is done.
func (s *Stream) finishIfComplete() {
	if s.framing != complete || s.phase != answering {
		return
	}
	s.phase, s.wanted = answered, false
	s.state.Finished()
	s.state.End(nil)
	s.Wake()
}
