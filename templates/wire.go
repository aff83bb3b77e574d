package templates

import (
	"fmt"
	"go/types"
	"math/big"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/protoplan"
)

// A wireFile is the package of one protocol.
type wireFile struct {
	*jen.File
	*protoplan.Protocol
	reserved scope // what no local variable may be called
	arenas   []arena
	readers  map[readerOf]jen.Code // nil until it is written
	unread   []readerOf
}

// Protocol returns the source of a protocol's package, which has that import path. The
// spec's path, from the package's directory, goes in its header.
func Protocol(p *protoplan.Protocol, importPath, specPath string) ([]byte, error) {
	f := &wireFile{File: jen.NewFilePathName(importPath, p.Name), Protocol: p, readers: map[readerOf]jen.Code{}}
	f.nameImports(importPath)
	f.HeaderComment(Header(specPath))
	f.PackageComment(fmt.Sprintf("Package %s reads and writes the messages of the protocol %[1]s.", p.Name))
	f.declare("If this does not compile, the runtime is not of the generator's version.",
		code("const _ = $", wiregen("RunGoGenerateIfThisIsUndefinedV1")))
	f.declare("MaxFrame is the longest message that is read.", code("const MaxFrame = $", jen.Lit(p.MaxFrame)))
	for _, s := range p.Structs {
		f.structType(s)
	}
	for _, e := range p.Enums {
		f.enumType(e)
	}
	f.codecs()
	for len(f.unread) > 0 {
		next := f.unread[0]
		f.unread = f.unread[1:]
		f.readers[next] = f.reader(next)
	}
	f.arenaType()
	for _, s := range p.Structs {
		for _, mode := range []readMode{asFrame, measuring, inSize} {
			if reader := f.readers[readerOf{s, mode}]; reader != nil {
				f.declare(mode.comment(p), reader)
			}
		}
		if len(s.Fields) > 0 {
			f.declare("", f.writer(s))
		}
	}
	return format(f.File)
}

func (f *wireFile) declare(comment string, declaration jen.Code) {
	f.Add(comments(comment)).Add(declaration).Line()
}

// nameImports gives each package of the user's an explicit name, since its own is not known yet.
func (f *wireFile) nameImports(own string) {
	f.reserved = newScope(slices.Concat(types.Universe.Names(), strings.Fields("m s b p c v at err bad lists delimiter init"))...)
	ours := []string{"bytes", "encoding/binary", "fmt", "hash/adler32", "hash/crc32", "math", "slices", "unicode/utf8", protoplan.Wire, protoplan.Runtime}
	for _, p := range ours {
		f.ImportName(p, f.reserved.claim(path.Base(p)))
	}
	for _, use := range f.Own {
		if use.Path == own {
			f.reserved[use.Ref.Name] = true
		} else if !slices.Contains(ours, use.Path) {
			ours = append(ours, use.Path)
			f.ImportAlias(use.Path, f.reserved.claim(strings.ToLower(gotype.Exported(path.Base(use.Path)))))
		}
	}
}

// code is Go source with a part in place of each $.
func code(source string, parts ...jen.Code) *jen.Statement {
	s := jen.Null()
	for i, text := range strings.Split(source, "$") {
		if i > 0 {
			s.Add(parts[i-1])
		}
		if text != "" {
			s.Op(text)
		}
	}
	return s
}

func wiregen(name string) *jen.Statement { return jen.Qual(protoplan.Runtime, name) }

func decimal(n int64) *jen.Statement { return jen.Op(strconv.FormatInt(n, 10)) }

func hexByte(b byte) *jen.Statement { return jen.Op(fmt.Sprintf("%#02x", b)) }

// rawString is a string constant of any bytes.
func rawString(b []byte) *jen.Statement {
	if protoplan.IsText(b) {
		return jen.Lit(string(b))
	}
	var escaped strings.Builder
	for _, c := range b {
		fmt.Fprintf(&escaped, `\x%02x`, c)
	}
	return jen.Op(`"` + escaped.String() + `"`)
}

