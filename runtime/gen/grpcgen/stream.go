package grpcgen

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/loopgen/loopgen/runtime/internal/background"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

// sendAhead is how much a service may send before it waits for the loop, unless that is one message.
const sendAhead = 32 << 10

var (
	errManyStreams = fmt.Errorf("grpc: Config.GRPC.MaxStreams is reached: %w", loop.ErrFull)
	errExited      = errors.New("the service ended its goroutine")
)

// A stream is a call that streams either way, on a goroutine of its own.
type stream struct {
	call
	task    background.Task
	vacated bool // its place among the streams; the goroutine's own

	// The receiver's own: whole messages that it has taken from the inbox.
	batch  *buffer
	unread []byte

	// Under the call's lock.
	changed sync.Cond
	in      inbox
	blocked int   // the memory of a message that waits to be queued
	crash   error // for the loop, once the messages before it are written
}

func (s *stream) start(r exchange.Request) error {
	server := s.method.server
	if server.streams.Add(1) > int64(server.options.MaxStreams) {
		server.streams.Add(-1)
		server.refused.Add(1)
		return errManyStreams
	}
	pending := r.BodyPending()
	s.in.flowing = pending
	if !pending {
		_, _ = s.Body(r.Body(), true) // which never fails
	}
	if err := s.task.Start(s.scope(), s.run, s.step); err != nil {
		s.vacate()
		return err
	}
	s.exchange.Prolong(s.method.info.IsClientStream)
	if pending {
		r.Pull()
	}
	return nil
}

func (s *stream) vacate() {
	if !s.vacated {
		s.vacated = true
		s.method.server.streams.Add(-1)
	}
}

// run is the service's goroutine. It stays until the loop has its last message, so that a drain waits for that.
func (s *stream) run() {
	returned := false
	defer func() {
		var crash error
		if v := recover(); v != nil {
			crash = &loop.PanicError{Value: v, Stack: debug.Stack()}
		} else if !returned {
			crash = &loop.PanicError{Value: errExited, Stack: debug.Stack()}
		}
		s.vacate()
		s.request.CancelContext()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.crash = crash; s.phase == running {
			s.phase = abandoned
			s.changed.Broadcast()
		}
		for s.out != nil {
			s.changed.Wait()
		}
	}()
	s.serve(s.invoke)
	returned = true
}

func (s *stream) invoke() error {
	defer s.vacate() // before the client hears, and makes its next call
	m, ss := s.method, serverStream{s}
	if intercept := m.server.stream; intercept != nil && (m.info.IsClientStream || m.info.IsServerStream) {
		info := &grpc.StreamServerInfo{FullMethod: m.name, IsClientStream: m.info.IsClientStream, IsServerStream: m.info.IsServerStream}
		return intercept(m.impl, ss, info, m.stream)
	}
	return m.stream(m.impl, ss)
}

// awaitRoom is for a sender that has the lock, and is to queue b.
func (s *stream) awaitRoom(b *buffer) {
	for s.phase == running && s.out != nil && s.out.size()+b.size() > sendAhead {
		if s.blocked == 0 && b.memory() > kept.Small {
			s.blocked = b.memory()
			s.task.Wake()
		}
		s.changed.Wait()
	}
	s.blocked = 0
}

// step does on the loop whatever the service is waiting for.
func (s *stream) step(closed error) error {
	if closed != nil {
		s.End(closed)
	}
	if err := s.flush(); err != nil {
		return err
	}
	s.mu.Lock()
	pull := s.in.wanted
	var crash error
	if s.out == nil {
		crash, s.crash = s.crash, nil
	}
	s.in.wanted = false
	s.recount()
	s.mu.Unlock()
	if crash != nil {
		return s.crashed(crash)
	}
	if pull && !s.over && s.exchange.Driver.Pending() != nil {
		s.exchange.Driver.Pull()
	}
	return nil
}

// recount is for the loop, when it has the lock.
func (s *stream) recount() {
	if s.over {
		s.count(0)
	} else {
		s.count(s.in.arrived.memory() + s.in.lent + s.out.memory() + s.blocked)
	}
}

// Writable implements exchange.Stream, as do Body and End.
func (s *stream) Writable() { s.task.Wake() }

func (s *stream) End(error) {
	s.request.CancelContext()
	s.end()
}

// A serverStream is a stream as grpc.ServerStream, whose SetTrailer has another signature.
type serverStream struct{ s *stream }

func (ss serverStream) Context() context.Context { return ss.s.ctx }

func (ss serverStream) SetHeader(md metadata.MD) error {
	if err := validate(md); err != nil {
		return err
	}
	return ss.s.SetHeader(md)
}

func (ss serverStream) SendHeader(md metadata.MD) error {
	if err := validate(md); err != nil {
		return err
	}
	return ss.s.SendHeader(md)
}

func (ss serverStream) SetTrailer(md metadata.MD) { _ = ss.s.SetTrailer(md) } // it fails only after the end

func (ss serverStream) SendMsg(v any) error {
	if err := ss.s.send(v); err != nil {
		return ss.s.finish(err)
	}
	return nil
}

func (ss serverStream) RecvMsg(v any) error {
	defer ss.s.returnBatch()
	return ss.s.receive(v, ss.s.nextMessage)
}
