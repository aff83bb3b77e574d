package h2wire

// A dataFrame is one that is partly read. Its data is passed on as it arrives, so that
// none of a body has to wait for the rest of its frame.
type dataFrame struct {
	id            uint32
	left, padding int32 // the second is a part of the first
	end           bool
}

func (c *Conn[T]) beginData(h header, in []byte, e *Event[T]) (n int, err error) {
	if c.isIdle(h.id) {
		return 0, errNeedsStream
	}
	n, padding := headerSize, 0
	if h.has(flagPadded) {
		if h.length == 0 {
			return 0, errFrameSize
		}
		if len(in) == n {
			return 0, nil
		}
		n, padding = n+1, int(in[n])
		if padding >= h.length {
			return 0, errPadding
		}
	}
	c.data = dataFrame{id: h.id, left: int32(headerSize + h.length - n), padding: int32(padding), end: h.has(flagEndStream)}
	c.received += h.length
	if c.received >= connWindow/2 {
		e.Reply = appendWord(e.Reply, typeWindowUpdate, 0, uint32(c.received))
		c.received = 0
	}
	if err := c.admitData(h, e); err != nil || e.Kind == Reset {
		return n, err
	}
	took, err := c.continueData(in[n:], e)
	return n + took, err
}

// admitData checks the frame that has begun against its stream.
func (c *Conn[T]) admitData(h header, e *Event[T]) error {
	s, size := c.find(h.id), int64(c.data.left-c.data.padding)
	switch {
	case s == nil && !c.hasReset(h.id), s != nil && s.inputEnded:
		return c.refuse(h.id, s, errClosed, e)
	case s == nil:
	case h.length > int(s.receiveWindow):
		return c.refuse(h.id, s, errOverWindow, e)
	case s.expected >= 0 && (size > s.expected || c.data.end && size < s.expected):
		return c.refuse(h.id, s, errLength, e)
	default:
		s.receiveWindow -= int32(h.length) - int32(size) // the data follows as it arrives
	}
	if size == 0 && (!c.data.end || s == nil) {
		return c.allowance.charge(costEmpty, e.now)
	}
	return nil
}

func (c *Conn[T]) continueData(in []byte, e *Event[T]) (int, error) {
	f := &c.data
	n := min(len(in), int(f.left))
	size := min(n, int(f.left-f.padding))
	f.left -= int32(n)
	f.padding = min(f.padding, f.left)
	end := f.end && f.left == 0
	s := c.find(f.id) // which the server may have reset since the frame began
	if s == nil || size == 0 && f.left > 0 {
		return n, nil
	}
	s.receiveWindow -= int32(size)
	if s.expected > 0 {
		s.expected -= int64(size)
	}
	s.inputEnded = end
	c.forgetIfClosed(s)
	e.Kind, e.Stream, e.Bytes, e.End = Data, s, in[:size], end
	return n, nil
}