// offset is base plus n.
func offset(base jen.Code, n int64) *jen.Statement {
	switch {
	case n < 0:
		return code("$ - $", base, decimal(-n))
	case n > 0:
		return code("$ + $", base, decimal(n))
	}
	return jen.Add(base)
}

// outside tests v for being out of a range, or returns nil if it is known to be within one that is not wider.
func outside(v jen.Code, low, high, knownLow, knownHigh *big.Int) jen.Code {
	below, above := code("$ < $", v, jen.Op(low.String())), code("$ > $", v, jen.Op(high.String()))
	switch checkLow, checkHigh := low.Cmp(knownLow) > 0, high.Cmp(knownHigh) < 0; {
	case checkLow && checkHigh && low.Cmp(high) == 0:
		return code("$ != $", v, jen.Op(low.String()))
	case checkLow && checkHigh:
		return code("$ || $", below, above)
	case checkLow:
		return below
	case checkHigh:
		return above
	}
	return nil
}

// prose makes a user's text safe in a comment.
func prose(text string) string {
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text), "+build", `"+build"`)
}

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

// A wireFunc is what the functions that read and write a struct have in common.
type wireFunc struct {
	*wireFile
	s       *protoplan.Struct
	locals  scope
	anchors map[int]*lazy // the offsets of some fields, by their index
}

func (f *wireFile) newFunc(s *protoplan.Struct) wireFunc {
	return wireFunc{f, s, scope{}, map[int]*lazy{}}
}

// local returns a new variable.
func (w *wireFunc) local(want string) jen.Code { return jen.Id(w.localName(want)) }

func (w *wireFunc) localName(want string) string {
	name := w.locals.claim(want)
	for w.reserved[name] {
		name = w.locals.claim(want)
	}
	return name
}

func (w *wireFunc) lazy(g *jen.Group, want string, value func() jen.Code) *lazy {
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
	return strings.ToLower(first[:1]) + first[1:] + protoplan.GoName(rest)
}

// simple reports whether f is read and written along with the simple fields beside it.
func simple(f *protoplan.Field) bool {
	return f.Word != nil || f.If == nil && f.Role != protoplan.Data && f.Kind == protoplan.KindBytes && f.End.N > 0
}

// groupEnd returns the end of the simple fields from the ith on, which no region begins or ends among.
func (w *wireFunc) groupEnd(i, limit int) int {
	for i++; i < limit && simple(w.s.Fields[i]); i++ {
		if slices.ContainsFunc(w.s.Regions, func(r *protoplan.Region) bool { return r.First == i || r.End == i }) {
			break
		}
	}
	return i
}

