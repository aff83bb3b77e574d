package http1

// count records the final head of a response, if the server has admin.
func (c *Codec) count(status int) {
	if c.meter == nil {
		return
	}
	if route := c.head.matched(); route != nil {
		c.meter.Answered(int(c.head.route), route.Pattern, status)
	} else {
		c.meter.Answered(0, "", status)
	}
}
