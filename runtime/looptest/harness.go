package looptest

import (
	"context"
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/gen/await"
	"github.com/loopgen/loopgen/runtime/gen/reply"
	"github.com/loopgen/loopgen/runtime/loop"
)

// An inside is the view of a single handler's connection from the server.
type inside[Out any] struct {
	network  *Network[*gen.Server]
	pipeline pipeline[Out]
}

// Do runs f on the connection's loop, as a task would.
func (in *inside[Out]) Do(f func(loop.Conn[Out])) {
	in.network.t.Helper()
	var err error
	if step(func() { err = in.pipeline.conn().Ref().Do(f) }); err != nil {
		in.network.t.Fatalf("looptest: Do: %v", err)
	}
}

// Advance is [Network.Advance].
func (in *inside[Out]) Advance(d time.Duration) { in.network.Advance(d) }

// Shutdown begins a graceful stop of the server.
func (in *inside[Out]) Shutdown() { in.network.Shutdown() }

// Cause returns what OnClose was given. It fails the test if the connection has
// not got that far.
func (in *inside[Out]) Cause() error {
	in.network.t.Helper()
	if synctest.Wait(); !in.pipeline.closed {
		in.network.t.Fatal("looptest: there is no cause yet: the connection is open, or still sending or awaiting")
	}
	return in.pipeline.cause
}

// A Harness is one handler on a connection of its own, with the test in the
// place of the handlers before it. It takes In and writes Out.
//
// For the watermarks, a message's size is the length of its byte slices plus one.
type Harness[In, Out any] struct {
	link
	inside[Out]
	sent    []parcel[In]
	written map[uint32][]parcel[Out] // by the request that they answer, if requests overlap
	arrived []byte                   // the start of a message that is written
}

// Handler opens a connection whose last handler is h. Its event methods are
// called as in a generated server.
func Handler[In, Out any](t testing.TB, h interface {
	OnMessage(loop.Conn[Out], In) error
}, options ...Option) *Harness[In, Out] {
	t.Helper()
	return new(Harness[In, Out]).open(t, h, h.OnMessage, options)
}

// Reply is [Handler] for a last handler whose OnMessage takes a [loop.Reply].
func Reply[In, Out any](t testing.TB, h interface {
	OnMessage(loop.Reply[Out], In) error
}, options ...Option) *Harness[In, Out] {
	t.Helper()
	harness := new(Harness[In, Out])
	return harness.open(t, h, func(c loop.Conn[Out], msg In) error {
		return reply.Call(&harness.pipeline.requests, c, h.OnMessage, msg)
	}, options)
}

// Serve is [Handler] for a last handler with Serve.
func Serve[In, Out any](t testing.TB, h interface {
	Serve(context.Context, In) (Out, error)
}, options ...Option) *Harness[In, Out] {
	t.Helper()
	harness := new(Harness[In, Out])
	return harness.open(t, h, func(c loop.Conn[Out], msg In) error {
		if harness.pipeline.settings.replies.InFlight > 1 { // so the next message does not wait for this call
			msg = clone(msg)
		}
		return reply.Serve(&harness.pipeline.requests, c, h.Serve, msg)
	}, options)
}

func (h *Harness[In, Out]) open(t testing.TB, handler any, deliver func(loop.Conn[Out], In) error, options []Option) *Harness[In, Out] {
	t.Helper()
	p := &h.pipeline
	p.read = func(in []byte) (int, error) {
		next := h.sent[0]
		if len(in) < next.size {
			return 0, nil
		}
		h.sent = h.sent[1:]
		return next.size, deliver(p.conn(), borrow(next.msg, in))
	}
	h.written = map[uint32][]parcel[Out]{}
	p.write = func(msg Out) error {
		// Answers may leave in another order than they were written, so each begins with its request.
		request := p.scope.Answering()
		data := binary.AppendUvarint(nil, uint64(request))
		data = append(data, make([]byte, max(len(wire(msg))-len(data), 0))...)
		err := p.commit(data)
		h.written[request] = append(h.written[request], parcel[Out]{clone(msg), len(data)})
		return err
	}
	network, peer := p.start(t, handler, options)
	h.network, h.link = network, peer.link
	return h
}

// Send gives the handler messages that arrived together. It gets copies, whose
// byte slices are borrowed: they are overwritten when its method returns, or
// its Await ends.
func (h *Harness[In, Out]) Send(messages ...In) {
	h.t.Helper()
	var all []byte
	synctest.Wait()
	for _, msg := range messages {
		data := wire(msg)
		h.sent, all = append(h.sent, parcel[In]{clone(msg), len(data)}), append(all, data...)
	}
	h.send(string(all))
}

