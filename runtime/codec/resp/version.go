package resp

func (c *Codec) inRESP3() bool { return c.resp3 }

func (c *Codec) setVersion(resp3 bool) { c.resp3 = resp3 }
