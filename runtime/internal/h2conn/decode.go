package h2conn

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/buffer"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A phase is how far the request of a stream has got.
type phase uint8

const (
	arriving phase = iota
	answering
	answered
)

// OnOpen ties the stream to the state of its codec, which calls it and the methods that follow.
func (s *Stream) OnOpen(state *exchange.State[http1.Response], c loop.Conn[[]byte], accessLog bool) {
	s.state = state
	state.Driver = (*driver)(s)
	state.Open(c, accessLog)
	*state.Head() = s.head
}

// Decode returns the request, or else takes a part of its body.
func (s *Stream) Decode(in []byte) (r http1.Request, n int, err error) {
	if s.phase != arriving {
		n, err = s.decodeBody(in)
		return r, n, err
	}
	if s.refusal != nil {
		s.reject()
		return r, 0, httpmsg.CastError[http1.Error](s.refusal)
	}
	h, limit := s.state.Head(), s.session.config.MaxBody
	if !s.wire.InputEnded() && h.Length >= 0 && h.Length <= int64(min(exchange.MaxEager, limit)) && !h.Continue {
		return r, 0, nil
	}
	s.phase, s.wanted = answering, false
	request, n := s.state.Begin(in[:len(in):len(in)]), int(h.Fields.End)
	if s.wire.InputEnded() && s.trailers == 0 && (len(in) == n || len(in)-n <= request.MaxBody()) {
		return http1.Request(request), len(in), nil
	}
	s.body, s.uninvited = new(exchange.Body), h.Continue
	return http1.Request(request.WithoutBody().WithPending(s.body)), n, nil
}

// reject gives up on the input. A response is then due, which any handler's OnError can write.
func (s *Stream) reject() { s.phase, s.wanted = max(s.phase, answering), false }

func (s *Stream) decodeBody(in []byte) (int, error) {
	size := len(in) - int(s.trailers)
	n := min(size, buffer.ReadSize)
	data, last := in[:n:n], n == size && s.wire.InputEnded()
	if !s.wanted || n == 0 && !last {
		return 0, nil
	}
	b := s.body
	b.Announced = int64(size-n) + s.wire.Expected()
	if last {
		b.Trailers, n, s.body = bytes.Clone(in[n:]), len(in), nil
	}
	more, err := s.state.Stream().Body(data, last)
	s.wanted = more && !last && err == nil && s.state.Stream() != nil
	if err != nil {
		return 0, err
	}
	return n, loop.Drop
}

// OnWritable lets a streamed response go on.
func (s *Stream) OnWritable() {
	if follower := s.state.Stream(); follower != nil {
		follower.Writable()
	}
}

// OnError answers an error that no later handler has handled. If the response has begun,
// the error is left to reset the stream, unless gRPC's trailers can tell of it.
func (s *Stream) OnError(err error) error {
	x, undecodable := &s.state.Exchange, exchange.IsUndecodable(err)
	if s.phase != answering {
		if undecodable && errors.Is(exchange.WithoutNil(err), loop.ErrOverBudget) { // which the runtime has logged
			return nil
		}
		return err
	}
	err = exchange.WithoutNil(err)
	if x.Late() {
		x.Conn.Report("error after the answer", err)
		return nil
	}
	if x.Diverting() && !undecodable && !exchange.IsPanic(err) {
		return exchange.Fail[http1.Error](x, err)
	}
	s.wanted = false
	x.EndStream(err)
	switch {
	case s.framing == notBegun || s.isCall():
		return exchange.Fail[http1.Error](x, err)
	case undecodable: // the client's doing, which is not for the log
		return nil
	}
	return err
}

// OnClose ends a request that is under way.
func (s *Stream) OnClose(cause error) {
	s.wanted = false
	s.state.End(cmp.Or(cause, loop.ErrClosed))
}
