package grpcgen

import (
	"context"
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

// This file is the loop's side of a call.

type responder = loop.Conn[http1.Response]

// Serve begins a call, or answers a request that is not one. Call it on the loop, where it
// calls withContext, unless that is nil, to add to the call's context.
func (m *Method) Serve(to responder, r http1.Request, withContext func(context.Context) context.Context) error {
	request := exchange.Request(r)
	x := request.Exchange()
	if x == nil {
		return exchange.ErrStale
	}
	f := &m.server.plain
	switch x.Call() {
	case exchange.NoCall:
		return refuseOther(to, request)
	case exchange.OtherCall:
		var err error
		if f, err = formatOf(request); err != nil {
			return refuse(to, http.StatusBadRequest, status.Convert(err))
		}
	case exchange.PlainCall:
	}

	var c *call
	var s runner
	if m.unary != nil {
		u := new(unary)
		c, s, u.request = &u.call, u, &u.job
	} else {
		t := new(stream)
		c, s, t.request, t.stream, t.changed.L = &t.call, t, &t.task.Request, t, &t.mu
	}
	c.method, c.format, c.conn, c.exchange, c.ctx = m, f, to, x, c
	c.link = m.server.linkOf(x, to)
	c.head = c.link.headOf(request)
	x.Scope().Inherit(c.request, c.tag())
	if c.request.Deadline != 0 && c.request.Deadline <= x.Scope().Transport().Loop.Now {
		return refuse(to, http.StatusOK, status.Convert(errDeadline))
	}
	if err := request.Attach(s); err != nil {
		return err
	}
	if withContext != nil {
		c.ctx = withContext(c)
	}
	c.watchDeadline()
	if err := s.start(request); err != nil {
		x.EndStream(err)
		return err
	}
	return nil
}

// A runner is what differs between the kinds of call.
type runner interface {
	exchange.Stream
	start(exchange.Request) error
}

func refuse(to responder, httpStatus int, s *status.Status) error {
	r := trailersOnly(s)
	r.Status = httpStatus
	return to.Write(*httpmsg.CastResponse[http1.Response](&r))
}

func (c *call) tag() conn.Tag { return conn.Handle[http1.Response](c.conn).Tag() }

var statusOK = []httpmsg.Field{{Name: "grpc-status", Value: "0"}}

// flush writes what the service has left. Messages wait until the client is keeping up.
func (c *call) flush() error {
	if c.over || c.scope().Closing() {
		return nil
	}
	c.mu.Lock()
	out, sealed, ends, s, md := c.out, c.sealed, c.phase == finished, c.status, c.md
	if out != nil && c.begun && c.stream != nil && !c.conn.Writable() {
		c.mu.Unlock()
		return nil
	}
	withheld := c.withheld
	c.out, c.withheld = nil, nil
	if c.stream != nil {
		c.stream.recount()
	}
	c.mu.Unlock()
	defer out.free()
	if withheld != nil {
		c.scope().ReportFor(c.request.Tag, "request failed", withheld)
	}
	if out != nil {
		c.signal()
	}

	if out.size() > uncounted && !c.scope().Affords(out.size()+out.size()/8) {
		return c.abort(errNoMemory)
	}
	var err error
	switch {
	case sealed && !c.begun:
		c.begun = true
		err = c.write(httpmsg.Response{Part: httpmsg.First, ContentType: c.format.contentType, Header: c.header(md), Body: out.bytes()})
	case out != nil:
		err = c.write(httpmsg.Response{Part: httpmsg.More, Body: out.data})
	}
	switch {
	case err != nil || !ends || c.over:
		return err
	case c.begun:
		return c.write(httpmsg.Response{Part: httpmsg.Last, Header: c.trailer(s, md)})
	}
	return c.write(httpmsg.Response{ContentType: c.format.contentType, Header: c.trailer(s, md)})
}

func (c *call) header(md *metadataSet) (fields []httpmsg.Field) {
	if c.format.compressor != nil {
		fields = append(fields, httpmsg.Field{Name: "grpc-encoding", Value: c.format.encoding})
	}
	if md != nil {
		fields = appendMetadata(fields, md.header, "")
	}
	return fields
}

func (c *call) trailer(s *status.Status, md *metadataSet) []httpmsg.Field {
	fields, detailed := statusOK[:1:1], false
	if s != nil {
		fields, detailed = appendStatus(nil, s)
	}
	if s.Code() == codes.Unimplemented && c.format.check() != nil {
		fields = append(fields, httpmsg.Field{Name: "grpc-accept-encoding", Value: "gzip"})
	}
	switch {
	case md == nil:
		return fields
	case detailed:
		return appendMetadata(fields, md.trailer, detailsField)
	}
	return appendMetadata(fields, md.trailer, "")
}

func (c *call) write(r httpmsg.Response) error {
	if err := c.conn.Write(*httpmsg.CastResponse[http1.Response](&r)); err != nil {
		return c.fail(err)
	}
	return nil
}

// abort ends the response with a status of the server's, whatever the service is doing.
func (c *call) abort(err error) error {
	c.mu.Lock()
	c.out.free()
	c.out, c.phase, c.status = nil, finished, status.Convert(err)
	c.mu.Unlock()
	c.request.CancelContext()
	c.signal()
	return c.flush()
}

// fail leaves the response to the OnErrors and the codec, and returns err for them. If one of
// those swallows it, the client still must not be left waiting.
func (c *call) fail(err error) error {
	if c.over {
		return err
	}
	c.end()
	c.request.End()
	x := c.exchange
	x.Scope().After(0, c.request.Tag, func() error {
		if x.Driver.Progress() != exchange.Responding {
			return nil
		}
		return x.Driver.AnswerDirectly(Translator{}.Refuse(httpmsg.Error{Status: http.StatusInternalServerError}, nil))
	})
	return err
}

// end follows the response, or whatever has made one impossible.
func (c *call) end() {
	c.over = true
	c.forgetDeadline()
	c.mu.Lock()
	c.out.free()
	c.out, c.phase = nil, abandoned
	if c.stream != nil {
		c.stream.in.discard()
		c.stream.recount()
	}
	c.mu.Unlock()
	c.signal()
}

// crashed deals with the panic of a service.
func (c *call) crashed(err error) error {
	if c.over || c.scope().Closing() {
		c.scope().ReportFor(c.request.Tag, "handler panicked", err)
		return nil
	}
	return c.fail(err)
}

// count tells the budget what the call holds.
func (c *call) count(size int) {
	kept.Resize(c.scope(), c.counted, size)
	c.counted = size
}

func (c *call) spare() int64 { return c.scope().Transport().Site.Budget.Spare() }
