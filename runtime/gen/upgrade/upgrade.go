// Package upgrade moves a listener's connections to another pipeline. It is for
// generated code.
package upgrade

import (
	"errors"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/loop"
)

var (
	errSwitching    = errors.New("loop: the connection is already switching")
	errCannotSwitch = errors.New("loop: only a connection that a listener accepted can switch")
)

// New returns the handle on the upgrade that build constructs.
func New[H any](build func(loop.Loop, H) (*gen.Scope, error)) loop.Switcher[H] {
	return opaque.Wrap[loop.Switcher[H]](func(s *conn.Scope, h H) error {
		switch {
		case s.Closing():
			return loop.ErrClosed
		case s.Transport().Site.Shared || s.Transport().Site.Client:
			return errCannotSwitch
		case s.HeldBy(conn.HoldSwitch):
			return errSwitching
		}
		next, err := build(opaque.Wrap[loop.Loop](s.Transport().Loop), h)
		if err == nil {
			s.SwitchTo(next)
		}
		return err
	})
}
