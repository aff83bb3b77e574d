package stub

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An addedImport has an alias only if its name is taken.
type addedImport struct{ alias, path string }

func (i addedImport) String() string { return strings.TrimSpace(i.alias + " " + strconv.Quote(i.path)) }

func isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

func importPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
	return path
}

var versionSuffix = regexp.MustCompile(`[/.]v\d+$`)

// importName goes by the path, as a package's name nearly always does.
func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	return strings.TrimPrefix(path.Base(versionSuffix.ReplaceAllString(importPath(spec), "")), "go-")
}

// extend returns the file with more imports and declarations. It inserts text, and
// does not print the syntax, so that every byte of the user's stays as it is. Only
// a file that was formatted is formatted again, which sorts the new imports.
func (f *file) extend(imports []addedImport, declarations string) ([]byte, error) {
	slices.SortFunc(imports, func(a, b addedImport) int { return strings.Compare(a.path, b.path) })
	var standard, others []string
	for _, i := range imports {
		if isStandard(i.path) {
			standard = append(standard, i.String())
		} else {
			others = append(others, i.String())
		}
	}
	if f.source == nil {
		return format.Source([]byte("package " + f.pkg.Name() + importBlock(standard, others) + "\n" + declarations))
	}
	added, err := format.Source([]byte(declarations))
	if err != nil {
		return nil, err
	}
	tail := "\n" + strings.TrimSpace(string(added)) + "\n"
	if !bytes.HasSuffix(f.source, []byte("\n")) {
		tail = "\n" + tail
	}
	newline := "\n"
	if bytes.Contains(f.source, []byte("\r\n")) {
		newline = "\r\n"
	}
	var out []byte
	var done int
	for _, i := range append(f.importInsertions(standard, others), insertion{len(f.source), tail}) {
		out = append(append(out, f.source[done:i.offset]...), strings.ReplaceAll(i.text, "\n", newline)...)
		done = i.offset
	}
	if formatted, _ := format.Source(f.source); bytes.Equal(formatted, f.source) {
		return format.Source(out)
	}
	_, err = parser.ParseFile(token.NewFileSet(), f.path, out, parser.SkipObjectResolution)
	return out, err
}

func importBlock(standard, others []string) string {
	switch all := slices.Concat(standard, others); {
	case len(all) == 0:
		return ""
	case len(all) == 1:
		return "\n\nimport " + all[0]
	case len(standard) > 0 && len(others) > 0:
		return "\n\nimport (" + lines(standard) + "\n" + lines(others) + "\n)"
	default:
		return "\n\nimport (" + lines(all) + "\n)"
	}
}

func lines(imports []string) (text string) {
	for _, i := range imports {
		text += "\n\t" + i
	}
	return text
}

type insertion struct {
	offset int
	text   string
}

// importInsertions puts the standard imports before the file's own, and the others
// after them, with a blank line where the two kinds meet.
func (f *file) importInsertions(standard, others []string) []insertion {
	if len(standard)+len(others) == 0 {
		return nil
	}
	var decl *ast.GenDecl
	for _, d := range f.syntax.Decls {
		// The comment above import "C" has to stay directly above it.
		if d, ok := d.(*ast.GenDecl); ok && d.Tok == token.IMPORT && len(d.Specs) > 0 && importPath(d.Specs[0].(*ast.ImportSpec)) != "C" {
			decl = d
		}
	}
	if decl == nil {
		return []insertion{{f.endOf(f.syntax.Name), importBlock(standard, others)}}
	}
	first, last := decl.Specs[0].(*ast.ImportSpec), decl.Specs[len(decl.Specs)-1].(*ast.ImportSpec)
	before, after := insertion{offset: f.offset(first.Pos())}, insertion{f.endOf(last), lines(others)}
	if first.Doc != nil {
		before.offset = f.offset(first.Doc.Pos())
	}
	if len(standard) > 0 {
		before.text = strings.Join(standard, "\n\t") + "\n\t"
		if !isStandard(importPath(first)) {
			before.text = strings.Join(standard, "\n\t") + "\n\n\t"
		}
	}
	if len(others) > 0 && isStandard(importPath(last)) {
		after.text = "\n" + after.text
	}
	if !decl.Lparen.IsValid() {
		before.text, after.text = "(\n\t"+before.text, after.text+"\n)"
	}
	return []insertion{before, after}
}

func (f *file) offset(pos token.Pos) int { return f.fset.File(pos).Offset(pos) }

var lineComment = regexp.MustCompile(`^[ \t]*//[^\r\n]*`)

// endOf returns the offset after n, and after a comment that ends its line.
func (f *file) endOf(n ast.Node) int {
	end := f.offset(n.End())
	return end + len(lineComment.Find(f.source[end:]))
}
