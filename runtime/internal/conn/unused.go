package conn

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// firstByteGrace is how long a connection is safe while its first bytes may be on their way.
const firstByteGrace = time.Second

var errUnused = fmt.Errorf("%w: the connection had never been used, and descriptors have run out", ErrIdle)

// CloseUnused closes the n oldest connections that have never exchanged a byte, so
// that those cannot take every descriptor for good.
func (w *Worker) CloseUnused(n int) {
	var unused []*Stream
	for _, c := range w.Loop.Channels {
		if s, ok := c.(*Stream); ok && s.Worker == w && s.unused() && s.Stalled() > firstByteGrace {
			unused = append(unused, s)
		}
	}
	slices.SortFunc(unused, func(a, b *Stream) int { return cmp.Compare(b.Stalled(), a.Stalled()) })
	for _, s := range unused[:min(n, len(unused))] {
		if s.Unread() == 0 {
			s.scope.Report("closing a connection to make room", errUnused)
			s.Abort(errUnused)
		}
	}
}

func (s *Stream) unused() bool {
	if s.decoded || s.wrote || s.scope.Closing() || s.Site.Client || s.in.Len()+s.Out.Len() > 0 {
		return false
	}
	return s.Layer() == nil || s.layerIs(LayerSilent)
}
