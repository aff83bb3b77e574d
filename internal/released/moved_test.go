//go:build compat

package released

import (
	"archive/zip"
	"bytes"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"regexp"
	"slices"
	"testing"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/testkit"
)

// A type that moves to another package and leaves an alias breaks no program. But
// apidiff reports it, and then does not look at its members, so this file does.

var movedType = regexp.MustCompile(`^\./([^.]+)\.[^:]+: changed from (\w+)(?:\[.*\])? to (` + regexp.QuoteMeta(gotype.Module) + `/[\w/]+\.\w+)(?:\[.*\])?$`)

// isMove reports whether change is only that a type has moved behind an alias. It
// fails the test if the type has lost something on the way.
func isMove(t *testing.T, release, change string) bool {
	m := movedType.FindStringSubmatch(change)
	if m == nil {
		return false
	}
	path, name, target := gotype.Module+"/"+m[1], m[2], m[3]
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, path)
	testkit.Must(t, err)
	alias, ok := loaded[0].Types.Scope().Lookup(name).(*types.TypeName)
	if !ok {
		return false
	}
	named, ok := types.Unalias(alias.Type()).(*types.Named)
	if !ok || named.Obj().Pkg().Path()+"."+named.Obj().Name() != target {
		return false
	}
	has := members(alias)
	for _, had := range members(releasedPackage(t, release, path).Scope().Lookup(name)) {
		if !slices.Contains(has, had) {
			t.Errorf("%s.%s has moved, and lost %s", m[1], name, had)
		}
	}
	return true
}

func releasedPackage(t *testing.T, release, path string) *types.Package {
	archive, err := zip.OpenReader(release + ".api")
	testkit.Must(t, err)
	defer func() { _ = archive.Close() }()
	data, err := fs.ReadFile(archive, path+".x")
	testkit.Must(t, err)
	pkg, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), map[string]*types.Package{}, path)
	testkit.Must(t, err)
	return pkg
}

// members lists what a program can rely on in a type, with no names of packages.
func members(name types.Object) (all []string) {
	add := func(what string, t types.Type) {
		all = append(all, what+" "+types.TypeString(t, func(*types.Package) string { return "" }))
	}
	t := types.Unalias(name.Type()).(*types.Named).Origin()
	for param := range t.TypeParams().TypeParams() {
		add(fmt.Sprintf("type parameter %d of %d", param.Index()+1, t.TypeParams().Len()), param.Constraint())
	}
	if _, isStruct := t.Underlying().(*types.Struct); !isStruct {
		add("the underlying type", t.Underlying())
	}
	if types.Comparable(t) {
		all = append(all, "comparability")
	}
	for _, field := range gotype.Fields(t) {
		add("field "+field.Name(), field.Type())
	}
	for kind, receiver := range map[string]types.Type{"method ": t, "pointer method ": types.NewPointer(t)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				add(kind+method.Obj().Name(), method.Type())
			}
		}
	}
	scope := name.Pkg().Scope()
	for _, other := range scope.Names() {
		if c, ok := scope.Lookup(other).(*types.Const); ok && c.Exported() && types.Identical(c.Type(), t) {
			all = append(all, fmt.Sprintf("constant %s = %s", other, c.Val()))
		}
	}
	return all
}
