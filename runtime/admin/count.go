package admin

import (
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/meter"
)

// CountMessage counts one that was decoded. It is for generated code.
func CountMessage(s *gen.Scope) { meter.CountReceived(s) }

// Commit is the scope's, and counts the message. It is for generated code.
func Commit(s *gen.Scope, b []byte) error {
	err := s.Commit(b)
	if err == nil {
		meter.CountSent(s)
	}
	return err
}
