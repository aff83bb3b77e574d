package exchange

// count adds a response to the metrics. It searches only if the response is of
// another kind than the one before.
func (x *Exchange) count(status int) {
	route := x.head.number()
	if route != Unmatched && x.head.pattern() == "" { // a group's fallback
		route = Unmatched
	}
	if x.meter.Route != route || x.meter.Status != status {
		x.meter = x.meter.Site.Find(route, x.head.pattern(), status)
	}
	x.meter.Add()
}
