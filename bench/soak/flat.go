package main

import "slices"

// A gauge is something of a server's that must not grow.
type gauge struct {
	name  string
	slack int
}

// These are indexes in gauges.
const (
	rss = iota
	heap
)

// The heap rises in steps while the loops gather their spare buffers.
var gauges = [...]gauge{{"resident KiB", 8 << 10}, {"heap KiB", 1 << 10}, {"objects", 2000}, {"fds", 0}, {"goroutines", 2}}

// streamSlack is the heap's where there are streams. With so many buffers of every size in use,
// the spare ones rise and fall by megabytes from round to round. A small leak shows in the objects.
const streamSlack = 4 << 10

// siteSlack is the same for a site, whose two servers have four such loops.
const siteSlack = 2 * streamSlack

// judge compares the median of the five samples after the warm-up with the least
// of the last three. A leak raises that floor, and a late close does not.
func (g gauge) judge(samples []int) (from, to int, flat bool) {
	from = slices.Sorted(slices.Values(samples[warmUp : warmUp+5]))[2]
	to = slices.Min(samples[len(samples)-3:])
	return from, to, to <= from+g.slack
}
