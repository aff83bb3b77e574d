package vet

import (
	"fmt"
	"go/ast"
	"go/parser"
	"path/filepath"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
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
			for _, d := range gotype.Declarations(file) {
				if missing[d.Key()] && !c.silenced(d.Ident) {
					c.excluded(d.Ident, d.Key())
				}
			}
		}
	}
}

func (c *checker) excluded(id *ast.Ident, name string) {
	d := &diag.Diagnostic{Pos: c.Position(id.Pos()), Message: fmt.Sprintf("build constraints exclude this file, so the server does not use %s", name)}
	c.found[id.Pos()] = d.Hintf("give loopgen the -tags, GOOS and GOARCH of your build, or declare %s for every build; or if it is safe, end the line with //%s", name, directive)
}
