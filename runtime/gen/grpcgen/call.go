package grpcgen

import (
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	// uncounted is the size up to which a buffer is not worth asking the budget for.
	uncounted = 64 << 10
	// maxSend is grpc-go's limit. The budget's is likely to come first.
	maxSend = math.MaxInt32
)

// ErrStopping ends a stream of a built-in service that would hold up a shutdown.
var ErrStopping = status.Error(codes.Unavailable, "the server is stopping")

var (
	errHeaderSent = status.Error(codes.Internal, "transport: SendHeader called multiple times")
	errNoMemory   = status.Error(codes.ResourceExhausted, noMemory)
)

// A call is where a service meets the loop. The service leaves its response under the lock, with the
// methods of this file, and the loop writes it with those of respond.go. A call is also the
// service's context, which may be kept for ever, so it is never used again.
type call struct {
	request *conn.Request
	method  *Method
	format  *format
	link    *link
	stream  *stream         // nil for a unary call
	ctx     context.Context // what the service is given: the call, or something made of it
	head    *head

	// The loop's own.
	conn       responder
	exchange   *exchange.Exchange
	timer      *conn.Timer
	prev, next *call // among the deadlines
	counted    int   // against the budget
	listed     bool
	begun      bool // the head of the response is written
	over       bool // nothing more is to be written

	received bool // a message; the receiver's own

	mu     sync.Mutex
	sealed bool // the header is final, and due
	phase  phase
	out    *buffer        // whole messages
	status *status.Status // nil for OK
	md     *metadataSet   // nil until there is any

	withheld error // what status stands in for, until the loop has logged it; also under mu
}

// A phase is how far a service has got.
type phase uint8

const (
	running   phase = iota
	finished        // its status is due
	abandoned       // something else ends the response, or nothing can
)

type metadataSet struct{ incoming, header, trailer metadata.MD }

// metadata is for one who has the lock.
func (c *call) metadata() *metadataSet {
	if c.md == nil {
		c.md = new(metadataSet)
	}
	return c.md
}

func (c *call) scope() *conn.Scope { return c.exchange.Scope() }

// serve runs the service, between the events of the stats handlers.
func (c *call) serve(invoke func() error) {
	if c.observed() {
		c.observe(invoke)
	} else {
		_ = c.conclude(invoke) // the client has it
	}
}

func (c *call) conclude(invoke func() error) error {
	err := c.format.check()
	if err == nil {
		err = invoke()
	}
	return c.finish(err)
}

// Method implements grpc.ServerTransportStream, as do SetHeader, SendHeader and SetTrailer.
func (c *call) Method() string { return c.method.name }

func (c *call) SetHeader(md metadata.MD) error {
	if md.Len() == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sealed || c.phase != running {
		return errHeaderSent
	}
	c.metadata().header = metadata.Join(c.metadata().header, md)
	return nil
}

func (c *call) SendHeader(md metadata.MD) error {
	c.mu.Lock()
	open, sealed := c.phase == running, c.sealed
	if open && !sealed {
		c.metadata().header, c.sealed = metadata.Join(c.metadata().header, md), true
	}
	c.mu.Unlock()
	switch {
	case !open:
		return c.gone()
	case sealed:
		return errHeaderSent
	}
	c.wake()
	c.noteHeader()
	return nil
}

func (c *call) SetTrailer(md metadata.MD) error {
	if md.Len() == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.phase != running {
		return errHeaderSent
	}
	c.metadata().trailer = metadata.Join(c.metadata().trailer, md)
	return nil
}

// wake has the loop write what is due. A unary call needs that only for an early header.
func (c *call) wake() {
	if c.stream != nil {
		c.stream.task.Wake()
		return
	}
	s := c.scope()
	s.Transport().Worker.Tell(func() { s.Call(c.request.Caller, c.flush) })
}

// signal wakes a service that waits to send or receive.
func (c *call) signal() {
	if c.stream != nil {
		c.stream.changed.Broadcast()
	}
}

// gone returns the error of a call that has ended. It waits for the context to agree, since
// that has a timer of its own, which may be a moment behind the loop's.
func (c *call) gone() error {
	c.request.CancelContext()
	<-c.Done()
	return status.FromContextError(c.Err()).Err()
}

