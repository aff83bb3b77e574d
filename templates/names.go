package templates

import (
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// A namer allocates every name in a file. Jennifer would guess the names of
// imports, and not check them against anything else.
type namer struct {
	output  plan.Output
	global  gofile.Scope      // what a package-level name must avoid
	inFiles gofile.Scope      // the part of that which only other files' imports take
	imports map[string]string // the name of each package, by its path
	own     gofile.Scope      // the names of the output package that the code uses
	hidden  gofile.Scope      // those, as an earlier pass found them
	locals  gofile.Scope

	exported map[string]string // what each name of plan.API has become
}

func newNamer(output plan.Output, earlier *namer) *namer {
	n := &namer{
		output: output, global: gofile.NewScope(slices.Concat(output.Declared, types.Universe.Names(), []string{"init"})...),
		imports: map[string]string{}, own: gofile.Scope{}, locals: gofile.Scope{}, inFiles: gofile.Scope{},
	}
	for _, name := range output.Imported {
		n.inFiles[name] = n.inFiles[name] || !n.global[name]
		n.global[name] = true
	}
	n.exported = map[string]string{}
	for _, name := range plan.API {
		want := name
		if n.global[name] {
			want = "Generated" + name
		}
		n.exported[name] = n.global.Claim(want)
	}
	if earlier != nil {
		n.hidden = earlier.own
	}
	return n
}

// api returns one of the output's own names, which gives way to the user's.
func (n *namer) api(name string) string { return n.exported[name] }

// v is a local variable or a parameter.
func (n *namer) v(name string) *jen.Statement {
	for n.hidden[name] {
		name += "_"
	}
	n.locals[name] = true
	return jen.Id(name)
}

// qual is a name in a package that is named after the end of its path.
func (n *namer) qual(importPath, name string) *jen.Statement {
	n.imports[importPath] = path.Base(importPath)
	return jen.Qual(importPath, name)
}

func (n *namer) loop(name string) *jen.Statement { return n.qual(gotype.Loop, name) }

func (n *namer) gen(name string) *jen.Statement { return n.qual(gotype.Gen, name) }

// part is a name in one of the subpackages of gen.
func (n *namer) part(pkg, name string) *jen.Statement { return n.qual(gotype.Gen+"/"+pkg, name) }

// member is a name in one of the user's packages.
func (n *namer) member(pkg *types.Package, name string) *jen.Statement {
	if pkg.Path() == n.output.Path {
		n.own[name] = true
		return jen.Id(name)
	}
	n.imports[pkg.Path()] = pkg.Name()
	return jen.Qual(pkg.Path(), name)
}

// typ spells a type.
func (n *namer) typ(t types.Type) *jen.Statement {
	s := jen.Null()
	for _, part := range gotype.Split(n.output.Spell(t)) {
		if part.Pkg != nil {
			s.Add(n.member(part.Pkg, part.Text))
		} else if part.Text != "" {
			s.Op(part.Text)
		}
	}
	return s
}

// nameImports gives the standard library and the runtime the first choice, and
// calls a package whose name is taken after its parent too, as in apiv1.
func (n *namer) nameImports(f *jen.File) {
	taken := maps.Clone(n.global)
	maps.DeleteFunc(taken, func(name string, _ bool) bool { return n.inFiles[name] })
	maps.Copy(taken, n.locals)
	paths := slices.Sorted(maps.Keys(n.imports))
	ours := func(p string) bool {
		first, _, _ := strings.Cut(p, "/")
		return strings.HasPrefix(p, gotype.Module+"/runtime/") || !strings.Contains(first, ".") && !strings.HasPrefix(n.output.Path, first+"/") && first != n.output.Path
	}
	others := slices.DeleteFunc(slices.Clone(paths), ours)
	for _, p := range append(slices.DeleteFunc(paths, func(p string) bool { return !ours(p) }), others...) {
		name := n.imports[p]
		want := name
		if taken[name] || jen.IsReservedWord(name) {
			parent := "std"
			if strings.Contains(p, "/") {
				parent = path.Base(path.Dir(p))
			}
			want = strings.ToLower(gotype.Exported(parent)) + name
		}
		if alias := taken.Claim(want); alias == name && name == path.Base(p) {
			f.ImportName(p, name)
		} else {
			f.ImportAlias(p, alias)
		}
	}
}
