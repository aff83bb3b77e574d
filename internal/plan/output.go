package plan

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
)

// Output is the package that the server is written into.
type Output struct {
	Path, Name string
	Module     string // the path of its module
	// Declared has the package-level names of its other files, and Imported the
	// names of their imports. Tests and the files of other builds count too.
	Declared, Imported []string

	places  map[string]token.Pos // of both
	aliases []*types.Alias       // that the output can name
}

func (p *program) describeOutput() {
	o := &p.output
	o.Name, o.places = gotype.PackageName(o.Path), map[string]token.Pos{}
	if pkg := p.packages[o.Path]; pkg != nil && len(pkg.Syntax) > 0 && pkg.Name != "" {
		o.Name = pkg.Name
	}
	dir := filepath.Dir(p.Output)
	entries, _ := os.ReadDir(dir) // it may be yet to be made
	for _, e := range entries {
		name := filepath.Join(dir, e.Name())
		if name == p.Output || filepath.Ext(name) != ".go" || strings.ContainsAny(e.Name()[:1], "._") {
			continue
		}
		file, _ := parser.ParseFile(p.fset, name, nil, parser.SkipObjectResolution) // what does parse still counts
		if file != nil && file.Name.Name == o.Name {
			p.noteNames(file)
		}
	}
	o.aliases = p.findAliases()
}

// noteNames records the names that a file of the output's package takes.
func (p *program) noteNames(file *ast.File) {
	o := &p.output
	for _, d := range gotype.Declarations(file) {
		if d.Receiver == "" {
			o.Declared = append(o.Declared, d.Name)
			o.places[d.Name] = d.Pos()
		}
	}
	for _, s := range file.Imports {
		for _, name := range p.importedNames(s) {
			o.Imported = append(o.Imported, name)
			o.places[name] = s.Pos()
		}
	}
}

// importedNames returns the names that an import takes in its file.
func (p *program) importedNames(s *ast.ImportSpec) []string {
	imported, _ := strconv.Unquote(s.Path.Value)
	switch {
	case s.Name == nil && p.listed[imported] != nil:
		return []string{p.listed[imported].Name}
	case s.Name == nil:
		return []string{path.Base(imported)}
	case s.Name.Name != ".":
		return []string{s.Name.Name}
	}
	if own := p.packages[p.output.Path]; own != nil {
		for _, pkg := range own.Types.Imports() {
			if pkg.Path() == imported {
				return slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
			}
		}
	}
	return nil
}

var (
	// API has the names that the output exports, unless the user has taken them.
	API = strings.Fields("Config Main New Server")
	// predeclared has those of Go's that the output cannot do without.
	predeclared = strings.Fields("append bool byte error false int len new nil string true")
	reserved    = slices.Concat(API, predeclared)
)

// Reserves reports whether the generated code needs a name of pkg for itself.
func (o *Output) Reserves(pkg *types.Package, name string) bool {
	return pkg.Path() == o.Path && slices.Contains(reserved, name)
}

// Sees reports whether obj is exported, or is of the output's own package.
func (o *Output) Sees(obj types.Object) bool {
	return obj.Exported() || obj.Pkg() != nil && obj.Pkg().Path() == o.Path
}

func (b *builder) checkOutput() {
	isFree := func(name string) bool { return !slices.Contains(b.output.Declared, name) }
	needed := predeclared
	if !slices.ContainsFunc(API, isFree) { // a copy of an old output, which the program would go on using
		needed = reserved
	}
	for _, name := range needed {
		if !isFree(name) {
			b.clash(b.plan.Spec.Output.Pos, name)
		}
	}
}

// clash reports a name of the user's that the output has no way around.
func (b *builder) clash(pos token.Position, name string) {
	b.errs.Errorf(pos, "package %s declares %s, which the generated code needs for itself", b.output.Name, name).Once().
		Notef(b.position(b.output.places[name]), "%s is declared here", name).
		Hintf("rename it, or generate into a package of its own with output: ./generated")
}

// hides says why the output cannot name something that pkg declares, if it cannot.
func (o *Output) hides(pkg *types.Package, name string) (why, fix string) {
	internal := strings.LastIndex("/"+pkg.Path()+"/", "/internal/")
	parent := pkg.Path()[:max(internal-1, 0)]
	switch {
	case pkg.Path() == o.Path:
	case pkg.Name() == "main":
		return "is in package main, which cannot be imported", "move it to a package of its own, or remove output: to generate beside it"
	case !token.IsExported(name):
		return "is not exported", "export it, or generate into its package"
	case internal >= 0 && !strings.HasPrefix(o.Path+"/", parent+"/"):
		return "is internal to " + parent, "generate into a package below that one"
	}
	return "", ""
}

// checkName reports whether generated code can name something, with an error if not.
func (b *builder) checkName(pos token.Position, pkg *types.Package, name string) bool {
	why, fix := b.output.hides(pkg, name)
	if why == "" {
		return true
	}
	d := b.errs.Errorf(pos, "the generated code has to name %s.%s, which %s", pkg.Name(), name, why).Hintf("%s", fix)
	if obj := pkg.Scope().Lookup(name); obj != nil {
		d.Notef(b.position(obj.Pos()), "%s is declared here", name)
	}
	return false
}

// checkType reports whether generated code can spell t, with an error if not.
func (b *builder) checkType(pos token.Position, t types.Type) bool {
	_, obstacle := b.output.spell(t)
	if obstacle == nil {
		return true
	}
	if obstacle.Pkg() == nil {
		b.clash(pos, obstacle.Name())
		return false
	}
	return b.checkName(pos, obstacle.Pkg(), obstacle.Name())
}
