package exchange

import "github.com/loopgen/loopgen/runtime/internal/meter"

// findMeter returns the counter of a response that may be of another kind than the one before.
func (x *Exchange) findMeter(status int) *meter.Answers {
	route, pattern := x.head.number(), x.head.pattern()
	if pattern == "" { // a group's fallback
		route = Unmatched
	}
	if x.meter.Route != route || x.meter.Status != status {
		x.meter = x.meter.Site.Find(route, pattern, status)
	}
	return x.meter
}
