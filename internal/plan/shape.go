package plan

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// A shape is a signature that a method must have.
type shape struct {
	name            string
	text            string // of the signature, for messages
	params, results []slot
}

// A slot is one parameter or result. It is either a fixed type, or says
// something about the messages on one side of the handler.
type slot struct {
	fixed func(types.Type) bool
	side  side
	conn  bool // the type is a Conn of that side's
}

// A side is one of the four places where messages meet a handler.
type side int

const (
	sideIn      side = iota // they come from the socket's direction
	sideNext                // and go on to the next handler
	sideAccepts             // the next handler writes them
	sideOut                 // and they go on towards the socket
)

// A fact is what one method says about a side.
type fact struct {
	side   side
	typ    types.Type
	method *types.Func
	conn   bool
	pos    token.Position // in the spec
}

var (
	bytesType = types.NewSlice(types.Universe.Lookup("byte").Type())
	errorType = types.Universe.Lookup("error").Type()
)

func exactly(t types.Type) slot {
	return slot{fixed: func(u types.Type) bool { return types.Identical(t, u) }}
}

func named(path, name string) slot {
	return slot{fixed: func(t types.Type) bool { return gotype.Is(t, path, name) }}
}

var (
	aConn    = slot{side: sideOut, conn: true}
	anIn     = slot{side: sideIn}
	aNext    = slot{side: sideNext}
	aReply   = slot{side: sideAccepts}
	anOut    = slot{side: sideOut}
	anError  = exactly(errorType)
	anInt    = exactly(types.Typ[types.Int])
	aBytes   = exactly(bytesType)
	aContext = named("context", "Context")
	anAddr   = named("net", "Addr")
	aGroup   = slot{fixed: func(t types.Type) bool {
		elem, pointer := gotype.Deref(t)
		return pointer && gotype.Is(elem, gotype.Loop, "Group")
	}}
)

func event(name string) shape {
	return shape{name, "(c loop.Conn[Out]) error", []slot{aConn}, []slot{anError}}
}

var (
	decodeShape = shape{"Decode", "(in []byte, atEOF bool) (msg In, n int, err error)",
		[]slot{aBytes, exactly(types.Typ[types.Bool])}, []slot{aNext, anInt, anError}}
	encodeShape = shape{"Encode", "(dst []byte, msg Out) ([]byte, error)", []slot{aBytes, aReply}, []slot{aBytes, anError}}
	stageShape  = shape{"OnMessage", "(c loop.Conn[Out], msg In) (Next, error)", []slot{aConn, anIn}, []slot{aNext, anError}}
	writeShape  = shape{"OnWrite", "(msg Reply) (Out, error)", []slot{aReply}, []slot{anOut, anError}}
	lastShape   = shape{"OnMessage", "(c loop.Conn[Out], msg In) error", []slot{aConn, anIn}, []slot{anError}}
	serveShape  = shape{"Serve", "(ctx context.Context, msg In) (Out, error)", []slot{aContext, anIn}, []slot{anOut, anError}}
	oneWayShape = shape{"Serve", "(ctx context.Context, msg In) error", []slot{aContext, anIn}, []slot{anError}}

	eventShapes = []shape{
		event("OnOpen"),
		{"OnIdle", "(c loop.Conn[Out], kind loop.Idle) error", []slot{aConn, named(gotype.Loop, "Idle")}, []slot{anError}},
		event("OnWritable"), event("OnEOF"), event("OnShutdown"),
		{"OnError", "(c loop.Conn[Out], err error) error", []slot{aConn, anError}, []slot{anError}},
		{"OnClose", "(c loop.Conn[Out], cause error)", []slot{aConn, anError}, nil},
	}
	handlerShapes = append([]shape{decodeShape, encodeShape, lastShape, writeShape, serveShape}, eventShapes...)

	runShape     = shape{"Run", "(ctx context.Context) error", []slot{aContext}, []slot{anError}}
	chooserShape = shape{"Choose", "(g *loop.Group, peer netip.AddrPort) int", []slot{aGroup, named("net/netip", "AddrPort")}, []slot{anInt}}
	rejectShape  = shape{"Reject", "(l loop.Loop, task func()) error",
		[]slot{named(gotype.Loop, "Loop"), exactly(types.NewSignatureType(nil, nil, nil, nil, nil, false))}, []slot{anError}}
	acceptorShapes = []shape{
		{"OnListen", "(local net.Addr) error", []slot{anAddr}, []slot{anError}},
		{"OnAccept", "(remote net.Addr) error", []slot{anAddr}, []slot{anError}},
		{"OnClose", "(cause error)", []slot{anError}, nil},
	}
)

