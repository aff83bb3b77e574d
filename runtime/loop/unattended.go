package loop

// Unattended reports whether c is open, and has no work under way and no new Ref from
// which an answer could come. It is for the built-in codecs.
func Unattended[Out any](c Conn[Out]) bool {
	s := c.s
	return !s.closed() && !s.heldBy(holdAwait|holdSwitch) && !s.hasErrands() && !s.refs.has(refNew)
}
