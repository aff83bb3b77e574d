package stub

import (
	"fmt"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
)

// A writer spells declarations for one file, under that file's names for packages.
type writer struct {
	strings.Builder
	file    *file
	names   map[string]string // by import path; empty for a dot import
	imports []addedImport
}

func newWriter(f *file) *writer {
	return &writer{file: f, names: map[string]string{f.pkg.Path(): ""}}
}

// qualifier returns the file's name for pkg, and imports it if need be.
func (w *writer) qualifier(pkg *types.Package) string {
	if name, ok := w.names[pkg.Path()]; ok {
		return name
	}
	taken := map[string]bool{}
	if w.file.syntax != nil {
		for _, spec := range w.file.syntax.Imports {
			switch name := importName(spec); {
			case importPath(spec) != pkg.Path() || name == "_":
				taken[name] = true
			case spec.Name == nil:
				return pkg.Name()
			default:
				return strings.TrimPrefix(name, ".")
			}
		}
	}
	for _, name := range w.names {
		taken[name] = true
	}
	name := pkg.Name()
	for n := 2; ; n++ {
		if _, declared := w.file.declared[name]; !declared && !taken[name] {
			break
		}
		name = fmt.Sprint(pkg.Name(), n)
	}
	added := addedImport{path: pkg.Path()}
	if name != path.Base(pkg.Path()) {
		added.alias = name
	}
	w.names[pkg.Path()], w.imports = name, append(w.imports, added)
	return name
}

func (w *writer) typ(t types.Type) string { return types.TypeString(t, w.qualifier) }

// qualified spells a name of a package whose own name is the end of its path.
func (w *writer) qualified(pkg, name string) string {
	return strings.TrimPrefix(w.qualifier(types.NewPackage(pkg, path.Base(pkg)))+"."+name, ".")
}

