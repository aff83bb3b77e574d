package wire

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/loopgen/loopgen/runtime/internal/verdict"
)

// A Reader reads the messages of a stream.
type Reader[T any] struct {
	scanner *bufio.Scanner
	decode  func(in []byte, atEOF bool) (T, int, error)
	message T
	verdict error
}

// NewReader reads r with a codec's Decode, whose limit bounds the buffer.
func NewReader[T any](r io.Reader, decode func(in []byte, atEOF bool) (T, int, error)) *Reader[T] {
	reader := &Reader[T]{scanner: bufio.NewScanner(r), decode: decode}
	reader.scanner.Buffer(nil, math.MaxInt)
	reader.scanner.Split(reader.split)
	return reader
}

// Read returns the next message, which is valid until the next call, or io.EOF after the
// last. Reading can go on after a codec.ErrBadMessage or a codec.ErrNoise. Any other
// error is final.
func (r *Reader[T]) Read() (T, error) {
	for r.scanner.Scan() {
		if !errors.Is(r.verdict, verdict.Drop) {
			return r.message, r.verdict
		}
	}
	var none T
	return none, cmp.Or(r.scanner.Err(), io.EOF)
}

func (r *Reader[T]) split(in []byte, atEOF bool) (n int, token []byte, err error) {
	if len(in) == 0 {
		return 0, nil, nil
	}
	atEOF = atEOF && r.scanner.Err() == nil // a failed read is no end of a message
	r.message, n, r.verdict = r.decode(in, atEOF)
	switch err := r.verdict; {
	case n > 0 && (err == nil || errors.Is(err, verdict.Drop) || errors.Is(err, verdict.ErrBadMessage) || errors.Is(err, verdict.ErrNoise)):
		return n, in[:n], nil
	case err == nil && atEOF:
		return 0, nil, io.ErrUnexpectedEOF
	default:
		return 0, nil, err
	}
}
