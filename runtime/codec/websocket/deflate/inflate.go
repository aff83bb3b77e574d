package deflate

import (
	"compress/flate"
	"errors"
	"io"
	"iter"
	"sync"

	"github.com/loopgen/loopgen/runtime/codec/internal/wscompress"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/kept"
)

const (
	window = 1 << mostBits
	// inflaterSize is about what an inflater takes, with its flate reader and its stack.
	inflaterSize = 64 << 10
)

// ending restores the marker, and adds a last block so that package flate reports a clean end.
var ending = []byte(syncMarker + "\x01" + syncMarker)

var errAbandoned = errors.New("deflate: the message was abandoned")

// An inflater expands one message. Package flate pulls its input and cannot go on after
// an error, so for a message in several parts it runs as a coroutine of the loop.
type inflater struct {
	reader io.Reader
	buffer [8 << 10]byte
	message
}

type message struct {
	scope *conn.Scope
	in    []byte // what is left of the part in hand
	last  bool   // that part is
	ended bool   // and has been replaced by the ending
	out   []byte
	limit int
	err   error

	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
}

var inflaters = sync.Pool{New: func() any {
	f := new(inflater)
	f.reader = flate.NewReader(f)
	return f
}}

func (s *session) Expand(dst, part []byte, last bool, limit int) ([]byte, error) {
	if s.inflater == nil {
		f := inflaters.Get().(*inflater)
		s.inflater, f.scope = f, s.scope
		if !last {
			f.resume, f.stop = iter.Pull(func(yield func(struct{}) bool) {
				f.yield = yield
				f.err = f.run()
			})
			kept.Resize(s.scope, 0, inflaterSize)
		}
	}
	f := s.inflater
	f.out, f.in, f.last, f.limit = dst, part, last, limit
	if f.resume == nil {
		f.err = f.run()
	} else {
		f.resume()
	}
	out, err := f.out, f.err
	if last || err != nil {
		s.Abandon()
	}
	return out, err
}

func (s *session) Abandon() {
	f := s.inflater
	if f == nil {
		return
	}
	if f.stop != nil {
		f.limit = 0 // so that it keeps none of what the reader still has
		f.stop()
		kept.Resize(s.scope, inflaterSize, 0)
	}
	s.inflater, f.message = nil, message{}
	inflaters.Put(f)
}

// run goes on after a block that is marked as the last, since a message may have several.
func (f *inflater) run() error {
	for f.await() {
		if err := f.reader.(flate.Resetter).Reset(f, f.out[max(0, len(f.out)-window):]); err != nil {
			return err
		}
		if err := f.readStream(); err != nil {
			return err
		}
	}
	return nil
}

func (f *inflater) readStream() error {
	for {
		n, err := f.reader.Read(f.buffer[:])
		if n > f.limit-len(f.out) {
			return wscompress.ErrTooBig
		}
		f.out = kept.Append(f.scope, f.out, f.buffer[:n], int64(f.limit))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// await reports whether there is input, once there is some or can be no more.
func (f *inflater) await() bool {
	for len(f.in) == 0 && !f.last && f.yield(struct{}{}) {
	}
	return len(f.in) > 0
}

func (f *inflater) fill() error {
	switch {
	case f.await():
	case !f.last:
		return errAbandoned
	case f.ended:
		return io.ErrUnexpectedEOF
	default:
		f.in, f.ended = ending, true
	}
	return nil
}

// ReadByte implements flate.Reader, as does Read.
func (f *inflater) ReadByte() (b byte, err error) {
	if len(f.in) == 0 {
		if err := f.fill(); err != nil {
			return 0, err
		}
	}
	b, f.in = f.in[0], f.in[1:]
	return b, nil
}

func (f *inflater) Read(p []byte) (n int, err error) {
	if err := f.fill(); err != nil {
		return 0, err
	}
	n = copy(p, f.in)
	f.in = f.in[n:]
	return n, nil
}
