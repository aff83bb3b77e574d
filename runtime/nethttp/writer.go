package nethttp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
)

const (
	// bufferSize is the longest body whose Content-Length is worked out.
	bufferSize = 4 << 10
	// maxPart is how far one write can take the output past its high watermark.
	maxPart = 32 << 10
)

var (
	errShort    = errors.New("nethttp: the body is shorter than its Content-Length")
	errSwitched = errors.New("nethttp: a net/http route cannot change protocols without Hijack")
)

// A writer is a handler's http.ResponseWriter.
type writer struct {
	outcome
	x        *call
	ctx      context.Context
	request  http1.Request
	header   http.Header
	head     head // fixed by WriteHeader
	buffer   []byte
	written  int64
	overran  bool
	begun    bool // the head has gone to the loop
	duplex   bool
	hijacked bool
	part     offer // the one on offer
	err      error // of the first send that failed
}

func newWriter(x *call, r http1.Request) *writer {
	return &writer{outcome: outcome{delimited: true}, x: x, request: r, header: http.Header{}}
}

func (w *writer) Header() http.Header { return w.header }

func (w *writer) WriteHeader(status int) {
	switch {
	case w.hijacked:
		w.mistake = fmt.Errorf("%q called WriteHeader(%d) after Hijack", w.request.Pattern(), status)
	case w.head.status != 0:
		w.mistake = fmt.Errorf("%q called WriteHeader(%d) after the status was set to %d", w.request.Pattern(), status, w.head.status)
	case status < 100 || status > 999:
		panic(fmt.Sprintf("invalid WriteHeader code %d", status))
	case status < 200 && status != http.StatusSwitchingProtocols:
		_ = w.send(http1.Response{Status: status, Header: fieldsOf(w.header)}) // the next write reports it
	default:
		var err error
		if w.head, err = newHead(status, w.header); err != nil {
			w.mistake = fmt.Errorf("%q: %w", w.request.Pattern(), err)
		}
	}
}

func (w *writer) defaultStatus() {
	if w.head.status == 0 && !w.hijacked {
		w.WriteHeader(http.StatusOK)
	}
}

func (w *writer) Write(p []byte) (n int, err error) {
	w.defaultStatus()
	switch {
	case len(p) == 0:
		return 0, nil
	case w.hijacked:
		return 0, http.ErrHijacked
	case !w.head.allowsBody():
		return 0, http.ErrBodyNotAllowed
	case w.err != nil:
		return 0, w.err
	case w.overran || w.head.length >= 0 && int64(len(p)) > w.head.length-w.written:
		w.overran = true // or a later write could fill the gap
		return 0, http.ErrContentLength
	}
	w.written += int64(len(p))
	for n < len(p) && err == nil {
		switch rest, room := p[n:], max(0, bufferSize+int(w.x.resultSize.Load())-len(w.buffer)); {
		case len(rest) <= room:
			w.buffer, n = append(w.buffer, rest...), len(p)
		case len(w.buffer) > 0:
			w.buffer, n = append(w.buffer, rest[:room]...), n+room
			err = w.FlushError()
		default:
			rest = rest[:min(len(rest), maxPart)]
			if err = w.send(w.next(rest)); err == nil {
				n += len(rest)
			}
		}
	}
	return n, err
}

func (w *writer) Flush() { _ = w.FlushError() }

// FlushError is for http.ResponseController, as are the three that follow.
func (w *writer) FlushError() error {
	w.defaultStatus()
	if (w.begun || w.switches()) && len(w.buffer) == 0 { // a head that switches waits for Hijack
		return w.err
	}
	data := w.buffer
	w.buffer = w.buffer[:0]
	return w.send(w.next(data))
}

func (w *writer) SetReadDeadline(t time.Time) error  { return w.x.setDeadline(&w.x.in.deadline, t) }
func (w *writer) SetWriteDeadline(t time.Time) error { return w.x.setDeadline(&w.x.deadline, t) }

func (w *writer) EnableFullDuplex() error {
	w.duplex = true
	return nil
}

// CloseNotify is deprecated, but some frameworks assert that it is there.
func (w *writer) CloseNotify() <-chan bool {
	gone := make(chan bool, 1)
	context.AfterFunc(w.ctx, func() { gone <- true })
	return gone
}

func (w *writer) send(part http1.Response) error {
	if w.err == nil && part.Part == http1.First && w.switches() {
		w.err = errSwitched
	}
	if w.err == nil {
		w.part.Response = part
		w.err = w.x.send(&w.part)
	}
	return w.err
}

// switches reports whether the status gives the connection to another protocol.
func (w *writer) switches() bool {
	return w.head.status == http.StatusSwitchingProtocols || w.head.status/100 == 2 && w.request.Method() == http.MethodConnect
}

// next returns the part that carries data.
func (w *writer) next(data []byte) http1.Response {
	if w.begun {
		if w.request.Method() == http.MethodHead {
			data = nil // the codec would close after a limit of what it has to leave out
		}
		return http1.Response{Part: http1.More, Body: data}
	}
	version := exchange.Request(w.request).Head().Version
	w.begun, w.delimited = true, w.head.length >= 0 || version.MarksEnd
	r := w.head.response(data)
	r.Part = http1.First
	// A body that is left unread may end the connection, and only the head can say so.
	if version.Serial && !w.duplex && !w.x.arrived() {
		r.Header = append(r.Header, http1.Field{Name: "Connection", Value: "close"})
	}
	return r
}

// finish leaves the rest of the response in the outcome, so that a handler with a
// short one never waits for the loop.
func (w *writer) finish() {
	if w.hijacked {
		return
	}
	w.defaultStatus()
	h, isHead := &w.head, w.request.Method() == http.MethodHead
	whole := !w.begun && !h.streamed && (!isHead || w.written > 0 || h.length >= 0)
	switch {
	case w.switches():
		w.failure = errSwitched
	case w.written < h.length && h.allowsBody() && !isHead:
		w.parts, w.cut = append(w.parts, w.next(w.buffer)), errShort
		w.mistake = fmt.Errorf("%q: %w", w.request.Pattern(), errShort)
	case whole:
		w.parts = append(w.parts, h.response(w.buffer))
	default:
		if !w.begun || len(w.buffer) > 0 {
			w.parts = append(w.parts, w.next(w.buffer))
		} else if h.length >= 0 {
			_ = w.SetWriteDeadline(time.Time{}) // all has been written in time
		}
		w.parts = append(w.parts, http1.Response{Part: http1.Last, Header: h.trailers(w.header)})
	}
}
