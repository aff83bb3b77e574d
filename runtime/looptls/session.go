package looptls

import (
	"context"
	"crypto/tls"
	"errors"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

// A session is a tls.Conn over a wire. An error in a handshake is permanent, even
// "would block", so that runs on a goroutine, which alternates with the loop.
// All that follows runs on the loop.
type session struct {
	conn *tls.Conn
	wire wire
}

type handshake struct {
	provider  *provider
	ctx       context.Context
	dialed    string
	steps     chan step                      // nil until the goroutine runs
	report    func(finished bool, err error) // nil while the loop has the session
	blockedAt atomic.Pointer[time.Time]      // since when it has been in the user's code
	midStream bool
	over      bool
}

type step struct {
	in     []byte
	report func(finished bool, err error)
}

func (s *session) Handshake(in []byte, report func(finished bool, err error)) {
	h := s.wire.handshake
	if h.steps != nil {
		h.steps <- step{in, report}
		return
	}
	s.wire.in, h.report, h.steps = in, report, make(chan step, 1)
	go s.shakeHands(h)
}

var errGoexit = errors.New("looptls: a callback of the tls.Config ended its goroutine")

func (s *session) shakeHands(h *handshake) {
	h.blockedAt.Store(new(time.Now()))
	config := h.provider.source.current() // which may read files
	h.blockedAt.Store(nil)

	err := errGoexit
	turns.take(fresh)
	defer func() {
		turns.give()
		h.over = true
		if v := recover(); v != nil { // in a callback of the tls.Config
			err = &loop.PanicError{Value: v, Stack: debug.Stack()}
		}
		h.provider.handshakes.Add(-1)
		if h.report != nil {
			h.report(err == nil, err)
		}
	}()
	err = s.negotiate(h, config)
}

func (s *session) negotiate(h *handshake, config *tls.Config) (err error) {
	if err := h.ctx.Err(); err != nil { // it was given up while it waited
		return err
	}
	if s.conn, err = h.provider.wrap(&s.wire, config); err != nil {
		return err
	}
	err = h.provider.options.redact(s.conn.HandshakeContext(h.ctx))
	if h.midStream && isNotTLS(err) {
		return errPlainText
	}
	if slices.Contains(h.provider.options.Speaks, http1) && isPlainHTTP(err) {
		s.wire.out = append(s.wire.out, plainHTTPReply...)
		return errPlainHTTP
	}
	return err
}

func (s *session) Blocked() time.Duration {
	if since := s.wire.handshake.blockedAt.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// more hands the session back to the loop, and waits for input.
func (h *handshake) more() ([]byte, error) {
	turns.give()
	defer turns.take(begun)
	if report := h.report; report != nil {
		h.report = nil
		report(false, nil)
	}
	select {
	case next := <-h.steps:
		h.report = next.report
		return next.in, nil
	case <-h.ctx.Done():
		return nil, h.ctx.Err()
	}
}

func (s *session) Open(dst, src []byte, atEOF bool) (n int, err error) {
	w := &s.wire
	w.handshake = nil
	if len(w.in) > 0 { // left by the handshake
		src = append(w.in, src...)
	}
	// The wire gives a record at a time and dst takes all of one, so once the wire
	// is empty no whole record is left in conn, and no Read is needed to find that.
	for w.in, w.eof = src, atEOF; err == nil && (len(w.in) > 0 || atEOF); {
		var more int
		more, err = s.conn.Read(dst[n:])
		n += more
	}
	if w.in = nil; err == errWouldBlock { //nolint:errorlint // never wrapped
		err = nil
	}
	return n, err
}

func (s *session) Seal(dst, plain []byte, last bool) (_ []byte, err error) {
	w := &s.wire
	overhead := 64 + len(plain)/256 // of the usual records, so that dst grows once
	w.out = append(slices.Grow(dst, len(w.out)+len(plain)+overhead), w.out...)
	if len(plain) > 0 {
		_, err = s.conn.Write(plain)
	}
	if last && err == nil {
		err = s.conn.CloseWrite()
	}
	dst, w.out, w.mute = w.out, nil, last
	return dst, err
}

func (s *session) Pending() bool { return len(s.wire.out) > 0 }

func (s *session) MidRecord() bool { return s.wire.record.header > 0 }

func (s *session) Protocol() string { return s.conn.ConnectionState().NegotiatedProtocol }
