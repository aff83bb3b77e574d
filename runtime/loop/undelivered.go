package loop

// Undelivered returns the output that has yet to reach c's peer, with that which the
// system has taken. It is for the built-in codecs.
func Undelivered[Out any](c Conn[Out]) int {
	if c.s.fd < 0 {
		return c.Unsent()
	}
	return c.Unsent() + c.s.loop.kernel.Unsent(int(c.s.fd))
}

// Discard adds n bytes of input to what is logged and counted as discarded when c
// closes. It is for a built-in codec that has told its peer so.
func Discard[Out any](c Conn[Out], n int, cause error) {
	if n > 0 && !c.s.closed() {
		c.s.lose(cause).input += n
	}
}
