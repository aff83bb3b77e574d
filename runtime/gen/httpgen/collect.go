package httpgen

import (
	"errors"
	"math"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

var (
	errLargeBody  = &http1.Error{Status: 413}
	errNotPending = errors.New("http1: a stage returned NeedBody for a body that is not pending")
)

// A Stream follows one request until its response ends, and takes its pending body.
type Stream = exchange.Stream

// Attach makes s follow r, unless r has had its response.
func Attach(r http1.Request, s Stream) error { return exchange.Request(r).Attach(s) }

// Pull asks for more of a pending body, for the Stream that is attached.
func Pull(r http1.Request) { exchange.Request(r).Pull() }

// NeedsBody reports whether err is or wraps [http1.NeedBody].
func NeedsBody(err error) bool {
	return err != loop.Drop && errors.Is(exchange.WithoutNil(err), http1.NeedBody) //nolint:errorlint // the common one, without allocating
}

// Collect reads the pending body of r, and then calls next with msg, which holds r.
func Collect[M, Out any](c loop.Conn[Out], r http1.Request, next func(M) error, msg M) error {
	x := exchange.Request(r).Exchange()
	if x == nil {
		return exchange.ErrStale
	}
	body, limit := x.Driver.Pending(), exchange.Request(r).MaxBody()
	switch {
	case body == nil:
		return errNotPending
	case r.ContentLength() > int64(limit):
		return errLargeBody
	}
	// The body ends inside Decode, which is no place to run handlers from.
	done := gen.ScopeOf(c).After(math.MaxInt64, conn.Handle[Out](c).Tag(), func() error { return next(msg) })
	x.Keep(exchange.Request(r).Size()) // a request with a pending body is a clone
	err := Attach(r, &collector{exchange: x, body: body, sized: r.ContentLength() >= 0, limit: limit, done: done})
	Pull(r)
	return err
}

// A collector is the Stream that keeps a whole body. It grows with what arrives,
// not with what was announced.
type collector struct {
	exchange *exchange.Exchange
	body     *exchange.Body
	sized    bool // what is announced is all that is to come
	data     []byte
	limit    int
	done     *conn.Timer
}

func (k *collector) Body(data []byte, last bool) (more bool, err error) {
	if k.body.Announced > int64(k.limit-len(k.data)-len(data)) {
		return false, errLargeBody
	}
	most, before := int64(k.limit), cap(k.data)
	if k.sized {
		most = int64(len(k.data)+len(data)) + k.body.Announced
	}
	k.data = kept.Append(k.exchange.Scope(), k.data, data, most)
	k.exchange.Keep(cap(k.data) - before)
	if last {
		k.exchange.Keep(len(k.body.Trailers))
		k.body.Complete(k.data)
		k.done.Reset(0)
	}
	return true, nil
}

func (*collector) Writable()   {}
func (k *collector) End(error) { k.done.Stop() }
