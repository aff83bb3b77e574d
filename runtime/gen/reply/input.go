package reply

import (
	"bytes"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/kept"
)

// A CopyTap is a conn.Tap that also sees each copy of the input.
type CopyTap interface {
	Copied(s *conn.Scope, input []byte)
}

// CopyInput returns a copy of what a Read was given, which is never overwritten. It is for
// messages that blocking routes use side by side, and that have no way to copy themselves.
func (q *Requests) CopyInput(in []byte) []byte {
	input := q.copyInput(in)
	if tap, ok := q.scope.Transport().Site.Tap.(CopyTap); ok {
		tap.Copied(q.scope, input)
	}
	return input
}

func (q *Requests) copyInput(in []byte) []byte {
	if q.scope.Transport().Datagrams() {
		return bytes.Clone(in)
	}
	o := q.overlap
	kept.Resize(q.scope, len(o.input), len(in))
	o.input = append(o.input, in[len(o.input):]...) // it has the part that the last Read left
	return o.input[:len(in):len(in)]
}

// TookInput follows such a Read, which took n bytes.
func (q *Requests) TookInput(n int) {
	o := q.overlap
	n = min(max(n, 0), len(o.input))
	kept.Resize(q.scope, len(o.input), len(o.input)-n)
	o.input = o.input[n:]
	if len(o.input) == 0 {
		o.input = nil
	}
}
