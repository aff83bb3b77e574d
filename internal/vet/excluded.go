package vet

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"path/filepath"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
)

// checkExcluded warns of a declaration that the generator would use, were its file
// not left out of this build. The output would compile with that file, and never
// call it.
func (c *checker) checkExcluded() {
	for _, pkg := range c.Packages {
		if len(pkg.IgnoredFiles) == 0 {
			continue
		}
		missing := c.Missing(c.plan.Spec, pkg.PkgPath)
		for _, name := range pkg.IgnoredFiles {
			if filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
				continue
			}
			file, _ := parser.ParseFile(c.Fset, name, nil, parser.ParseComments|parser.SkipObjectResolution) // what does parse still counts
			if file == nil || pkg.Name != "" && file.Name.Name != pkg.Name {
				continue
			}
			c.indexDirectives(file)
			for declared, id := range declarations(file) {
				if missing[declared] && !c.silenced(id) {
					c.excluded(id, declared)
				}
			}
		}
	}
}

func (c *checker) excluded(id *ast.Ident, name string) {
	d := &diag.Diagnostic{Pos: c.Position(id.Pos()), Message: fmt.Sprintf("build constraints exclude this file, so the server does not use %s", name)}
	c.found[id.Pos()] = d.Hintf("give loopgen the -tags, GOOS and GOARCH of your build, or declare %s for every build; or if it is safe, end the line with //%s", name, directive)
}

// declarations returns the types and functions of a file, with a method as T.M.
func declarations(file *ast.File) map[string]*ast.Ident {
	all := map[string]*ast.Ident{}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.TypeSpec:
			all[n.Name.Name] = n.Name
		case *ast.FuncDecl:
			name := n.Name.Name
			if n.Recv.NumFields() > 0 {
				receiver, _, _ := strings.Cut(strings.Trim(types.ExprString(n.Recv.List[0].Type), "(*)"), "[")
				name = receiver + "." + name
			}
			all[name] = n.Name
			return false
		}
		return true
	})
	return all
}