// match reports whether m has the shape, and what it then says about messages.
func (s shape) match(m *types.Func, pos token.Position) (facts []fact, ok bool) {
	sig := m.Signature()
	if sig.Variadic() || sig.Params().Len() != len(s.params) || sig.Results().Len() != len(s.results) {
		return nil, false
	}
	vars := slices.AppendSeq(slices.Collect(sig.Params().Variables()), sig.Results().Variables())
	for i, slot := range slices.Concat(s.params, s.results) {
		t := vars[i].Type()
		if slot.fixed != nil {
			if !slot.fixed(t) {
				return nil, false
			}
			continue
		}
		if slot.conn {
			args, ok := gotype.Args(t, gotype.Loop, "Conn")
			if !ok {
				return nil, false
			}
			t = args[0]
		}
		facts = append(facts, fact{slot.side, t, m, slot.conn, pos})
	}
	return facts, true
}

// methods are those of a type that the spec names, promoted ones included.
type methods struct {
	*builder
	label  string
	pos    token.Position
	typ    *types.Named
	byName map[string]*types.Func
	facts  []fact
}

func (b *builder) methodsOf(t *types.Named, label string, pos token.Position) *methods {
	m := &methods{builder: b, label: label, pos: pos, typ: t, byName: map[string]*types.Func{}}
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if f, ok := selection.Obj().(*types.Func); ok {
			m.byName[f.Name()] = f
		}
	}
	return m
}

func (m *methods) has(name string) bool { return m.byName[name] != nil }

// take checks the method, if there is one, against the shapes that it may have,
// and returns the index of the one that it does have, or -1.
func (m *methods) take(name string, pos token.Position, shapes ...shape) int {
	f := m.byName[name]
	if f == nil {
		m.checkAmbiguous(name)
		return -1
	}
	if isInvalid(f.Type()) {
		m.invalid(pos, f)
		return -1
	}
	var want []string
	for i, s := range shapes {
		if facts, ok := s.match(f, pos); ok {
			m.facts = append(m.facts, facts...)
			return i
		}
		want = append(want, name+s.text)
	}
	m.errs.Errorf(pos, "%s.%s has the wrong signature", m.label, name).Once().
		Notef(m.position(f.Pos()), "it is %s%s", name, strings.TrimPrefix(gotype.String(f.Signature()), "func")).
		Hintf("it must be %s", strings.Join(want, ", or "))
	return -1
}

// optional reports whether the type has the method, in that shape.
func (m *methods) optional(s shape) bool { return m.take(s.name, m.pos, s) == 0 }

// checkAmbiguous catches a method that two embedded types both have, which Go
// then promotes from neither, and reports whether it did.
func (m *methods) checkAmbiguous(name string) bool {
	if obj, index, _ := types.LookupFieldOrMethod(m.typ, true, nil, name); obj != nil || index == nil {
		return false
	}
	m.errs.Errorf(m.pos, "%s embeds two types that have %s, so Go promotes neither", m.label, name).
		Notef(m.position(m.typ.Obj().Pos()), "%s is declared here", m.typ.Obj().Name()).
		Hintf("give it its own %s that calls them", name)
	return true
}

// at reports an error about f.
func (m *methods) at(pos token.Position, f *types.Func, format string, args ...any) *diag.Diagnostic {
	return m.errs.Errorf(pos, format, args...).Notef(m.position(f.Pos()), "%s is declared here", f.Name())
}

// isInvalid reports whether the type checker gave up on t or on a part of it.
func isInvalid(t types.Type) bool {
	if sig, ok := t.(*types.Signature); ok { // an alias would hide it from String
		vars := slices.AppendSeq(slices.Collect(sig.Params().Variables()), sig.Results().Variables())
		return slices.ContainsFunc(vars, func(v *types.Var) bool { return isInvalid(v.Type()) })
	}
	return strings.Contains(types.Unalias(t).String(), "invalid type")
}

// synonyms are what other libraries call our methods.
var synonyms = map[string]string{
	"onconnect": "OnOpen", "ondisconnect": "OnClose", "ondata": "OnMessage", "onread": "OnMessage",
	"ontraffic": "OnMessage", "onrequest": "OnMessage", "ontimeout": "OnIdle",
}

// checkNearMisses rejects a method that looks meant for one of the shapes, since
// it would silently never be called.
func (m *methods) checkNearMisses(shapes []shape, routed map[string]bool) {
	for _, name := range slices.Sorted(maps.Keys(m.byName)) {
		f := m.byName[name]
		// Write is most likely io.Writer's, which happens to fit OnWrite.
		if routed[name] || name == "Write" || slices.ContainsFunc(shapes, func(s shape) bool { return s.name == name }) {
			continue
		}
		best, least := shape{}, 3
		for _, s := range shapes {
			distance := diag.Distance(spec.Fold(name), spec.Fold(s.name))
			if synonyms[spec.Fold(name)] == s.name {
				distance = 2
			}
			// A name that is further off must also look the part.
			if _, fits := s.match(f, m.pos); distance < least && (fits || distance <= 1 && f.Exported() && strings.HasPrefix(s.name, "On")) {
				best, least = s, distance
			}
		}
		if best.name != "" && !m.has(best.name) {
			m.at(m.pos, f, "%s has a method %s, which would never be called", m.label, name).Once().
				Hintf("did you mean %s? If not, give it a name that is less alike", best.name)
		}
	}
}
