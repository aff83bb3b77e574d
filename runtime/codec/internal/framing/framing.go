// Package framing has the errors and the default limits that the codecs share.
package framing

import (
	"errors"
	"fmt"
)

// The default limits on a frame.
const (
	MaxScanned  = 64 << 10 // for a frame whose end has to be searched for
	MaxPrefixed = 4 << 20  // for one that states its length
)

// Package codec exports and describes these.
var (
	ErrTooLong   = errors.New("codec: frame is too long")
	ErrMalformed = errors.New("codec: malformed frame")
)

// ErrOverMaxFrame is an ErrTooLong. It names the key and not its value, which may be a variable's.
var ErrOverMaxFrame = fmt.Errorf("%w: the limit is max_frame", ErrTooLong)

// Malformed returns an ErrMalformed that says why.
func Malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}
