package http1

import "github.com/loopgen/loopgen/runtime/loop"

// Unanswered returns what is left of cause after a handler's OnError has returned
// left. One that leaves the request with nobody to answer it has not handled the
// error. It is for generated code.
func (c *Codec) Unanswered(cause, left error) error {
	if left == nil && c.phase == answering && c.framing == notBegun && (c.closing || !c.pulling) && loop.Unattended(c.conn) {
		return cause
	}
	return left
}
