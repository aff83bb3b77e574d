package wiregen

import (
	"bytes"

	"github.com/loopgen/loopgen/runtime/internal/verdict"
)

// Limit returns a codec's max_frame if that is set, and otherwise its protocol's.
func Limit(codec, protocol int) int {
	if codec > 0 && codec < protocol {
		return codec
	}
	return protocol
}

// A Stream is the state of a codec whose messages end where their fields do. It keeps
// an unfinished one from being read again before that can get any further.
type Stream struct{ need int }

// Waits reports whether in is known to be too short.
func (s *Stream) Waits(in []byte, atEOF bool) bool {
	if len(in) < s.need && !atEOF {
		return true
	}
	s.need = 0
	return false
}

// Failed returns the results of a Decode whose reading stopped at offset n.
func (s *Stream) Failed(message string, in []byte, atEOF bool, limit, n int, err error) (int, error) {
	switch {
	case err != ErrMore: //nolint:errorlint // never wrapped
		return taken(n, err)
	case len(in) == 0:
		return 0, nil
	case n > limit:
		return 0, overLimit(message, limit, n)
	case atEOF:
		return 0, unfinished(message, len(in), count(n-len(in))+" more")
	}
	s.need = n
	return 0, nil
}

// A Resync finds the next message of a Stream after garbage.
type Resync struct {
	lost bool // garbage has been reported since the last message
	// Each false start costs the bytes that it read, and each byte that is passed pays
	// for rereads of them. The debt can be leastCredit, or a few times the costliest start.
	debt, costliest int64
}

const (
	rereads         = 8
	falseStartsOwed = 4
	leastCredit     = 256 << 10 // so that a mere run of the magic's byte loses no message
)

// Took notes that a message was the first n bytes of in.
func (r *Resync) Took(in []byte, atEOF bool, n int) {
	r.lost = false
	r.pass(in, atEOF, n)
}

func (r *Resync) pass(in []byte, atEOF bool, n int) {
	if r.debt -= rereads * int64(n); r.debt <= 0 {
		r.debt, r.costliest = 0, 0
	}
	if atEOF && n == len(in) {
		*r = Resync{} // the next datagram may be another sender's
	}
}

// Failed turns the results of Stream.Failed into those of Decode. Reading got as far as
// reached, and every message begins with one of the magics.
func (r *Resync) Failed(in []byte, atEOF bool, reached, n int, err error, magics ...string) (int, error) {
	switch {
	case err == nil:
		return 0, nil
	case n > 0:
		r.Took(in, atEOF, n)
		return n, err
	}
	skip, started := 1, false
	for _, magic := range magics {
		started = started || bytes.HasPrefix(in, []byte(magic))
	}
	if started {
		cost := min(reached, len(in))
		r.debt, r.costliest = r.debt+int64(cost), max(r.costliest, int64(cost))
		if r.debt > max(falseStartsOwed*r.costliest, leastCredit) {
			skip = max(cost, 1)
		}
	}
	for skip < len(in) && !mayBegin(in[skip:], magics) {
		skip++
	}
	reported := r.lost && !started
	r.lost = true
	r.pass(in, atEOF, skip)
	if reported {
		return skip, verdict.Drop
	}
	return skip, noise(err)
}

func mayBegin(in []byte, magics []string) bool {
	for _, magic := range magics {
		if n := min(len(in), len(magic)); string(in[:n]) == magic[:n] {
			return true
		}
	}
	return false
}

// Datagram reports whether in is a whole message of a protocol that has one in each datagram.
func Datagram(message string, in []byte, atEOF bool, limit int) (bool, error) {
	if len(in) > limit {
		return false, overLimit(message, limit, len(in))
	}
	return atEOF, nil
}

// DatagramFailed returns the results of a Decode that found a mistake in the datagram in.
func DatagramFailed(in []byte, err error) (int, error) { return taken(len(in), err) }

// taken takes a frame of n bytes if err has left it sound.
func taken(n int, err error) (int, error) {
	if isBadMessage(err) {
		return n, err
	}
	return 0, err
}
