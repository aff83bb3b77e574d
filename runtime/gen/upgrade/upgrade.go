// Package upgrade moves the connections of a listener or a client to another pipeline,
// and begins TLS on the way if the spec says so. It is for generated code.
package upgrade

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/loop"
)

var (
	errSwitching   = errors.New("loop: the connection is already switching")
	errNotAccepted = errors.New("loop: only a connection that a listener accepted can switch to a listener's upgrade")
	errNotDialed   = errors.New("loop: only a connection from Dial can switch to a client's upgrade")
	errDatagrams   = errors.New("loop: a UDP socket cannot switch")
	errCarried     = errors.New("loop: a stream of HTTP/2 cannot switch")
	errHasTLS      = errors.New("loop: the upgrade has tls, and the connection has TLS already")
)

// Config is an entry of a spec's upgrades.
type Config struct {
	Listener, Client string // one of them has it
	Name             string
	TLS              conn.Security
}

// New adds an upgrade to s, and returns the handle on it.
func New[H any](s *gen.Server, config Config, build func(loop.Loop, H) (*gen.Scope, error)) loop.Switcher[H] {
	if config.TLS != nil {
		s.Preparations = append(s.Preparations, func() error { return config.start(s.Log) })
	}
	return opaque.Wrap[loop.Switcher[H]](func(scope *conn.Scope, h H) error {
		if err := config.check(scope); err != nil {
			return err
		}
		next, err := build(opaque.Wrap[loop.Loop](scope.Transport().Loop), h)
		if err != nil {
			return err
		}
		if config.TLS != nil {
			next = config.TLS.Before(next)
		}
		scope.SwitchTo(next)
		return nil
	})
}

func (c *Config) start(log *slog.Logger) error {
	kind, owner := "listener", c.Listener
	if c.Client != "" {
		kind, owner = "client", c.Client
	}
	if err := c.TLS.Start(log.With(kind, owner, "upgrade", c.Name)); err != nil {
		return fmt.Errorf("%s %s: upgrade %s: tls: %w", kind, owner, c.Name, err)
	}
	return nil
}

// check returns why s cannot switch, or nil.
func (c *Config) check(s *conn.Scope) error {
	if s.Closing() {
		return loop.ErrClosed
	}
	switch t := s.Transport(); {
	case t.Datagrams():
		return errDatagrams
	case t.Socket() != t:
		return errCarried
	case c.Client == "" && t.Site.Client:
		return errNotAccepted
	case c.Client != "" && (!t.Site.Client || t.Site.Pooled):
		return errNotDialed
	case s.HeldBy(conn.HoldSwitch):
		return errSwitching
	case c.TLS != nil && (t.Layer() != nil || t.Site.Security != nil): // a dial has no layer until it connects
		return errHasTLS
	case c.TLS != nil && s.WritesShut():
		return loop.ErrClosed
	}
	return nil
}
