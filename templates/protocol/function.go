package protocol

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/protoplan"
)

// A lazy is a local variable whose statements are written only if something uses it.
type lazy struct {
	name    func() string
	claimed string
	waiting []func()
}

// when adds a statement that sets the variable.
func (l *lazy) when(g *jen.Group, statement func(variable jen.Code) jen.Code) {
	slot := g.Null()
	l.waiting = append(l.waiting, func() { slot.Add(statement(jen.Id(l.claimed))) })
}

func (l *lazy) use() jen.Code {
	if l.claimed == "" {
		l.claimed = l.name()
	}
	for _, write := range l.waiting {
		write()
	}
	l.waiting = nil
	return jen.Id(l.claimed)
}

// A function is what the functions that read and write a struct have in common.
type function struct {
	*file
	s       *protoplan.Struct
	locals  gofile.Scope
	anchors map[int]*lazy // the offsets of some fields, by their index
}

func (f *file) newFunc(s *protoplan.Struct) function {
	return function{f, s, gofile.Scope{}, map[int]*lazy{}}
}

// local returns a new variable.
func (w *function) local(want string) jen.Code { return jen.Id(w.localName(want)) }

func (w *function) localName(want string) string {
	name := w.locals.Claim(want)
	for w.reserved[name] {
		name = w.locals.Claim(want)
	}
	return name
}

func (w *function) lazy(g *jen.Group, want string, value func() jen.Code) *lazy {
	l := &lazy{name: func() string { return w.localName(want) }}
	l.when(g, func(v jen.Code) jen.Code { return code("$ := $", v, value()) })
	return l
}

// nameOf is what to call a variable that is about f.
func nameOf(f *protoplan.Field) string {
	if f.Name == "_" {
		return map[protoplan.Role]string{protoplan.SizeOf: "size", protoplan.CountOf: "count", protoplan.Checksum: "sum", protoplan.Const: "magic", protoplan.Padding: "padding"}[f.Role]
	}
	first, rest, _ := strings.Cut(f.Name, "_")
	return strings.ToLower(first[:1]) + first[1:] + gotype.Capitalized(rest)
}

// simple reports whether f is read and written along with the simple fields beside it.
func simple(f *protoplan.Field) bool {
	return f.Word != nil || f.If == nil && f.Role != protoplan.Data && f.Kind == protoplan.KindBytes && f.End.N > 0
}

// groupEnd returns the end of the simple fields from the ith on, or limit if that is sooner.
func (w *function) groupEnd(i, limit int) int {
	for i < limit && simple(w.s.Fields[i]) {
		i++
	}
	return i
}

// anchor keeps the offset of the ith field, should anything ask for it.
func (w *function) anchor(g *jen.Group, i int, now jen.Code) {
	name := "start"
	if i == len(w.s.Fields) {
		name = "end"
	} else if i > 0 {
		name = nameOf(w.s.Fields[i]) + "At"
	}
	if w.anchors[i] == nil {
		w.anchors[i] = w.lazy(g, name, func() jen.Code { return now })
	}
}

// position returns the offset of the ith field, or of its word, and then some bytes.
func (w *function) position(i int, more int64) jen.Code {
	if i < len(w.s.Fields) && w.s.Fields[i].Word != nil {
		i = w.s.Fields[i].Word.Fields[0].Index
	}
	for ; w.anchors[i] == nil; i-- {
		more += w.s.Fields[i-1].Bytes.Min
	}
	return offset(w.anchors[i].use(), more)
}
