//go:build compat

package released

import (
	"go/ast"
	"go/doc"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/testkit"
)

// exemptPackages have nothing for programs, and nor have those of runtime/gen.
var exemptPackages = []string{
	"runtime/codec/wire/wiregen", "runtime/kerneltest", "runtime/nethttp", "runtime/program",
	"templates", "templates/protocol", "templates/scaffold",
}

var notForPrograms = regexp.MustCompile(`for\s+(generated\s+code|package\s)`)

// exemptNames lists, one on each line, the packages and the exported names in the
// module at root whose comments say that they are not for programs.
func exemptNames(t *testing.T, root string) []byte {
	loaded, err := packages.Load(&packages.Config{Dir: root, Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax}, "./runtime/...")
	testkit.Must(t, err)
	all := slices.Clone(exemptPackages)
	for _, pkg := range loaded {
		path := strings.TrimPrefix(pkg.PkgPath, gotype.Module+"/")
		if strings.Contains(path, "/internal/") || slices.Contains(exemptPackages, path) {
			continue
		}
		if strings.HasPrefix(path+"/", "runtime/gen/") {
			all = append(all, path)
			continue
		}
		documented, err := doc.NewFromFiles(pkg.Fset, pkg.Syntax, pkg.PkgPath)
		testkit.Must(t, err)
		for name, comment := range comments(documented) {
			if notForPrograms.MatchString(comment) {
				all = append(all, path+"."+name)
			}
		}
	}
	slices.Sort(all)
	return []byte(strings.Join(all, "\n") + "\n")
}

// comments maps each exported name, and each Type.Method, to its comment.
func comments(pkg *doc.Package) map[string]string {
	all := map[string]string{}
	funcs, values := pkg.Funcs, slices.Concat(pkg.Consts, pkg.Vars)
	for _, typ := range pkg.Types {
		all[typ.Name] = typ.Doc
		for _, method := range typ.Methods {
			all[typ.Name+"."+method.Name] = method.Doc
		}
		funcs, values = append(funcs, typ.Funcs...), slices.Concat(values, typ.Consts, typ.Vars)
	}
	for _, f := range funcs {
		all[f.Name] = f.Doc
	}
	for _, v := range values {
		for _, line := range v.Decl.Specs {
			line := line.(*ast.ValueSpec)
			for _, name := range line.Names {
				all[name.Name] = v.Doc + line.Doc.Text()
			}
		}
	}
	return all
}
