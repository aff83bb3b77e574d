// Package pool is the runtime of a spec's clients that have a pool. It is for generated code.
package pool

import (
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/gen/client"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Config is an entry of a spec's clients, with its pool.
type Config[Req, Rep any] struct {
	Client      client.Config
	PerLoop     int
	MaxPending  int // calls that one loop may have waiting for one address
	Timeout     time.Duration
	IdleTimeout time.Duration
	CloneReply  func(Rep) Rep // for Do; nil if a reply shares no memory

	// These are set only with match: ID. SetID must not change the caller's message.
	SetID  func(Req, uint64) Req
	ID     func(Rep) uint64
	IDBits int
}

// A Link is the last handler of a pool's connection.
type Link[Req, Rep any] struct{}

// OnOpen follows a dial that has succeeded.
func (k *Link[Req, Rep]) OnOpen(loop.Conn[Req]) error { return nil }

// OnMessage ends the call that reply answers.
func (k *Link[Req, Rep]) OnMessage(_ loop.Conn[Req], reply Rep) error { return nil }

// OnError follows input that the codec or a stage has refused.
func (k *Link[Req, Rep]) OnError(_ loop.Conn[Req], err error) error { return err }

// OnShutdown closes the connection once its calls have ended.
func (k *Link[Req, Rep]) OnShutdown(loop.Conn[Req]) error { return nil }

// OnClose fails the calls that are left.
func (k *Link[Req, Rep]) OnClose(_ loop.Conn[Req], cause error) {}

// New adds a pooled client to s. Build returns a Conn even when it fails.
func New[Req, Rep any](s *gen.Server, config Config[Req, Rep], build func(loop.Loop, *Link[Req, Rep]) (loop.Conn[Req], error)) loop.Pool[Req, Rep] {
	return loop.Pool[Req, Rep]{}
}
