package http1

import "github.com/loopgen/loopgen/runtime/internal/httpmsg"

// encodeAmended is encode for a request that a built-in stage has seen.
func (c *Codec) encodeAmended(dst []byte, own *httpmsg.Response) ([]byte, error) {
	x := c.exchange()
	r, err := x.Amend(*own)
	if err == nil {
		dst, err = c.encodeAsIs(dst, r)
	}
	if lagging := x.Amended(); lagging {
		x.Finished()
		c.endStream(nil)
	}
	return dst, err
}

func (d *driver) Continue(part httpmsg.Response) error {
	c := (*Codec)(d)
	s := c.exchange().Scope()
	out, err := c.encodePart(s.Buffer(), &part)
	if err == nil {
		err = s.Commit(out)
	}
	if err == nil && c.wire.Complete() {
		c.finish()
	}
	return err
}
