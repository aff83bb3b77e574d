package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/tools/go/packages"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// Paths says where things are.
type Paths struct {
	Dir     string // the spec's directory, absolute
	Output  string // the file to generate, absolute
	Display string // Dir as the user gave it, for positions in messages
}

// A program is the Go packages that a spec names.
type program struct {
	Paths
	fset     *token.FileSet
	packages map[string]*packages.Package // by import path
	output   Output
}

func load(s *spec.Spec, paths Paths) (*program, error) {
	p := &program{Paths: paths, fset: token.NewFileSet(), packages: map[string]*packages.Package{}}
	var err error
	if p.output.Path, err = importPathOf(filepath.Dir(paths.Output)); err != nil {
		return nil, err
	}
	if err := module.CheckImportPath(p.output.Path); err != nil {
		return nil, fmt.Errorf("the output's directory cannot be a Go package: %w; rename it, or set output: to another", err)
	}
	patterns := []string{p.output.Path}
	for _, ref := range typeRefs(s) {
		if path, err := p.resolve(ref.Package); err == nil { // reported with the type otherwise
			patterns = append(patterns, path)
		}
	}
	overlay, err := hide(paths.Output)
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(overlay) }()

	config := &packages.Config{
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedTypes | packages.NeedSyntax | packages.NeedImports |
			packages.NeedTypesInfo | packages.NeedModule,
		Dir: paths.Dir, Fset: p.fset, BuildFlags: []string{"-overlay=" + overlay},
	}
	if runtime.GOOS == "windows" && os.Getenv("GOOS") == "" {
		config.Env = append(os.Environ(), "GOOS=linux") // the runtime does not build for Windows
	}
	slices.Sort(patterns)
	patterns = slices.Compact(patterns)
	loaded, err := packages.Load(config, patterns...)
	if err != nil {
		return nil, fmt.Errorf("load the handlers: %w", err)
	}
	if len(loaded) == 0 {
		return nil, loadFailure(config, patterns)
	}
	for _, pkg := range loaded {
		p.packages[pkg.PkgPath] = pkg
	}
	p.describeOutput()
	return p, nil
}

// loadFailure asks the go command why it listed nothing, as when go.mod lacks
// what a handler imports. Load drops that reason when it asks for types.
func loadFailure(config *packages.Config, patterns []string) error {
	config.Mode = packages.NeedName | packages.NeedImports
	_, err := packages.Load(config, patterns...)
	return fmt.Errorf("load the handlers: %w", cmp.Or(err, errors.New("the go command lists no package; run go build to see why")))
}

// hide writes an overlay without the old output, which may be stale or broken.
// Config.Overlay would do, but takes four times as long.
func hide(file string) (overlay string, err error) {
	content, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{file: ""}})
	if err != nil {
		return "", err
	}
	f, err := os.CreateTemp("", "loopgen-*.json")
	if err != nil {
		return "", err
	}
	_, err = f.Write(content)
	return f.Name(), errors.Join(err, f.Close())
}

func (p *program) describeOutput() {
	if pkg := p.packages[p.output.Path]; pkg != nil && len(pkg.Syntax) > 0 && pkg.Name != "" {
		p.output.Name, p.output.Declared = pkg.Name, pkg.Types.Scope().Names()
		return
	}
	p.output.Name = packageName(p.output.Path)
}

// packageName names a package that has no files yet.
func packageName(importPath string) string {
	name := strings.ToLower(gotype.Exported(path.Base(importPath)))
	if token.IsKeyword(name) || name == "main" || name == "init" {
		name += "server"
	}
	return name
}

func (p *program) source() Source {
	s := Source{Fset: p.fset, Position: p.position}
	for _, path := range slices.Sorted(maps.Keys(p.packages)) {
		if pkg := p.packages[path]; pkg.Module != nil && pkg.Module.Main && !strings.HasPrefix(path, gotype.Module+"/runtime/") {
			s.Packages = append(s.Packages, pkg)
		}
	}
	return s
}

// resolve returns the import path of a package as a spec gives it.
func (p *program) resolve(pkg string) (string, error) {
	if !strings.HasPrefix(pkg, ".") {
		return pkg, nil
	}
	return importPathOf(filepath.Join(p.Dir, filepath.FromSlash(pkg)))
}

// importPathOf does not ask the go command, because dir need not exist yet.
func importPathOf(dir string) (string, error) {
	for root, below := dir, ""; ; root, below = filepath.Dir(root), path.Join(filepath.Base(root), below) {
		if content, err := os.ReadFile(filepath.Join(root, "go.mod")); err == nil {
			return path.Join(modfile.ModulePath(content), below), nil
		}
		if root == filepath.Dir(root) {
			return "", fmt.Errorf("%s is not in a Go module; run go mod init first", dir)
		}
	}
}

// position is relative to where the user is, if pos is in the user's module.
func (p *program) position(pos token.Pos) token.Position {
	position := p.fset.Position(pos)
	position.Filename = p.display(position.Filename)
	return position
}

func (p *program) display(file string) string {
	if rel, err := filepath.Rel(p.Dir, file); err == nil && strings.Count(rel, "..") <= 2 {
		return filepath.Join(p.Display, rel)
	}
	return file
}

// syntaxError returns the first one in pkg, or "".
func (p *program) syntaxError(pkg *packages.Package) string {
	for _, err := range pkg.Errors {
		if err.Kind == packages.ParseError {
			return p.display(err.Pos) + ": " + err.Msg
		}
	}
	return ""
}

// typeErrorNear returns the type error that most likely explains the declaration
// at pos. The first one may only be about what is yet to be generated.
func (p *program) typeErrorNear(pkg *packages.Package, pos token.Pos) string {
	if len(pkg.TypeErrors) == 0 {
		return "run go build to see why"
	}
	distance := func(err types.Error) token.Pos {
		if p.fset.File(err.Pos) != p.fset.File(pos) {
			return math.MaxInt32
		}
		return max(err.Pos-pos, pos-err.Pos)
	}
	err := slices.MinFunc(pkg.TypeErrors, func(a, b types.Error) int { return cmp.Compare(distance(a), distance(b)) })
	if strings.HasPrefix(err.Msg, "could not import "+gotype.Loop+" ") {
		return "the module lacks loopgen's runtime: run go get -tool " + gotype.Module + "/cmd/loopgen"
	}
	return p.position(err.Pos).String() + ": " + strings.Join(strings.Fields(err.Msg), " ")
}

// typeRefs lists every type that s names.
func typeRefs(s *spec.Spec) []*spec.TypeRef {
	var refs []*spec.TypeRef
	pipeline := func(handlers []spec.Handler) {
		for _, h := range handlers {
			refs = append(refs, handlerRef(h))
		}
	}
	for _, g := range s.Groups {
		refs = append(refs, g.ChooserType, g.Rejection.Type)
	}
	for i := range s.State {
		refs = append(refs, &s.State[i].Type)
	}
	for _, l := range s.Listeners {
		refs = append(refs, l.Acceptor)
		pipeline(l.Handlers)
		for _, u := range l.Upgrades {
			pipeline(u.Handlers)
		}
	}
	for _, c := range s.Clients {
		pipeline(c.Handlers)
	}
	return slices.DeleteFunc(refs, func(ref *spec.TypeRef) bool { return ref == nil })
}
