package loop

import (
	"errors"

	"github.com/loopgen/loopgen/runtime/internal/meter"
)

// This file is the counting of a server whose spec has admin. In any other, each
// meter is nil.

// Monitor has m started and stopped with the server, which must be Metered, and
// returns the meters. It is for package admin.
func (s *Server) Monitor(m meter.Monitor) *meter.Server {
	s.monitor = m
	return s.meter
}

// MeterOf returns what counts the responses of c's listener on c's loop, or nil.
// It is for package http1.
func MeterOf(c AnyConn) *meter.Answers {
	if s := c.socket(); s.loop.meter != nil {
		return s.loop.meter.Sites[s.site.index].Find(0, "", 0)
	}
	return nil
}

// CountMessage counts a message that was decoded. It is for generated code.
func (s *Socket) CountMessage() { s.loop.decoded++ }

// CommitCounted is Commit, and counts the message. It is for generated code.
func (s *Socket) CommitCounted(b []byte) error {
	if err := s.Commit(b); err != nil {
		return err
	}
	if s.written++; !s.is(due) { // no settle is coming to do so
		s.countOutput()
	}
	return nil
}

func (s *Server) meterServer() {
	if s.config.Metered {
		s.meter = meter.NewServer(s.config.Name, s.log)
		s.meter.Blocking, s.meter.Ready = s.pool.stats, s.ready
	}
}

func (s *Server) meterGroup(g *Group) {
	if s.meter == nil {
		return
	}
	for _, l := range g.loops {
		l.meter = s.meter.AddLoop(&meter.Loop{
			Name: l.name, Group: g.Name(), Index: l.index, Epoch: g.epoch,
			Connections: Loop{l}.Connections, Tasks: l.taskStats,
		})
	}
}

func (s *Server) meterSite(t *site) {
	if s.meter == nil {
		return
	}
	t.index = s.meter.AddEndpoint(meter.Endpoint{Name: t.label.Value.String(), Client: t.dials(), Open: func() int {
		if t.connectionless {
			return 0
		}
		return int(t.open.Load())
	}})
}

func (s *Server) startMonitor(simulated bool) error {
	if s.monitor == nil {
		return nil
	}
	err := s.monitor.Start(simulated)
	s.monitored = err == nil
	return err
}

func (s *Server) stopMonitor() {
	if s.monitored {
		s.monitor.Stop()
	}
}

// ready turns false as soon as a stop is asked for, before any step of it.
func (s *Server) ready() bool {
	select {
	case <-s.stopping.c:
		return false
	default:
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addrs != nil
}

func (p *pool) stats() meter.Pool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return meter.Pool{Running: p.running, Limit: p.workers, Queued: p.queue.Len(), QueueLimit: p.capacity - p.workers, Rejected: p.rejected.Load()}
}

func (l *reactor) taskStats() (pending int, rejected int64) {
	q := &l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	return int(q.accepted - q.taken.Load()), q.rejected
}

func (l *reactor) beginTurn() {
	if l.meter != nil {
		l.meter.Begin(l.now)
	}
}

func (l *reactor) endTurn(worked bool) {
	if l.meter != nil {
		l.meter.End(l.clock()-l.now, worked)
	}
}

// enter comes before any of the user's code, so that a stall can be told from a
// long turn, and blamed on a site.
func (l *reactor) enter(t *site) {
	if l.meter != nil {
		l.meter.Enter(t.index)
	}
}

func (l *reactor) enterTask() {
	if l.meter != nil {
		l.meter.Enter(meter.NoEndpoint)
	}
}

func (l *reactor) count(t *site, f meter.Figure, n int) {
	if l.meter != nil {
		l.meter.Sites[t.index].Add(f, n)
	}
}

func (s *Socket) countReceived(n int) { s.loop.count(s.site, meter.BytesReceived, n) }
func (s *Socket) countSent(n int)     { s.loop.count(s.site, meter.BytesSent, n) }

func (s *Socket) countBatch() {
	if s.loop.meter != nil {
		for _, d := range s.rare.datagrams.batch.Datagrams {
			s.countReceived(len(d.Data))
		}
	}
}

// countDecoded follows each Read of the pipeline.
func (s *Socket) countDecoded() {
	if l := s.loop; l.decoded > 0 {
		l.meter.Sites[s.site.index].Add(meter.MessagesReceived, l.decoded)
		l.decoded = 0
	}
}

// countOutput passes on the messages written, and brings the socket's share of
// the unsent output up to date.
func (s *Socket) countOutput() {
	if s.written > 0 {
		s.loop.count(s.site, meter.MessagesSent, int(s.written))
		s.written = 0
	}
	if n := s.out.len(); n > 0 || s.rare != nil && s.rare.buffered > 0 {
		s.loop.count(s.site, meter.Buffered, n-s.extra().buffered)
		s.rare.buffered = n
	}
}

func (l *reactor) countOpened(t *site)      { l.count(t, meter.Opened, 1) }
func (l *reactor) countAcceptError(t *site) { l.count(t, meter.AcceptErrors, 1) }

// countRefused takes the error of admit, or with admitted that of handOver.
func (l *reactor) countRefused(t *site, err error, admitted bool) {
	reason := meter.RefusedAcceptor
	if _, panicked := asPanic(err); panicked || admitted {
		reason = meter.RefusedError
	} else if err == errTooMany { //nolint:errorlint // never wrapped
		reason = meter.RefusedLimit
	}
	l.count(t, reason, 1)
}

func (l *reactor) countUnbuilt(t *site, err error) {
	if l.meter != nil {
		l.count(t, closedBy(err), 1)
	}
}

func (s *Socket) countClosed() {
	if s.loop.meter == nil || s.site.connectionless {
		return
	}
	cause := meter.ClosedClean
	if s.rare != nil && s.rare.cause != nil {
		switch cause = closedBy(s.rare.cause); {
		case cause == meter.ClosedShutdown || cause == meter.ClosedPanic:
		case s.local == nil && s.site.dials():
			cause = meter.ClosedDial
		case s.is(secured) && !s.is(established):
			cause = meter.ClosedHandshake
		}
	}
	s.loop.count(s.site, cause, 1)
}

// closedBy sorts a cause that is not nil.
func closedBy(err error) (cause meter.Figure) {
	cause = meter.ClosedError
	defer func() { _ = recover() }() // as in wrapsDrop
	_, panicked := asPanic(err)
	switch {
	case panicked:
		return meter.ClosedPanic
	case isDecodeError(err):
		return meter.ClosedDecode
	case byNetwork(err):
		return meter.ClosedNetwork
	case errors.Is(err, ErrIdle):
		return meter.ClosedIdle
	case errors.Is(err, ErrWriteOverflow), errors.Is(err, ErrCloseTimeout):
		return meter.ClosedSlow
	case errors.Is(err, ErrShutdown):
		return meter.ClosedShutdown
	}
	return cause
}