// anchor keeps the offset of the ith field, should anything ask for it.
func (w *wireFunc) anchor(g *jen.Group, i int, now jen.Code) {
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
func (w *wireFunc) position(i int, more int64) jen.Code {
	if i < len(w.s.Fields) && w.s.Fields[i].Word != nil {
		i = w.s.Fields[i].Word.Fields[0].Index
	}
	for ; w.anchors[i] == nil; i-- {
		more += w.s.Fields[i-1].Bytes.Min
	}
	return offset(w.anchors[i].use(), more)
}

// wireValue is a value of n.
func wireValue(n *protoplan.Number, v *big.Int) jen.Code {
	if named := n.Enum.Named(v); named != nil {
		return jen.Id(named.Const)
	}
	if n.Bool {
		return jen.Lit(v.Sign() != 0)
	}
	return jen.Op(n.Literal(v))
}

// holds is the test of a condition, whose field has that value.
func holds(c *protoplan.Condition, value jen.Code) jen.Code {
	switch test, n := c.Test(), c.Field.Number; test {
	case "", "!":
		return code(test+"$", value)
	case "&":
		return code("$ & $ != 0", value, wireValue(n, c.Operand))
	case "!&":
		return code("$ & $ == 0", value, wireValue(n, c.Operand))
	default:
		return code("$ "+test+" $", value, wireValue(n, c.Operand))
	}
}

// among tests a tag for having one of some values.
func among(tag jen.Code, n *protoplan.Number, values []protoplan.Values) jen.Code {
	var tests []jen.Code
	goLow, goHigh := n.GoRange()
	for _, v := range values {
		from, to := code("$ >= $", tag, wireValue(n, v.Low)), code("$ <= $", tag, wireValue(n, v.High))
		switch {
		case v.Low.Cmp(v.High) == 0:
			tests = append(tests, code("$ == $", tag, wireValue(n, v.Low)))
		case v.Low.Cmp(goLow) == 0:
			tests = append(tests, to)
		case v.High.Cmp(goHigh) == 0:
			tests = append(tests, from)
		default:
			tests = append(tests, code("$ && $", from, to))
		}
	}
	return jen.Custom(jen.Options{Separator: " || "}, tests...)
}

// checkNumber refuses a value of n's Go type that n does not allow. It is known to be from low to high.
func checkNumber(g *jen.Group, n *protoplan.Number, v jen.Code, low, high *big.Int, refuse func(expected string) jen.Code) {
	if n.Bool || n.Encoding == protoplan.Float {
		return
	}
	if test := outside(v, n.Min, n.Max, low, high); test != nil {
		g.If(test).Block(refuse(protoplan.Between(n.Min, n.Max)))
	}
	if n.Enum != nil && n.Enum.Strict {
		g.If(code("!$.known()", v)).Block(refuse("a value of " + n.Enum.Name))
	}
}

// checkLength refuses an int n, which is not negative, unless it is in a span.
func checkLength(g *jen.Group, n jen.Code, allowed protoplan.Span, label string, at jen.Code, fail func(err jen.Code) jen.Code) {
	test := outside(widened(n, allowed), big.NewInt(allowed.Min), big.NewInt(allowed.Max), new(big.Int), big.NewInt(protoplan.Unbounded))
	if test == nil {
		return
	}
	high := jen.Code(decimal(allowed.Max))
	if allowed.Max >= protoplan.Unbounded {
		high = jen.Qual("math", "MaxInt32")
	}
	g.If(test).Block(fail(wiregen("WrongLength").Call(jen.Lit(label), at, widened(n, allowed), decimal(allowed.Min), high)))
}

// widened lets an int be compared with a limit that it cannot hold on every platform.
func widened(n jen.Code, allowed protoplan.Span) jen.Code {
	if allowed.Max >= 1<<31 && allowed.Max < protoplan.Unbounded {
		return code("int64($)", n)
	}
	return n
}

func byteOrder(little bool) *jen.Statement {
	if little {
		return jen.Qual("encoding/binary", "LittleEndian")
	}
	return jen.Qual("encoding/binary", "BigEndian")
}

func unsigned(bits int) string { return fmt.Sprint("uint", protoplan.Holding(bits)) }

// byteShift is the place of the ith of a number's bytes.
func byteShift(i, bytes int, little bool) int {
	if little {
		return 8 * i
	}
	return 8 * (bytes - 1 - i)
}

func shifted(v jen.Code, op string, bits int) jen.Code {
	if bits == 0 {
		return v
	}
	return code("$ "+op+" $", v, jen.Lit(bits))
}

// asType is v, which has the type from, as the type to.
func asType(to, from string, v jen.Code) jen.Code {
	if to == from {
		return v
	}
	return jen.Id(to).Call(v)
}

func mask(bits, shift int) jen.Code {
	return jen.Op(fmt.Sprintf("%#x", (^uint64(0)>>(64-bits))<<shift))
}

// numberType is the Go type of a field of Data.
func numberType(n *protoplan.Number) string {
	if n.Enum != nil {
		return n.Enum.Name
	}
	return n.GoType()
}
