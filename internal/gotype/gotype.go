// Package gotype answers questions about Go types, and spells types and
// identifiers, for every step of the generator. It knows nothing of a spec.
package gotype

import (
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The packages that generated code uses.
const (
	Module  = "github.com/loopgen/loopgen"
	Loop    = Module + "/runtime/loop"
	Gen     = Module + "/runtime/gen"
	Codec   = Module + "/runtime/codec"
	HTTP1   = Codec + "/http1"
	HTTPGen = Module + "/runtime/gen/httpgen"
	Pool    = Module + "/runtime/gen/pool"
	NetHTTP = Module + "/runtime/nethttp"
	TLS     = Module + "/runtime/looptls"
	Admin   = Module + "/runtime/admin"
	Program = Module + "/runtime/program"

	GRPC           = "google.golang.org/grpc"
	LoopGRPC       = Module + "/runtime/loopgrpc"
	GRPCGen        = Module + "/runtime/gen/grpcgen"
	GRPCHealth     = GRPCGen + "/grpchealth"
	GRPCReflection = GRPCGen + "/grpcreflection"
)

// Types that many signatures have.
var (
	Bytes = types.NewSlice(types.Universe.Lookup("byte").Type())
	Error = types.Universe.Lookup("error").Type()
)

// A Part is a piece of a type's spelling: a name that Pkg declares, or else
// what lies between such names.
type Part struct {
	Pkg  *types.Package
	Text string
}

// Split spells t as Go source does.
func Split(t types.Type) (parts []Part) {
	// A NUL is escaped even in a struct tag, so it can mark the packages.
	var packages []*types.Package
	text := types.TypeString(t, func(p *types.Package) string {
		packages = append(packages, p)
		return "\x00" + strconv.Itoa(len(packages)-1)
	})
	pieces := strings.Split(text, "\x00")
	parts = append(parts, Part{Text: pieces[0]})
	for _, piece := range pieces[1:] {
		number, rest, _ := strings.Cut(piece, ".")
		i, _ := strconv.Atoi(number)
		after := strings.TrimLeftFunc(rest, func(r rune) bool { return r == '_' || isAlphanumeric(r) })
		parts = append(parts, Part{packages[i], rest[:len(rest)-len(after)]}, Part{Text: after})
	}
	return parts
}

// String spells t for a message, with packages by their names.
func String(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// Args reports whether t is the named type of the package, and returns its type
// arguments.
func Args(t types.Type, path, name string) (args []types.Type, ok bool) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Name() != name || named.Obj().Pkg() == nil || named.Obj().Pkg().Path() != path {
		return nil, false
	}
	for arg := range named.TypeArgs().Types() {
		args = append(args, arg)
	}
	return args, true
}

// Is reports whether t is the named type of the package.
func Is(t types.Type, path, name string) bool {
	_, ok := Args(t, path, name)
	return ok
}

// Deref returns what t points to, or else t.
func Deref(t types.Type) (elem types.Type, pointer bool) {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		return p.Elem(), true
	}
	return t, false
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// initialisms are the words that Go writes in capitals. The list names fields of
// the generated API, so it can never change.
var initialisms = strings.Fields("API DB DNS DSN HTTP ID IP JSON RPC SQL TCP TLS TTL UDP URI URL UUID")

// Exported makes an exported identifier of any text: my-api is MyAPI.
func Exported(text string) string {
	name := Capitalized(text)
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsUpper(first) {
		return "X" + name
	}
	return name
}

// Capitalized is Exported for a part of an identifier, which may be empty or begin with a digit.
func Capitalized(text string) string {
	var b strings.Builder
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !isAlphanumeric(r) }) {
		// In dbName, the initialism is the part before the first capital.
		head := word[:len(word)-len(strings.TrimLeftFunc(word, unicode.IsLower))]
		if upper := strings.ToUpper(head); slices.Contains(initialisms, upper) {
			b.WriteString(upper + word[len(head):])
			continue
		}
		first, size := utf8.DecodeRuneInString(word)
		b.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	return b.String()
}

// Unexported makes an unexported identifier of any text, which may be a
// keyword: HTTPServer is httpServer.
func Unexported(text string) string {
	name := []rune(Exported(text))
	for i := 0; i < len(name) && unicode.IsUpper(name[i]); i++ {
		if i > 0 && i+1 < len(name) && unicode.IsLower(name[i+1]) {
			break
		}
		name[i] = unicode.ToLower(name[i])
	}
	return string(name)
}

// IsInvalid reports whether the type checker gave up on t or on a part of it.
func IsInvalid(t types.Type) bool {
	if sig, ok := t.(*types.Signature); ok { // an alias would hide it from String
		vars := slices.AppendSeq(slices.Collect(sig.Params().Variables()), sig.Results().Variables())
		return slices.ContainsFunc(vars, func(v *types.Var) bool { return IsInvalid(v.Type()) })
	}
	return strings.Contains(types.Unalias(t).String(), "invalid type")
}

// PackageName names a package that has no files yet.
func PackageName(importPath string) string {
	name := strings.ToLower(Exported(path.Base(importPath)))
	if token.IsKeyword(name) || name == "main" || name == "init" {
		name += "server"
	}
	return name
}
