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

func importPath(spec ast.Spec) string {
	path, _ := strconv.Unquote(spec.(*ast.ImportSpec).Path.Value) // the parser has checked it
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
// a file that was formatted is formatted again, which may align a comment.
func (f *file) extend(imports []addedImport, declarations string) ([]byte, error) {
	slices.SortFunc(imports, func(a, b addedImport) int { return strings.Compare(a.path, b.path) })
	var standard, others []addedImport
	for _, i := range imports {
		if isStandard(i.path) {
			standard = append(standard, i)
		} else {
			others = append(others, i)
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

func importBlock(standard, others []addedImport) string {
	switch all := slices.Concat(standard, others); {
	case len(all) == 0:
		return ""
	case len(all) == 1:
		return "\n\nimport " + all[0].String()
	case len(standard) > 0 && len(others) > 0:
		return "\n\nimport (" + lines(standard) + "\n" + lines(others) + "\n)"
	default:
		return "\n\nimport (" + lines(all) + "\n)"
	}
}

func lines(imports []addedImport) (text string) {
	for _, i := range imports {
		text += "\n\t" + i.String()
	}
	return text
}

type insertion struct {
	offset int
	text   string
}

// importInsertions puts each import in order among the file's own of its kind, or
// else in a group of that kind. To sort them afterwards would part some from their
// comments.
func (f *file) importInsertions(standard, others []addedImport) (all []insertion) {
	if len(standard)+len(others) == 0 {
		return nil
	}
	var decl *ast.GenDecl
	for _, d := range f.syntax.Decls {
		// The comment above import "C" has to stay directly above it.
		if d, ok := d.(*ast.GenDecl); ok && d.Tok == token.IMPORT && len(d.Specs) > 0 && importPath(d.Specs[0]) != "C" {
			decl = d
		}
	}
	if decl == nil {
		return []insertion{{f.endOf(f.syntax.Name), importBlock(standard, others)}}
	}
	start, end := f.startOf(decl.Specs[0]), f.endOf(decl.Specs[len(decl.Specs)-1])
	place := func(imports []addedImport, isStd bool, asGroup insertion) {
		kin := slices.DeleteFunc(slices.Clone(decl.Specs), func(s ast.Spec) bool { return isStandard(importPath(s)) != isStd })
		if len(kin) == 0 && len(imports) > 0 {
			all = append(all, asGroup)
			return
		}
		for _, added := range imports {
			if i := slices.IndexFunc(kin, func(s ast.Spec) bool { return importPath(s) > added.path }); i >= 0 {
				all = append(all, insertion{f.startOf(kin[i]), added.String() + "\n\t"})
			} else {
				all = append(all, insertion{f.endOf(kin[len(kin)-1]), "\n\t" + added.String()})
			}
		}
	}
	place(standard, true, insertion{start, strings.TrimSpace(lines(standard)) + "\n\n\t"})
	place(others, false, insertion{end, "\n" + lines(others)})
	slices.SortStableFunc(all, func(a, b insertion) int { return a.offset - b.offset })
	if !decl.Lparen.IsValid() {
		all = slices.Concat([]insertion{{start, "(\n\t"}}, all, []insertion{{end, "\n)"}})
	}
	return all
}

// startOf returns the offset of an import, or of the comment above it.
func (f *file) startOf(spec ast.Spec) int {
	if doc := spec.(*ast.ImportSpec).Doc; doc != nil {
		return f.offset(doc.Pos())
	}
	return f.offset(spec.Pos())
}

func (f *file) offset(pos token.Pos) int { return f.fset.File(pos).Offset(pos) }

var lineComment = regexp.MustCompile(`^[ \t]*//[^\r\n]*`)

// endOf returns the offset after n, and after a comment that ends its line.
func (f *file) endOf(n ast.Node) int {
	end := f.offset(n.End())
	return end + len(lineComment.Find(f.source[end:]))
}
