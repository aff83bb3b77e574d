package stub

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/gotype"
)

// A folder is every file of a package. The planner has not seen its tests or the
// files of other platforms, but a new name must not clash with theirs.
type folder struct {
	dir      string
	pkg      *types.Package
	fset     *token.FileSet
	files    map[string]*file          // that can be added to, by path
	taken    map[string]bool           // the names of all entries, in lower case, as some file systems have them
	declared map[string]token.Position // a method as T.M
	imported map[string]token.Position // by any file
	methods  map[string]token.Position // one of each receiver's
}

// A file is one that is added to.
type file struct {
	*folder
	path   string
	source []byte    // nil if it is new
	syntax *ast.File // likewise
}

func readFolder(dir string, pkg *types.Package) (*folder, error) {
	f := &folder{
		dir: dir, pkg: pkg, fset: token.NewFileSet(), files: map[string]*file{}, taken: map[string]bool{},
		declared: map[string]token.Position{}, imported: map[string]token.Position{}, methods: map[string]token.Position{},
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, e := range entries {
		name, path := e.Name(), filepath.Join(dir, e.Name())
		f.taken[strings.ToLower(name)] = true
		if filepath.Ext(name) != ".go" || e.IsDir() || name == generate.FileName || name == builtin.ProtocolFile || name[0] == '.' || name[0] == '_' {
			continue
		}
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		syntax, err := parser.ParseFile(f.fset, path, source, parser.ParseComments|parser.SkipObjectResolution)
		if syntax.Name.Name != pkg.Name() {
			continue
		}
		f.note(syntax)
		if err == nil && !ast.IsGenerated(syntax) {
			f.files[path] = &file{f, path, source, syntax}
		}
	}
	return f, nil
}

// note records the names that a file takes.
func (f *folder) note(syntax *ast.File) {
	for _, d := range gotype.Declarations(syntax) {
		f.declared[d.Key()] = f.fset.Position(d.Pos())
		if d.Receiver != "" {
			f.methods[d.Receiver] = f.fset.Position(d.Pos())
		}
	}
	for _, spec := range syntax.Imports {
		f.imported[importName(spec)] = f.fset.Position(spec.Pos())
	}
}

// claim takes d's name, if it is free in every build.
func (f *folder) claim(d *declaration) error {
	name := nameOf(d)
	if pos, ok := f.declared[name]; ok {
		return fmt.Errorf("%s: %s is declared here, but in a test or for another build; declare it for this one, or rename it", pos, name)
	}
	if pos, ok := f.imported[name]; ok {
		return fmt.Errorf("%s: this import is named %s, so nothing else in the package can be; use another name in the spec", pos, name)
	}
	if pos, ok := f.methods[name]; ok {
		return fmt.Errorf("%s: %s has this method, but no declaration; add type %[2]s struct{}", pos, name)
	}
	f.declared[name] = token.Position{}
	return nil
}

// fileFor returns the file that declares d's owner, or else one named after that.
// With no underscore, the name cannot read as a test's or a platform's.
func (f *folder) fileFor(d *declaration) *file {
	if own := f.files[d.file]; own != nil {
		return own
	}
	base := strings.ToLower(strings.ReplaceAll(d.owner, "_", ""))
	for n, name := 2, base+".go"; ; n, name = n+1, fmt.Sprintf("%s%d.go", base, n) {
		path := filepath.Join(f.dir, name)
		if old := f.files[path]; old != nil && !bytes.Contains(old.source, []byte("//go:build")) {
			return old
		}
		if !f.taken[name] {
			f.files[path] = &file{folder: f, path: path}
			return f.files[path]
		}
	}
}

// nameOf spells a method as T.M.
func nameOf(d *declaration) string {
	if f, ok := d.object.(*types.Func); ok && f.Signature().Recv() != nil {
		return d.owner + "." + f.Name()
	}
	return d.object.Name()
}
