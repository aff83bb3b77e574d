// Package codec has the built-in frame codecs and the binary stage, which a spec
// names with codec: and configures with with:.
//
// Each is an ordinary handler. A codec's frames are borrowed from the input, so
// decoding does not allocate; it takes time linear in the input however that is
// split; and it refuses a frame over its limit before the frame is buffered.
// The limit is on what is read, not on what is written.
package codec

import (
	"errors"
	"fmt"
)

const (
	defaultMaxScanned  = 64 << 10 // for a frame whose end has to be searched for
	defaultMaxPrefixed = 4 << 20  // for one that states its length
)

// The errors of the codecs wrap these.
var (
	// ErrTooLong is a frame over a codec's limit, or too long for its length field.
	ErrTooLong = errors.New("codec: frame is too long")
	// ErrMalformed is input that is no frame, or a message that cannot be made one.
	ErrMalformed = errors.New("codec: malformed frame")
)

func tooLong(limit int) error { return fmt.Errorf("%w: the limit is %d bytes", ErrTooLong, limit) }

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}