// send queues a message.
func (c *call) send(v any) error {
	b, size, err := c.format.encode(v)
	if err != nil {
		return err
	}
	sent := b.size() - prefixSize
	if sent > maxSend {
		return status.Errorf(codes.ResourceExhausted, "trying to send message larger than max (%d vs. %d)", sent, maxSend)
	}

	c.mu.Lock()
	if c.stream != nil {
		c.stream.awaitRoom(b)
	}
	open, sealed, alone := c.phase == running, c.sealed, c.out == nil
	if open && alone {
		c.out, b = b, nil
	} else if open {
		c.out = c.out.with(b.data)
	}
	c.sealed = sealed || open
	c.mu.Unlock()

	b.free()
	if !open {
		return c.gone()
	}
	if alone && c.stream != nil { // or else the loop is coming already
		c.wake()
	}
	if !sealed {
		c.noteHeader()
	}
	c.noteSent(v, size, sent)
	return nil
}

// receive reads into v the message that next returns. An error other than io.EOF ends the call.
func (c *call) receive(v any, next func() (message, error)) error {
	m, err := next()
	if err == nil {
		err = c.unpack(m, v)
	}
	single := !c.method.info.IsClientStream
	switch {
	case err == nil && single:
		if _, err = next(); err == io.EOF { //nolint:errorlint // next does not wrap it
			return nil
		} else if err == nil {
			err = errRequests
		}
	case err == io.EOF && single && !c.received: //nolint:errorlint // as above
		err = errNoRequest
	case err == nil || err == io.EOF: //nolint:errorlint // as above
		return err
	}
	return c.finish(err)
}

func (c *call) unpack(m message, v any) error {
	data := m.payload
	if m.flag != 0 {
		room := reservation{scope: c.scope()}
		defer room.release()
		b, err := c.format.inflate(m, c.method.maxMessage, room.grow)
		if errors.Is(err, errNoMemory) && c.Err() != nil {
			return c.gone()
		} else if err != nil {
			return err
		}
		defer b.free()
		data = b.data
	}
	if err := c.format.codec.unmarshal(data, v); err != nil {
		return status.Errorf(codes.Internal, "grpc: failed to unmarshal the received message: %v", err)
	}
	c.received = true
	c.noteReceived(v, len(data), len(m.payload))
	return nil
}

// finish gives the call its status, unless it has ended. It returns err as a status.
func (c *call) finish(err error) error {
	var s *status.Status
	var withheld error
	if err != nil {
		if public := poolStatus(err); public != nil {
			withheld, err = err, public
		}
		err = asStatus(err)
		s = status.Convert(err)
	}
	if c.request.TimedOut() { // work that was cut short must not pass for done
		s = status.Convert(errDeadline)
	}

	c.mu.Lock()
	open := c.phase == running
	seals := open && !c.sealed && c.md != nil && len(c.md.header) > 0
	if open {
		c.phase, c.status, c.sealed = finished, s, c.sealed || seals
		c.withheld = withheld
	}
	c.mu.Unlock()
	if !open {
		return err
	}

	if c.stream != nil {
		c.request.CancelContext()
		c.signal()
		c.wake()
	}
	if seals {
		c.noteHeader()
	}
	c.noteTrailer()
	return err
}

// A reservation is memory that work off the loop has from the budget.
type reservation struct {
	scope *conn.Scope
	size  int
}

func (r *reservation) grow(to int) error {
	if to <= max(r.size, uncounted) {
		return nil
	}
	s, more := r.scope, to-r.size
	err := <-s.Transport().Loop.Ask(func() error {
		if s.Closing() || !s.Affords(more) { // the budget no longer counts for one that has closed
			return loop.ErrOverBudget
		}
		s.Keep(more)
		return nil
	})
	if err != nil {
		return errNoMemory
	}
	r.size = to
	return nil
}

func (r *reservation) release() {
	if s, size := r.scope, r.size; size > 0 {
		s.Transport().Worker.Tell(func() {
			if !s.Closing() {
				s.Keep(-size)
			}
		})
	}
}
