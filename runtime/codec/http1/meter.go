package http1

// count records the final head of a response, for the metrics and the access log.
func (c *Codec) count(status int) {
	if c.meter != nil {
		c.countIn(status)
	}
	if c.entry != nil {
		c.entry.answered(status)
	}
}

// countIn searches only if the response is of another kind than the one before.
func (c *Codec) countIn(status int) {
	if route := int(max(c.head.route, Unmatched)); c.meter.Route != route || c.meter.Status != status {
		c.meter = c.meter.Site.Find(route, Request{h: &c.head}.Pattern(), status)
	}
	c.meter.Add()
}
