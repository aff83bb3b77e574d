package plan

import (
	"go/token"
	"go/types"
	"iter"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A Branch is a stage that only some routes pass, as use: names it. The branches of a
// pipeline are a tree, and nil stands for its root: the way of the routes that use none.
type Branch struct {
	Within *Branch
	Stage  *Handler

	message link    // that leaves the stage
	writer  *Writer // where what is written beyond the stage starts
}

// Stages lists those of b and of the branches that it is within, in the order of a message.
func (b *Branch) Stages() (stages []*Handler) {
	for ; b != nil; b = b.Within {
		stages = append(stages, b.Stage)
	}
	slices.Reverse(stages)
	return stages
}

// Writer returns where what is written beyond the stage starts.
func (b *Branch) Writer() *Writer { return b.writer }

// A Tree is the end of a pipeline whose routes are a RoutePlanner's.
type Tree struct {
	// Owners are the last handler, and then each type that has some of its routes.
	Owners  []*Draft
	Replies spec.Replies // of the pipeline

	b        *builder
	p        *Pipeline
	before   []*Draft // the handlers but the last
	root     Branch
	accepts  link
	branches map[fork]*Branch // nil for one that has an error
}

type fork struct {
	within *Branch
	stage  spec.Identity
}

func (b *builder) newTree(p *Pipeline, drafts []*Draft, links []link, replies spec.Replies) *Tree {
	last := drafts[len(drafts)-1]
	t := &Tree{
		Owners: []*Draft{last}, Replies: replies, b: b, p: p, before: drafts[:len(drafts)-1], branches: map[fork]*Branch{},
		root: Branch{message: links[last.links[shape.SideIn]], writer: last.Writer}, accepts: links[last.links[shape.SideOut]],
	}
	for _, entry := range last.Entry.Delegates {
		if d, _ := t.attach(entry, &t.root, true); d != nil {
			d.checkDelegate()
			t.Owners, p.Delegates = append(t.Owners, d), append(p.Delegates, &d.Handler)
			p.Origins = p.Origins || len(d.Events) > 0
		}
	}
	return t
}

// attach plans a handler that follows a branch, and returns what it passes on. It
// returns nil after an error.
func (t *Tree) attach(entry spec.Handler, after *Branch, last bool) (*Draft, link) {
	d := t.b.readHandler(entry, t.before, last, false)
	if d == nil {
		return nil, link{}
	}
	drafts, before := []*Draft{d}, t.b.errs.Len()
	links := connect(drafts)
	links[d.links[shape.SideIn]], links[d.links[shape.SideOut]] = after.message, t.accepts
	links[d.links[shape.SideAccepts]].typ = t.accepts.typ
	if d.broken || !t.b.infer(drafts, links, placement{}) {
		t.b.unplaced = append(t.b.unplaced, d)
		return nil, link{}
	}
	t.b.checkLinks(d, links, t.p.Traits)
	if accepts := links[d.links[shape.SideAccepts]].typ; !types.Identical(accepts, t.accepts.typ) {
		d.MethodErrorf(d.Pos(), "OnWrite", "%s is a stage of some routes, but its OnWrite takes %s where the others write %s", d.Label, gotype.String(accepts), gotype.String(t.accepts.typ)).
			Hintf("take %s, or move it to the list of handlers", gotype.String(t.accepts.typ))
	}
	if t.b.errs.Len() > before {
		t.b.unplaced = append(t.b.unplaced, d)
		return nil, link{}
	}
	d.In, d.Writer = after.message.typ, after.writer
	return d, links[d.links[shape.SideNext]]
}

// checkDelegate refuses the methods that only the last handler itself is called by.
func (d *Draft) checkDelegate() {
	if d.Default != nil && !slices.ContainsFunc(d.RouteCalls, func(c Call) bool { return c.Method == d.Default.Method }) {
		d.MethodErrorf(d.Pos(), d.Default.Method, "%s is the type of a group, so its %s would never be called", d.Label, d.Default.Method).
			Hintf("add default: %s to the group's routes", d.Default.Method)
	}
	d.Default = nil
}

// Branch returns the way through the stages, and false if one of them has an error.
// Ways that begin with the same stages share those.
func (t *Tree) Branch(stages []spec.Handler) (way *Branch, ok bool) {
	for _, entry := range stages {
		at := fork{way, entry.Identity()}
		next, known := t.branches[at]
		if !known {
			next = t.grow(way, entry)
			t.branches[at] = next
		}
		if way = next; way == nil {
			return nil, false
		}
	}
	return way, true
}

func (t *Tree) orRoot(way *Branch) *Branch {
	if way == nil {
		return &t.root
	}
	return way
}

func (t *Tree) grow(within *Branch, entry spec.Handler) *Branch {
	d, next := t.attach(entry, t.orRoot(within), false)
	if d == nil {
		return nil
	}
	way := &Branch{Within: within, Stage: &d.Handler, message: next, writer: d.Writer}
	d.Writer.Conn = d.Writer.Conn || d.Stage || len(d.Events) > 0
	if d.Says(shape.SideAccepts) != nil {
		way.writer = &Writer{Type: d.Writer.Type, Handler: &d.Handler, Next: d.Writer, Clone: d.Writer.Clone}
		t.p.Writers = append(t.p.Writers, way.writer)
		t.writeByRoute()
	}
	t.p.Branches, t.p.Origins = append(t.p.Branches, way), true
	return way
}

// writeByRoute gives the owners one Conn for all their routes, since programs keep it and
// compare it. What it writes passes the stages of the route in hand.
func (t *Tree) writeByRoute() {
	if t.p.Last().Writer.ByRoute {
		return
	}
	w := &Writer{Type: t.root.writer.Type, ByRoute: true, Next: t.root.writer, Clone: t.root.writer.Clone, Conn: true}
	t.p.Writers = append(t.p.Writers, w)
	for _, d := range t.Owners {
		d.Writer = w
	}
}

// Message returns the type of those that come out of a branch.
func (p *Pipeline) Message(way *Branch) types.Type {
	if way == nil {
		return p.Last().In
	}
	return way.message.typ
}

// CheckTakes reports whether a method of d can be given the messages of a branch, with an
// error if not. It may take any type that they carry.
func (t *Tree) CheckTakes(d *Draft, method string, pos token.Position, way *Branch) bool {
	f, takes := d.takes[method]
	if !takes {
		return true
	}
	l := t.orRoot(way).message
	_, ok := gotype.PathTo(l.typ, f.Type)
	if !ok {
		f.Pos = pos
		t.b.mismatch(d, f, l)
	}
	return ok
}

// All lists the handlers, the stages of the branches and the delegates. Each comes after
// those that a message passes on its way there.
func (p *Pipeline) All() []*Handler {
	all := slices.Clone(p.Handlers[:len(p.Handlers)-1])
	for _, b := range p.Branches {
		all = append(all, b.Stage)
	}
	return append(all, p.Owners()...)
}

// Owners lists the last handler and its delegates.
func (p *Pipeline) Owners() []*Handler { return append([]*Handler{p.Last()}, p.Delegates...) }

// OwnedCalls yields each method that takes messages, with the one of the Owners that has it.
func (p *Pipeline) OwnedCalls() iter.Seq2[*Handler, Call] {
	return func(yield func(*Handler, Call) bool) {
		for _, h := range p.Owners() {
			for _, call := range h.Calls() {
				if !yield(h, call) {
					return
				}
			}
		}
	}
}

// Calls lists those methods.
func (p *Pipeline) Calls() (calls []Call) {
	for _, call := range p.OwnedCalls() {
		calls = append(calls, call)
	}
	return calls
}
