package admin

import (
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// CountMessage counts one that was decoded. It is for generated code.
func CountMessage(s *gen.Scope) { s.Transport().MessagesIn++ }

// Commit is the scope's, and counts the message. It is for generated code.
func Commit(s *gen.Scope, b []byte) error {
	if err := s.Commit(b); err != nil {
		return err
	}
	t := s.Transport()
	t.MessagesOut++
	if t.Flow == conn.Blocked && t.Meter != nil { // so no Settle need be coming
		t.Meter.Buffering(t)
	}
	return nil
}