func (w *writer) printf(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// comment wraps text at 80 columns or so.
func (w *writer) comment(text string) {
	line := "//"
	for word := range strings.SplitSeq(text, " ") {
		if len(line)+len(word) >= 80 && line != "//" {
			w.printf("%s\n", line)
			line = "//"
		}
		line += " " + word
	}
	w.printf("%s\n", line)
}

// declare writes d, and returns what it is.
func (w *writer) declare(d *declaration) string {
	name := d.object.Name()
	w.printf("\n")
	if d.doc != "" {
		w.comment(name + " " + d.doc)
	}
	switch obj := d.object.(type) {
	case *types.Const:
		w.printf("const %s %s = %s // TODO: the protocol's value\n", name, w.typ(obj.Type()), obj.Val().ExactString())
		return "const " + name
	case *types.Func:
		if obj.Signature().Recv() == nil {
			w.constructor(obj, d.owner)
			return "func " + name
		}
		w.method(obj, d)
		return "method " + nameOf(d)
	}
	w.printf("type %s %s\n", name, w.underlying(d.object.Type().Underlying()))
	return "type " + name
}

func (w *writer) underlying(t types.Type) string {
	s, ok := t.(*types.Struct)
	if !ok || s.NumFields() == 0 {
		return w.typ(t)
	}
	text := "struct {\n"
	for i := range s.NumFields() {
		if text += s.Field(i).Name() + " " + w.typ(s.Field(i).Type()); s.Tag(i) != "" {
			text += " `" + s.Tag(i) + "`"
		}
		text += "\n"
	}
	return text + "}"
}

// constructor keeps each parameter in the field of its name.
func (w *writer) constructor(f *types.Func, owner string) {
	var params, fields []string
	for p := range f.Signature().Params().Variables() {
		params, fields = append(params, p.Name()+" "+w.typ(p.Type())), append(fields, p.Name()+": "+p.Name())
	}
	w.printf("func %s(%s) *%s {\nreturn &%[3]s{%s}\n}\n", f.Name(), strings.Join(params, ", "), owner, strings.Join(fields, ", "))
}

var (
	identifier = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	longer     = map[string]string{"c": "conn", "r": "req", "g": "group", "l": "lp", "msg": "message"}
)

func (w *writer) method(f *types.Func, d *declaration) {
	sig := f.Signature()
	var results []string
	for r := range sig.Results().Variables() {
		results = append(results, w.typ(r.Type()))
	}
	// No parameter may hide a name that the body uses.
	hidden := append(identifier.FindAllString(strings.Join(results, " "), -1), "errors")
	for _, pkg := range builtin.StubImports() {
		hidden = append(hidden, path.Base(pkg))
	}
	for _, name := range w.names {
		hidden = append(hidden, name)
	}
	receiver := sig.Recv().Name()
	if slices.Contains(hidden, receiver) {
		receiver = "_"
	}
	hidden = append(hidden, receiver)
	var names, params []string
	for p := range sig.Params().Variables() {
		name := p.Name()
		if slices.Contains(hidden, name) && gotype.Is(p.Type(), gotype.Loop, "Reply") {
			name = "reply"
		}
		for name != "_" && (name == "" || slices.Contains(hidden, name)) {
			name = longer[name]
			if name == "" {
				name = "_"
			}
		}
		names, params = append(names, name), append(params, name+" "+w.typ(p.Type()))
		hidden = append(hidden, name)
	}
	w.printf("func (%s %s) %s(%s) (%s) {\n%s\n}\n",
		receiver, receiverType(sig.Recv().Type()), f.Name(), strings.Join(params, ", "), strings.Join(results, ", "), w.body(sig, names, d))
}

func receiverType(t types.Type) string {
	elem, pointer := gotype.Deref(t)
	named := elem.(*types.Named)
	text := named.Obj().Name()
	if n := named.TypeParams().Len(); n > 0 {
		text += "[" + strings.Repeat("_, ", n-1) + "_]"
	}
	if pointer {
		text = "*" + text
	}
	return text
}

// body says that the method is not implemented, in the way that its caller hears.
func (w *writer) body(sig *types.Signature, params []string, d *declaration) string {
	text, results := nameOf(d)+" is not implemented", slices.Collect(sig.Results().Variables())
	if returnsHandler(sig) {
		return w.refusingHandler(text)
	}
	if len(results) == 0 || results[len(results)-1].Type().String() != "error" {
		return fmt.Sprintf("panic(%q)", text)
	}
	var values []string
	for _, r := range results[:len(results)-1] {
		values = append(values, w.zero(r.Type()))
	}
	switch send, reply := replyOf(sig); {
	case d.codec.Stub.Error.Format != "":
		values = append(values, w.expr(d.codec.Stub.Error, text))
	case reply.Format != "" && len(results) == 1 && params[0] != "_":
		return fmt.Sprintf("return %s.%s(%s)", params[0], send, w.expr(reply, text))
	default:
		values = append(values, fmt.Sprintf("%s(%q)", w.qualified("errors", "New"), text))
	}
	return "return " + strings.Join(values, ", ")
}

// replyOf returns what a method can answer with to report an error, if anything, and
// the method of its first parameter that takes it.
func replyOf(sig *types.Signature) (send string, reply builtin.Expr) {
	if sig.Params().Len() == 0 {
		return "", builtin.Expr{}
	}
	for handle, send := range map[string]string{"Conn": "Write", "Reply": "Send"} {
		if args, ok := gotype.Args(sig.Params().At(0).Type(), gotype.Loop, handle); ok {
			return send, builtin.OfReply(args[0]).Stub.Reply
		}
	}
	return "", builtin.Expr{}
}

func (w *writer) expr(e builtin.Expr, message string) string {
	return fmt.Sprintf(e.Format, w.qualified(e.Path, e.Name), message)
}

func (w *writer) zero(t types.Type) string {
	switch u := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return w.typ(t) + "{}"
	case *types.Basic:
		switch info := u.Info(); {
		case info&types.IsString != 0:
			return `""`
		case info&types.IsBoolean != 0:
			return "false"
		case info&types.IsNumeric != 0:
			return "0"
		}
	}
	return "nil"
}
