package vet

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// An overlap is a pipeline that may have several requests open.
type overlap struct {
	*plan.Pipeline
	asked bool           // the spec has in_flight
	pos   token.Position // of that, or else of the listener
}

func (c *checker) overlaps() (all []overlap) {
	add := func(p *plan.Pipeline, replies spec.Replies, listener token.Position) {
		switch {
		case p == nil || p.Requests == nil || p.Requests.InFlight == 1:
		case replies.InFlightPos.IsValid():
			all = append(all, overlap{p, true, replies.InFlightPos})
		default:
			all = append(all, overlap{p, false, listener})
		}
	}
	for _, l := range c.plan.Listeners {
		add(l.Pipeline, l.Replies, l.Address.Pos)
		for _, u := range l.Switchable {
			add(u.Pipeline, u.Replies, u.Name.Pos)
		}
	}
	for _, client := range c.plan.Clients {
		add(client.Pipeline, client.Replies, client.Name.Pos)
		for _, u := range client.Switchable {
			add(u.Pipeline, u.Replies, u.Name.Pos)
		}
	}
	return all
}

func (o overlap) blocks() bool {
	return slices.ContainsFunc(o.Last().Calls(), func(c plan.Call) bool { return c.Blocks })
}

// A race is an access by a blocking method that another request's may meet.
type race struct {
	access
	other *access // nil if it is the same one, in another call
}

// checkUnaskedOverlap refuses the default of a UDP listener to code that is not ready for it.
func (c *checker) checkUnaskedOverlap() {
	for _, o := range c.overlaps() {
		if o.asked {
			continue
		}
		if races := c.races(o); len(races) > 0 {
			r := races[0]
			d := c.trace(&diag.Diagnostic{Pos: o.pos}, r.chain)
			d.Message = fmt.Sprintf("this listener serves up to %d datagrams at once, and their calls could race on %s", o.Requests.AtOnce(), r.name())
			d.Notef(c.Position(r.Pos()), "%s is %s here", r.name(), r.verb())
			c.noteOther(d, r)
			c.fail(d.Hintf("add replies: {in_flight: 1} to serve one at a time; or guard it with a mutex or an atomic, or if it is safe, add replies: {in_flight: %d}", o.Requests.AtOnce()))
		}
	}
}

// checkAskedOverlap warns of the same where the spec has chosen.
func (c *checker) checkAskedOverlap() {
	for _, o := range c.overlaps() {
		if !o.asked {
			continue
		}
		for _, r := range c.races(o) {
			if c.found[r.Pos()] != nil {
				continue
			}
			c.warn(r.Expr, r.chain, "guard it with a mutex or an atomic, or set in_flight: 1", "%s is %s off the loop while other requests use it", r.name(), r.verb())
			c.noteOther(c.found[r.Pos()].Notef(o.pos, "up to %d requests are open at once", o.Requests.AtOnce()), r)
		}
	}
}

func (c *checker) noteOther(d *diag.Diagnostic, r race) {
	if r.other != nil {
		d.Notef(c.Position(r.other.Pos()), "%s is %s here", r.other.name(), r.other.verb())
	}
}

func (a access) name() string { return types.ExprString(a.Expr) }

func (a access) verb() string {
	if a.writes() {
		return "written"
	}
	return "read"
}

// races returns one for each piece of memory, the writes first.
func (c *checker) races(o overlap) (all []race) {
	if !o.blocks() {
		return nil
	}
	pool, loop := newSurvey(c), newSurvey(c)
	for _, call := range o.Last().Calls() {
		if call.Blocks {
			pool.enter(o.Last().Type, call.Method, "runs off the loop")
		}
	}
	for _, h := range o.Handlers {
		for _, name := range onLoop(h, o.Pipeline) {
			if name != "OnOpen" && name != "OnClose" { // which come before all requests, and after
				loop.enter(h.Type, name, "runs on the loop")
			}
		}
	}
	add := func(r race) {
		if !slices.ContainsFunc(all, func(known race) bool { return known.overlaps(r.location) || c.lineOf(known.Pos()) == c.lineOf(r.Pos()) }) {
			all = append(all, r)
		}
	}
	for _, a := range pool.accesses {
		if a.writes() && !a.locked {
			add(race{access: a})
		}
	}
	writes := slices.DeleteFunc(slices.Concat(loop.accesses, loop.putOff, pool.putOff, pool.accesses), func(a access) bool { return !a.writes() })
	writes = distinct(writes)
	for _, a := range distinct(pool.accesses) {
		if i := slices.IndexFunc(writes, a.meets); i >= 0 {
			add(race{a, &writes[i]})
		}
	}
	return all
}

// distinct keeps the first of the accesses that meet the same others.
func distinct(accesses []access) []access {
	type kind struct {
		location
		locked bool
	}
	seen := map[kind]bool{}
	return slices.DeleteFunc(slices.Clone(accesses), func(a access) bool {
		known := seen[kind{a.location, a.locked}]
		seen[kind{a.location, a.locked}] = true
		return known
	})
}

// meets reports whether a can race with a write. What was taken from a store under its
// lock may well be used outside it, so beside a lock only the very same memory counts.
func (a access) meets(write access) bool {
	if a.locked || write.locked {
		return a.location == write.location && a.locked != write.locked
	}
	return a.overlaps(write.location)
}
