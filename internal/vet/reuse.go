package vet

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// checkScratchInMessages refuses a message that a blocking call could still be reading
// when the next is decoded over it. A copy of the input does not cover a codec's own memory.
func (c *checker) checkScratchInMessages() {
	for _, o := range c.overlaps() {
		in := o.Last().In
		if !o.blocks() || o.Requests.Clone != plan.CloneNothing || !gotype.Shares(in) {
			continue
		}
		s := newSurvey(c)
		var msg pointers
		for i, h := range o.Handlers[:len(o.Handlers)-1] {
			msg = s.pass(h, o.Handlers[i+1].In, msg)
		}
		held := s.reachable(msg)
		i := slices.IndexFunc(s.accesses, func(a access) bool { return a.writes() && !a.locked && slices.ContainsFunc(held, a.overlaps) })
		if i < 0 {
			continue
		}
		reuse := s.accesses[i]
		d := c.trace(&diag.Diagnostic{Pos: o.pos}, reuse.chain)
		d.Message = fmt.Sprintf("up to %d blocking calls run at once, but their %s may point into memory that is reused for the next message", o.Requests.AtOnce(), gotype.String(in))
		if reuse.Expr == nil {
			d.Notef(o.Handlers[0].Pos(), "%s reuses the memory of its messages", o.Handlers[0].Label)
		} else {
			d.Notef(c.Position(reuse.Pos()), "%s is overwritten here", reuse.name())
		}
		c.fail(d.Hintf("give %s a method Clone() %[1]s that copies what it points to, or set replies: {in_flight: 1}", gotype.String(in)))
	}
}

// pass returns the message, of type next, that h yields for msg.
func (s *survey) pass(h *plan.Handler, next types.Type, msg pointers) pointers {
	const reason = "makes the message"
	decode, stage := s.method(h.Type, "Decode"), s.method(h.Type, "OnMessage")
	switch traits := builtin.OfMethod(stage); {
	case h.Decodes && s.reusesMemory(decode):
		return s.scratchOf(decode, operand{}, nil)
	case h.Decodes:
		return s.enter(h.Type, "Decode", reason)
	case !h.Stage:
		return msg
	case !builtin.Declares(stage):
		return s.enter(h.Type, "OnMessage", reason, nil, msg)
	case traits.Copies:
		return nil
	case traits.ReadsBy != "":
		zero := []location{{root: h.Label}}
		if f := s.functions[s.method(next, traits.ReadsBy)]; f != nil {
			s.invoke(f, f.pos, &step{pos: f.pos, text: f.name + " " + reason}, []pointers{pointersTo(zero...), msg})
		}
		return s.load(zero, next)
	case types.Identical(h.In, next):
		return msg
	case !gotype.Shares(next):
		return nil
	}
	return pointersTo(s.reachable(msg)...)
}

// checkEarlyEncoding refuses an encoder that has to see the answers in the order of the
// wire, where one that is early cannot be copied to wait for its turn.
func (c *checker) checkEarlyEncoding() {
	for _, o := range c.overlaps() {
		i := slices.IndexFunc(o.Writers, (*plan.Writer).CannotCopy)
		if !o.Requests.Ordered || i < 0 {
			continue
		}
		out := o.Writers[i]
		for _, w := range o.Writers[1:] {
			name := "OnWrite"
			if w.Handler.Decodes {
				name = "Encode"
			}
			s := newSurvey(c)
			s.enter(w.Handler.Type, name, "sees each answer when it is ready")
			if change := s.firstChange(); change != nil {
				d := c.trace(&diag.Diagnostic{Pos: o.pos}, change.chain)
				d.Message = fmt.Sprintf("an answer that is early would be encoded ahead of its turn, but %s of %s keeps state from one to the next", name, w.Handler.Label)
				d.Notef(c.Position(change.Pos()), "%s is changed here", change.name())
				c.fail(d.Hintf("give %s a method Clone() %[1]s, so that it can wait unencoded; or if the order plays no part, end that line with //%s", gotype.String(out.Type), directive))
			}
		}
	}
}

// firstChange returns a write to a connection's own memory that is more than scratch, or nil.
func (s *survey) firstChange() *access {
	scratch := newScratch(s.checker)
	for i, a := range s.accesses {
		overwrites := func(b access) bool { return (b.effect == sets || b.effect == fills) && b.contains(a.location) }
		discards := func(b access) bool { return b.effect == empties && b.overlaps(a.location) }
		switch {
		case !s.isOfConnection(a.location), slices.ContainsFunc(s.accesses, discards):
		case a.effect == updates && !slices.ContainsFunc(s.accesses[:i], overwrites):
			return &a
		case a.effect == sets && !isBuffer(a.operand) && !s.isOverwrittenFirst(scratch, a.operand):
			return &a
		}
	}
	if len(s.counts) > 0 {
		return &s.counts[0]
	}
	return nil
}

// isOfConnection leaves out what connections share, which they change in any order.
func (s *survey) isOfConnection(l location) bool {
	return !l.isGlobal() && !slices.ContainsFunc(s.plan.State, func(state *plan.State) bool {
		return state.Scope != spec.ScopeConnection && state.Type.Origin().String() == l.root
	})
}

// isBuffer reports whether e is a list or a pointer, whose contents count and not itself.
func isBuffer(e operand) bool {
	t := e.info.TypeOf(e.Expr)
	return is[*types.Slice](t) || is[*types.Map](t) || is[*types.Pointer](t)
}

func (s *survey) isOverwrittenFirst(scratch *scratch, e operand) bool {
	for {
		if holder := variable(e.info, e.Expr); holder != nil && scratch.holdsNothing(holder) {
			return true
		}
		outer, ok := e.Expr.(*ast.SelectorExpr)
		if !ok || !is[*types.Struct](e.info.TypeOf(outer.X)) {
			return false
		}
		e.Expr = outer.X
	}
}
