package nethttp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen/httpgen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	// maxWhole is the longest result that is given a Content-Length behind middleware. The route
	// cannot set one, since middleware may change the body, so the writer has to keep all of it.
	maxWhole = 1 << 20
	// uncountedBody is the size up to which a body is not worth asking the loop for room.
	uncountedBody = 64 << 10
)

var (
	errLargeBody  = &http1.Error{Status: http.StatusRequestEntityTooLarge}
	errSlowBody   = &http1.Error{Status: http.StatusRequestTimeout}
	errUnreadable = &http1.Error{Status: http.StatusBadRequest, Message: "the body cannot be read"}
)

// call runs a route that returns its response, and has the loop answer its error.
func (p *passage) call(r *http.Request) http1.Response {
	body, err := p.collect(r)
	if err = cmp.Or(err, checkCounts(r)); err != nil {
		return p.divert(failing(err))
	}
	response, err := p.route(r.Context(), p.rewritten(r, body))
	if err == nil && p.x.timed != nil && p.x.timed.expired() {
		err = context.DeadlineExceeded
	}
	if err == nil {
		if p.x.cause() != nil {
			return p.missed()
		}
		return response
	}
	if response, diverted := p.x.divert(failing(httpgen.Failure(err))); diverted {
		return response
	}
	if conn.IsFailure(err) && !conn.Wraps(err, context.Canceled) && !conn.Wraps(err, context.DeadlineExceeded) {
		p.x.report("error after the answer", err)
	}
	return p.missed()
}

func failing(err error) func() error { return func() error { return err } }

// divert returns the answer to step, which runs on the loop.
func (p *passage) divert(step func() error) http1.Response {
	if response, diverted := p.x.divert(step); diverted {
		return response
	}
	return p.missed()
}

// missed is for middleware whose request is over. Where the server has answered that, it is the same answer.
func (p *passage) missed() http1.Response {
	cause := exchange.WithoutNil(p.x.cause())
	answer := httpmsg.Error{Status: http.StatusServiceUnavailable}
	if e, ok := errors.AsType[*http1.Error](cause); ok {
		answer = *httpmsg.CastError[httpmsg.Error](e)
	} else if conn.Wraps(cause, context.DeadlineExceeded) {
		answer.Status = http.StatusGatewayTimeout
	}
	return *httpmsg.CastResponse[http1.Response](new(exchange.Request(p.request).Refusal(answer)))
}

// cause returns why the response can no longer be written, or nil.
func (x *call) cause() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.ended
}

// respond lets the route's fields replace the middleware's, as Header.Set would, except those that add up.
func (p *passage) respond(w http.ResponseWriter, r http1.Response) {
	header := w.Header()
	for _, f := range r.Header {
		if name := http.CanonicalHeaderKey(f.Name); name != "Set-Cookie" && name != "Vary" {
			delete(header, name)
		}
	}
	if r.ContentType != "" {
		header.Set("Content-Type", r.ContentType)
	}
	for _, f := range r.Header {
		if httpmsg.EqualFold(f.Name, "Content-Type") {
			header.Del(f.Name)
		}
		header.Add(f.Name, f.Value)
	}
	if _, typed := header["Content-Type"]; !typed {
		header["Content-Type"] = nil // or it would be sniffed
	}
	if len(r.Body) <= maxWhole {
		p.x.resultSize.Store(int32(len(r.Body)))
	}
	w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
	if len(r.Body) > 0 {
		_, _ = w.Write(r.Body) // which fails only if the request is over
	}
}

func (p *passage) rewritten(r *http.Request, body []byte) http1.Request {
	request, values := exchange.Request(p.request), make([]httpmsg.Field, 0, 8)
	for name := range wildcards(request.Wildcards()) {
		values = append(values, httpmsg.Field{Name: name, Value: r.PathValue(name)})
	}
	return http1.Request(request.Rewritten(r.Context(), &exchange.Rewrite{
		Method: r.Method, Host: r.Host, Target: r.URL.RequestURI(),
		Header: r.Header, Trailers: r.Trailer, PathValues: values, Body: body,
	}))
}

// collect reads the whole body, within max_body and the server's budget.
func (p *passage) collect(r *http.Request) ([]byte, error) {
	if r.Body == http.NoBody && r.PostForm == nil && r.MultipartForm == nil {
		return nil, nil
	}
	request := exchange.Request(p.request)
	k := &collector{request: request, limit: request.MaxBody()}
	if r.ContentLength > int64(k.limit) {
		return nil, errLargeBody
	}
	var err error
	if r.Body != nil && r.Body != http.NoBody {
		size := int64(readAhead)
		if r.ContentLength > 0 {
			size = min(size, max(r.ContentLength, sniffSize))
		}
		_, err = io.CopyBuffer(k, r.Body, make([]byte, size))
	}
	// Unless middleware has put the body back, this is only what its parser has left.
	if restore := parsedForm(r); restore != nil && (errors.Is(err, http.ErrBodyReadAfterClose) || err == nil && !p.x.isWhole(len(k.data))) {
		k.data = k.data[:0]
		err = restore(k)
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil || errors.Is(err, errLargeBody) || errors.Is(err, loop.ErrOverBudget):
		return k.data, err
	case tooLarge:
		return nil, errLargeBody
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, errSlowBody
	}
	return nil, errUnreadable
}

// A collector grows with what arrives, not with what was announced.
type collector struct {
	request         exchange.Request
	data            []byte
	limit, reserved int
}

func (k *collector) Write(p []byte) (int, error) {
	if len(p) > k.limit-len(k.data) {
		return 0, errLargeBody
	}
	if need := len(k.data) + len(p); need > cap(k.data) {
		size := need + min(len(k.data), k.limit-need)
		if size > uncountedBody {
			if err := k.request.Reserve(k.reserved, size); err != nil {
				return 0, err
			}
			k.reserved = size
		}
		k.data = append(make([]byte, 0, size), k.data...)
	}
	k.data = append(k.data, p...)
	return len(p), nil
}
