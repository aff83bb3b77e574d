// Package codec has the built-in frame codecs, which a spec names with codec:
// and configures with with:.
//
// Each is an ordinary handler. Its frames are borrowed from the input, so
// decoding does not allocate; it takes time linear in the input however that is
// split; and it refuses a frame over its limit before the frame is buffered.
package codec

import (
	"errors"
	"fmt"
)

// ErrTooLong is the error, possibly wrapped, for a frame over a codec's limit.
var ErrTooLong = errors.New("codec: frame is too long")

func tooLong(limit int) error { return fmt.Errorf("%w: the limit is %d bytes", ErrTooLong, limit) }
