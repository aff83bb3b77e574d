package generate

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
)

// checkOtherFiles refuses a file of the user's that could not be compiled with p's.
func (in input) checkOtherFiles(p *Protocol, errs *diag.List) {
	name, dir, fset := p.Spec.Name.Value, filepath.Dir(p.Path), token.NewFileSet()
	position := func(pos token.Pos) token.Position {
		at := fset.Position(pos)
		at.Filename = in.paths.Shown(at.Filename)
		return at
	}
	var generated *names
	entries, _ := os.ReadDir(dir) // it may be yet to be made
	for _, e := range entries {
		if filepath.Ext(e.Name()) != ".go" || e.Name() == builtin.ProtocolFile || strings.ContainsAny(e.Name()[:1], "._") {
			continue
		}
		file, _ := parser.ParseFile(fset, filepath.Join(dir, e.Name()), nil, parser.SkipObjectResolution) // what does parse still counts
		if file == nil || file.Name.Name == "" {
			continue
		}
		if file.Name.Name != name {
			if built, _ := build.Default.MatchFile(dir, e.Name()); built && file.Name.Name != name+"_test" {
				errs.Errorf(p.Spec.Output.Pos, "the directory of the protocol %s holds package %s", name, file.Name.Name).
					Notef(position(file.Name.Pos()), "it is declared here").
					Hintf("make that package %s, or set the protocol's output: to a directory of its own", name)
				return
			}
			continue
		}
		if generated == nil {
			own, _ := parser.ParseFile(fset, p.Path, p.Content, 0) // it has been formatted, so it parses
			generated = namesOf(own)
		}
		theirs := namesOf(file)
		for _, taken := range theirs.clashes(generated) {
			errs.Errorf(p.Spec.Name.Pos, "package %s declares %s, which the generated code needs for itself", name, taken.name).
				Notef(position(taken.pos), "%s is declared here", taken.name).Hintf("rename or remove it")
		}
	}
}

// names are those that a file takes in its package.
type names struct {
	declared map[string]token.Pos // a method or a field is T.M
	imported map[string]token.Pos
	used     map[string]bool // without a declaration; only for a file that is parsed with object resolution
}

func namesOf(file *ast.File) *names {
	n := &names{map[string]token.Pos{}, map[string]token.Pos{}, map[string]bool{}}
	for _, id := range file.Unresolved {
		n.used[id.Name] = true
	}
	for _, d := range gotype.Declarations(file) {
		if d.Name != "_" && d.Name != "init" {
			n.declared[d.Key()] = d.Pos()
		}
		if s, ok := d.Type.(*ast.StructType); ok {
			for _, f := range s.Fields.List {
				for _, id := range f.Names {
					n.declared[d.Name+"."+id.Name] = id.Pos()
				}
			}
		}
	}
	for _, s := range file.Imports {
		path, _ := strconv.Unquote(s.Path.Value)
		name := filepath.Base(path)
		if s.Name != nil {
			name = s.Name.Name
		}
		n.imported[name] = s.Pos()
	}
	return n
}

type clash struct {
	name string
	pos  token.Pos
}

// clashes lists those of n that the generated file cannot live with.
func (n *names) clashes(generated *names) (all []clash) {
	for _, name := range slices.Sorted(maps.Keys(n.declared)) {
		owner, _, isMember := strings.Cut(name, ".")
		if isMember && n.declared[owner].IsValid() { // the type itself is reported, if it clashes
			continue
		}
		hides := generated.used[name] && types.Universe.Lookup(name) != nil
		if hides || generated.declared[name].IsValid() || generated.imported[name].IsValid() {
			all = append(all, clash{name, n.declared[name]})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.imported)) {
		if generated.declared[name].IsValid() {
			all = append(all, clash{name, n.imported[name]})
		}
	}
	return all
}
