package spec

import (
	"fmt"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/loopgen/loopgen/internal/scalar"
)

const wantType = "a Go type such as Echo, ./handler.Echo or example.com/pkg.Echo"

var typeForm = single(shape{kind: "type", example: "./handler.Name", schema: typed("string")}, Value.typeRef)

var absolutePath = regexp.MustCompile(`^(/|~/|[A-Za-z]:)`)

// The go command takes these for sets of packages.
var packagePatterns = []string{"all", "cmd", "std", "tool", "work"}

func (v Value) typeRef() (*TypeRef, error) {
	t, err := v.line(wantType)
	if err != nil {
		return nil, err
	}
	text := t.Value
	slashed := strings.ReplaceAll(text, `\`, "/")
	relative := strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../")
	if relative {
		text = slashed
	}
	dot := strings.LastIndexByte(text, '.')
	ref := &TypeRef{Package: text[:max(dot, 0)], Name: text[dot+1:], Pos: v.Pos}

	switch {
	case absolutePath.MatchString(slashed):
		return nil, fmt.Errorf("%s is an absolute path; write one relative to the spec, as in ./handler.Echo", v.describe())
	case strings.Contains(text, "...") || slices.Contains(packagePatterns, ref.Package):
		return nil, fmt.Errorf("%s is a pattern for many packages; name one, as in ./handler.Echo", v.describe())
	case !isIdentifier(ref.Name):
		return nil, v.expected(wantType)
	case dot < 0:
		ref.Package = "."
		return ref, nil
	}

	imported := ref.Package
	if relative {
		ref.Package = path.Clean(ref.Package)
		// Only what is below the leading dots becomes part of an import path.
		imported = path.Join("module", path.Clean("/"+ref.Package))
		if first, _, _ := strings.Cut(ref.Package, "/"); first != "." && first != ".." {
			ref.Package = "./" + ref.Package
		}
	}
	if module.CheckImportPath(imported) != nil {
		return nil, fmt.Errorf("%s is not a valid import path; write the type as in ./handler.Echo or example.com/pkg.Echo", quote(ref.Package))
	}
	return ref, nil
}

func isIdentifier(s string) bool { return s != "_" && token.IsIdentifier(s) }

// A policy is a built-in word or the user's type.
type policy[W ~string] struct {
	word W
	typ  *TypeRef
}

// wordOrType takes for a type what has a package or looks like an exported Go
// name. The rest is held to the words, so that a typo in one is found here.
func wordOrType[W ~string](words ...W) form[policy[W]] {
	word := oneOf(words...)
	s := shape{kind: word.kind + " or a type", schema: anyOf(word.schema, matching(`^[A-Z]|\.`))}
	return form[policy[W]]{s, func(r *reader, key string, v Value) (p policy[W], ok bool) {
		exported := token.IsExported(v.Text) && !strings.ContainsFunc(v.Text, scalar.IsSeparator)
		hasPackage := strings.ContainsAny(strings.TrimSuffix(v.Text, "."), `./\`)
		if hasPackage || exported && indexOfWord(word.schema.Enum, v.Text) < 0 {
			p.typ, ok = typeForm.read(r, key, v)
		} else {
			p.word, ok = word.read(r, key, v)
		}
		return p, ok
	}}
}

var directoryForm = single(shape{kind: "directory", schema: typed("string")}, Value.directory)

// directory reads a relative path. It is clean, with slashes, and empty for ".".
func (v Value) directory() (Text, error) {
	if v.Kind == Scalar && v.Text == "" {
		return Text{Pos: v.Pos}, nil
	}
	t, err := v.line("a directory")
	t.Value = strings.ReplaceAll(t.Value, `\`, "/")
	switch {
	case err != nil:
		return t, err
	case absolutePath.MatchString(t.Value):
		return t, fmt.Errorf("%s is an absolute path; write one relative to the spec, as in ./generated", v.describe())
	case strings.Contains(t.Value, "..."):
		return t, fmt.Errorf("%s is a pattern for many directories; name one, as in ./generated", v.describe())
	case path.Ext(t.Value) == ".go":
		return t, fmt.Errorf("%s is a file; name the directory that it goes in", v.describe())
	}
	if t.Value = path.Clean(t.Value); t.Value == "." {
		t.Value = ""
	}
	return t, nil
}
