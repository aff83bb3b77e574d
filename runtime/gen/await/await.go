// Package await gives a stage that has awaited its message again. It is for generated code.
package await

import (
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// Replay arranges for an interrupted stage, which returned err, to be given msg
// again after its work.
func Replay[M any](s *gen.Scope, stage func(M) error, msg M, err error) error {
	if s.Closing() || err != nil && !conn.IsDrop(err) {
		return err
	}
	s.Work().Replay = func() error { return stage(msg) }
	return nil
}