// Output takes the messages that have been written and sent since the last look.
func (h *Harness[In, Out]) Output() (messages []Out) {
	h.arrived = append(h.arrived, strings.Join(h.take(), "")...)
	for {
		request, n := binary.Uvarint(h.arrived)
		waiting := h.written[uint32(request)]
		if n == 0 || waiting[0].size > len(h.arrived) {
			break
		}
		messages = append(messages, waiting[0].msg)
		h.arrived, h.written[uint32(request)] = h.arrived[waiting[0].size:], waiting[1:]
	}
	h.status() // orders this before the next write, even if only a time.Sleep comes between
	return messages
}

// Expect fails the test unless Output is deeply equal to want. Expect() checks
// for silence.
func (h *Harness[In, Out]) Expect(want ...Out) {
	h.t.Helper()
	expect(h.link, h.Output(), want)
}

func expect[T any](l link, got, want []T) {
	l.t.Helper()
	if len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		l.mismatch(show(got), show(want), morePoison(string(wires(got)), string(wires(want))))
	}
}

// wires includes strings, which may have been made from poisoned bytes.
func wires[T any](messages []T) (all []byte) {
	for _, msg := range messages {
		all = fmt.Append(append(all, wire(msg)...), msg)
	}
	return all
}

func show[T any](messages []T) string {
	format := "%+v"
	if t := reflect.TypeFor[T](); t.Kind() == reflect.String || t.ConvertibleTo(reflect.TypeFor[[]byte]()) {
		format = "%q"
	}
	shown := make([]string, len(messages))
	for i, msg := range messages {
		shown[i] = fmt.Sprintf(format, msg)
	}
	return fmt.Sprintf("[%.2000s]", strings.Join(shown, ", "))
}

// A sink is the test in the place of the handlers after a stage or a codec.
type sink[T any] struct {
	far      *link
	messages []T
}

func (s *sink[T]) put(msg T) { s.messages = append(s.messages, clone(msg)) }

// Passed takes the messages that have been passed on since the last look.
func (s *sink[T]) Passed() (messages []T) {
	synctest.Wait()
	messages, s.messages = s.messages, nil
	s.far.status() // as in Harness.Output
	return messages
}

// ExpectPassed fails the test unless Passed is deeply equal to want.
func (s *sink[T]) ExpectPassed(want ...T) {
	s.far.t.Helper()
	expect(*s.far, s.Passed(), want)
}

// A StageHarness is a [Harness] whose handler passes messages of type Next on.
type StageHarness[In, Next, Out any] struct {
	Harness[In, Out]
	sink[Next]
}

// Stage is [Handler] for a stage. Its OnWrite needs no connection, so call that
// directly.
func Stage[In, Next, Out any](t testing.TB, stage interface {
	OnMessage(loop.Conn[Out], In) (Next, error)
}, options ...Option) *StageHarness[In, Next, Out] {
	t.Helper()
	h := new(StageHarness[In, Next, Out])
	h.far = &h.link
	var deliver func(In) error
	deliver = func(msg In) error {
		next, err := stage.OnMessage(h.pipeline.conn(), msg)
		if scope := &h.pipeline.scope; scope.Interrupted() {
			return await.Replay(scope, deliver, msg, err)
		}
		if err == nil {
			h.put(next)
		}
		return err
	}
	h.open(t, stage, func(_ loop.Conn[Out], msg In) error { return deliver(msg) }, options)
	return h
}

// A CodecHarness is a codec on a connection of its own. The test sends bytes,
// and takes the messages of type Msg that it passes on.
type CodecHarness[Msg any] struct {
	*Peer
	inside[[]byte]
	sink[Msg]
}

// Codec is [Handler] for a codec. Its Encode needs no connection, so call that
// directly. Noise is skipped, and a bad message closes the connection unless the
// codec's own OnError handles it.
func Codec[Msg any](t testing.TB, codec interface {
	Decode(in []byte, atEOF bool) (Msg, int, error)
}, options ...Option) *CodecHarness[Msg] {
	t.Helper()
	h := new(CodecHarness[Msg])
	p := &h.pipeline
	p.write = p.commit
	p.read = func(in []byte) (int, error) {
		msg, n, err := codec.Decode(in, p.scope.AtEOF())
		if err != nil {
			return n, p.scope.DecodeFailed(n, err)
		}
		if n > 0 {
			h.put(msg)
		}
		return n, nil
	}
	h.network, h.Peer = p.start(t, codec, options)
	h.far = &h.link
	return h
}
