// Package verdict has what a Decode can say of the bytes that it took, other than a
// message. It imports nothing, so a codec builds where the event loop does not.
package verdict

import "errors"

// Packages loop and codec describe these.
var (
	Drop          = errors.New("loop: drop") //nolint:staticcheck // no Err prefix, like fs.SkipDir
	ErrBadMessage = errors.New("codec: bad message in a sound frame")
	ErrNoise      = errors.New("codec: skipped input that is no frame")
)
