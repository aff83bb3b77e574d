package h2wire

// A blockScan is how far a block of fields has arrived. Its frames stay in the input until
// the last is there, and none is looked at twice.
type blockScan struct {
	next, frames int32 // where the next frame begins, and how many came before
	begun        bool
}

// maxBlock leaves room to answer a list that is over max_header with a 431, which ends
// only its own stream.
func (c *Conn[T]) maxBlock() int { return 2*c.limits.MaxHeader + 64<<10 }

// maxFrames allows for frames of 1 KiB, on average.
func (c *Conn[T]) maxFrames() int { return c.maxBlock() >> 10 }

// readBlock takes the HEADERS at the front of in, with its CONTINUATIONs.
func (c *Conn[T]) readBlock(h header, in []byte, e *Event[T]) (int, error) {
	if h.id%2 == 0 {
		return 0, errStreamID
	}
	n := headerSize + h.length
	if !h.has(flagEndHeaders) {
		var err error
		if n, err = c.scanBlock(h, in); err != nil {
			return 0, err
		}
	}
	c.block.begun = n == 0 || n > len(in)
	if c.block.begun {
		return 0, nil
	}
	c.block = blockScan{}

	block, parent, err := fragment(h, in[headerSize:headerSize+h.length])
	if err != nil {
		return 0, err
	}
	if rest := in[headerSize+h.length : n]; len(rest) > 0 {
		e.joined = appendFragments(append(e.joined[:0], block...), rest)
		block = e.joined
	}
	if h.id > c.lastID {
		return n, c.readHead(h, block, parent, e)
	}
	return n, c.readTrailers(h, block, parent, e)
}

// scanBlock returns where the block ends, or 0 until its last frame has begun.
func (c *Conn[T]) scanBlock(first header, in []byte) (int, error) {
	b := &c.block
	b.next = max(b.next, int32(headerSize+first.length))
	for int(b.next)+headerSize <= len(in) {
		h := readHeader(in[b.next:])
		end := int(b.next) + headerSize + h.length
		switch {
		case h.kind != typeContinuation || h.id != first.id:
			return 0, errContinuation
		case h.length > MaxFrame:
			return 0, errLargeFrame
		case end > c.maxBlock():
			return 0, errLargeBlock
		case int(b.frames) >= c.maxFrames():
			return 0, errContinuations
		case h.has(flagEndHeaders):
			return end, nil
		}
		b.next = int32(end)
		b.frames++
	}
	return 0, nil
}

// fragment returns the part of a block that is in a HEADERS, and the stream that its priority names.
func fragment(h header, payload []byte) (block []byte, parent uint32, err error) {
	padding := 0
	if h.has(flagPadded) {
		if len(payload) == 0 {
			return nil, 0, errFrameSize
		}
		padding, payload = int(payload[0]), payload[1:]
	}
	if h.has(flagPriority) {
		if len(payload) < 5 {
			return nil, 0, errFrameSize
		}
		parent, payload = read31(payload), payload[5:]
	}
	if padding > len(payload) {
		return nil, 0, errPadding
	}
	return payload[:len(payload)-padding], parent, nil
}

func appendFragments(dst, frames []byte) []byte {
	for len(frames) > 0 {
		end := headerSize + readHeader(frames).length
		dst, frames = append(dst, frames[headerSize:end]...), frames[end:]
	}
	return dst
}

func (c *Conn[T]) readHead(h header, block []byte, parent uint32, e *Event[T]) error {
	c.lastID = h.id
	r := &e.fields
	r.begin(&e.Head, c.limits.MaxHeader)
	switch {
	case h.id > c.finalID || len(c.streams) >= c.limits.MaxStreams:
		r.mistake = errRefused
	case parent == h.id:
		r.mistake = errOwnParent
	}
	if err := c.decode(block, r); err != nil {
		return err
	}
	r.endHead(h.has(flagEndStream))
	if r.mistake != nil {
		return c.refuse(h.id, nil, r.mistake, e)
	}
	e.Kind, e.Bytes, e.GRPC, e.Refusal, e.End = Head, r.text, r.grpc, r.refusal, h.has(flagEndStream)
	return nil
}

func (c *Conn[T]) readTrailers(h header, block []byte, parent uint32, e *Event[T]) error {
	s, r := c.find(h.id), &e.fields
	r.begin(nil, c.limits.MaxHeader)
	switch {
	case s == nil && !c.hasReset(h.id):
		return errStreamID
	case s == nil || s.inputEnded:
		r.mistake = errClosed
	case !h.has(flagEndStream):
		r.mistake = errOpenTrailers
	case parent == h.id:
		r.mistake = errOwnParent
	case s.expected > 0:
		r.mistake = errLength
	}
	switch err := c.decode(block, r); {
	case err != nil:
		return err
	case s == nil:
		return c.allowance.charge(costEmpty, e.now)
	case r.mistake != nil:
		return c.refuse(h.id, s, r.mistake, e)
	case r.full():
		return c.refuse(h.id, s, errLargeTrailers, e)
	}
	s.inputEnded = true
	c.forgetIfClosed(s)
	e.Kind, e.Stream, e.Bytes, e.End = Trailers, s, r.text, true
	return nil
}

// decode goes through even a block that is not wanted, since that changes the table.
func (c *Conn[T]) decode(block []byte, r *fieldReader) error {
	c.fields = r
	c.decoder.SetEmitEnabled(r.mistake == nil)
	_, err := c.decoder.Write(block)
	if err != nil || c.decoder.Close() != nil {
		return errCompression
	}
	return nil
}

func (c *Conn[T]) emit(name, value string) {
	if wanted := c.fields.add(name, value); !wanted {
		c.decoder.SetEmitEnabled(false)
	}
}

// indexedField is a block of one field from the static table.
var indexedField = []byte{0x82}

// Rest follows the last Read of some input, and lets go of that and of the Event.
func (c *Conn[T]) Rest() {
	if c.fields == nil {
		return
	}
	c.fields = nil
	c.decoder.SetEmitEnabled(false)
	_, _ = c.decoder.Write(indexedField) // the decoder points into whatever it was given last
	_ = c.decoder.Close()
}
