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
	Dir     string   // the spec's directory, absolute
	Output  string   // the file to generate, absolute
	Display string   // Dir as the user gave it, for positions in messages
	Tags    []string // build tags, which select the files
	// Also has packages to load beside those of the spec's server, as a spec gives them.
	Also []string
	// Unwritten has generated files, by absolute path, to read in place of what is on disk.
	Unwritten map[string][]byte
}

// A program is the Go packages that a spec names.
type program struct {
	Paths
	fset     *token.FileSet
	packages map[string]*packages.Package // by import path
	listed   map[string]*packages.Package // with all that they import, but with no types
	output   Output
}

func load(s *spec.Spec, paths Paths) (*program, error) {
	p := &program{Paths: paths, fset: token.NewFileSet(), packages: map[string]*packages.Package{}}
	modulePath, below, err := moduleOf(filepath.Dir(paths.Output))
	if err != nil {
		return nil, err
	}
	p.output.Module, p.output.Path = modulePath, path.Join(modulePath, below)
	if err := module.CheckImportPath(p.output.Path); err != nil {
		return nil, fmt.Errorf("the output's directory cannot be a Go package: %w; rename it, or set output: to another", err)
	}
	config, done, err := paths.config()
	if err != nil {
		return nil, err
	}
	defer done()

	// Syntax comes only with the packages that are asked for, so the user's own
	// are listed first.
	patterns := p.patterns(s, p.output.Path)
	wanted := slices.Clone(patterns)
	for _, g := range s.GRPC() {
		wanted = append(wanted, GRPCPackages(g)...)
	}
	p.listed, err = list(config, wanted)
	if err != nil {
		return nil, fmt.Errorf("load the handlers: %w", err)
	}
	for path, pkg := range p.listed {
		if isOwn(pkg) && !slices.Contains(patterns, path) {
			patterns = append(patterns, path)
		}
	}
	if err := p.loadTypes(config, patterns); err != nil {
		return nil, err
	}
	if more := p.partlyLoaded(s); more != nil {
		if err := p.loadTypes(config, append(patterns, more...)); err != nil {
			return nil, err
		}
	}
	p.describeOutput()
	return p, p.checkGoVersion()
}

func (p *program) loadTypes(config packages.Config, patterns []string) error {
	config.Fset = p.fset
	config.Mode = packages.NeedName | packages.NeedFiles | packages.NeedTypes | packages.NeedSyntax | packages.NeedImports |
		packages.NeedTypesInfo | packages.NeedModule
	loaded, err := packages.Load(&config, patterns...)
	if err != nil {
		return fmt.Errorf("load the handlers: %w", err)
	}
	if len(loaded) == 0 {
		return errors.New("load the handlers: the go command lists no package; run go build to see why")
	}
	for _, pkg := range loaded {
		p.packages[pkg.PkgPath] = pkg
	}
	return nil
}

// config says how to run the go command. Call done after the last run.
func (p Paths) config() (config packages.Config, done func(), err error) {
	config, done = packages.Config{Dir: p.Dir}, func() {}
	if len(p.Unwritten) > 0 { // only Config.Overlay gives the parser a file that is not on disk
		config.Overlay = maps.Clone(p.Unwritten)
		if _, err := os.Stat(p.Output); err == nil {
			config.Overlay[p.Output] = []byte("//go:build ignore\n\npackage hidden\n")
		}
	} else {
		overlay, err := hide(p.Output)
		if err != nil {
			return config, nil, err
		}
		config.BuildFlags, done = []string{"-overlay=" + overlay}, func() { _ = os.Remove(overlay) }
	}
	if len(p.Tags) > 0 { // an empty flag would override GOFLAGS
		config.BuildFlags = append(config.BuildFlags, "-tags="+strings.Join(p.Tags, ","))
	}
	if runtime.GOOS == "windows" && os.Getenv("GOOS") == "" {
		config.Env = append(os.Environ(), "GOOS=linux") // the runtime does not build for Windows
	}
	return config, done, nil
}

// patterns returns also, and the packages of the handlers and the other types of s.
func (p *program) patterns(s *spec.Spec, also string) []string {
	patterns := []string{also}
	if slices.ContainsFunc(s.Clients, func(c spec.Client) bool { return c.Pool != nil }) {
		patterns = append(patterns, gotype.Pool)
	}
	for _, pkg := range p.named(s) {
		if path, err := p.Resolve(pkg); err == nil { // reported with the type otherwise
			patterns = append(patterns, path)
		}
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

// named lists the packages to load for s, as it gives them.
func (p Paths) named(s *spec.Spec) []string {
	named := slices.Clone(p.Also)
	for _, ref := range TypeRefs(s) {
		named = append(named, ref.Package)
	}
	return named
}

// list returns the packages and all that they import, by path, without types.
func list(config packages.Config, patterns []string) (map[string]*packages.Package, error) {
	config.Mode = packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule
	roots, err := packages.Load(&config, patterns...)
	all := map[string]*packages.Package{}
	for pkg := range packages.Postorder(roots) {
		all[pkg.PkgPath] = pkg
	}
	return all, err
}

// isOwn reports whether pkg is the user's: not the runtime's, and not a dependency's.
func isOwn(pkg *packages.Package) bool {
	return pkg.Module != nil && pkg.Module.Main && !strings.HasPrefix(pkg.PkgPath, gotype.Module+"/runtime/")
}

// importChain returns the shortest chain of imports from one package to another,
// without the first, or nil.
func (p *program) importChain(from, to string) []string {
	chains := map[string][]string{from: nil}
	for queue := []string{from}; len(queue) > 0 && chains[to] == nil; queue = queue[1:] {
		pkg := p.listed[queue[0]]
		if pkg == nil || !isOwn(pkg) {
			continue
		}
		for _, path := range slices.Sorted(maps.Keys(pkg.Imports)) {
			if _, seen := chains[path]; !seen {
				chains[path] = append(slices.Clone(chains[queue[0]]), path)
				queue = append(queue, path)
			}
		}
	}
	return chains[to]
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

// Resolve returns the import path of a package as a spec gives it.
func (p Paths) Resolve(pkg string) (string, error) {
	if !strings.HasPrefix(pkg, ".") {
		return pkg, nil
	}
	return importPathOf(filepath.Join(p.Dir, filepath.FromSlash(pkg)))
}

func importPathOf(dir string) (string, error) {
	module, below, err := moduleOf(dir)
	return path.Join(module, below), err
}

// moduleOf returns the path of dir's module, and dir's own below that. It does not
// ask the go command, because dir need not exist yet.
func moduleOf(dir string) (module, below string, err error) {
	for root := dir; ; root, below = filepath.Dir(root), path.Join(filepath.Base(root), below) {
		if content, err := os.ReadFile(filepath.Join(root, "go.mod")); err == nil {
			return modfile.ModulePath(content), below, nil
		}
		if root == filepath.Dir(root) {
			return "", "", fmt.Errorf("%s is not in a Go module; run go mod init first", dir)
		}
	}
}

// position is relative to where the user is, if pos is in the user's module.
func (p *program) position(pos token.Pos) token.Position {
	position := p.fset.Position(pos)
	position.Filename = p.Shown(position.Filename)
	return position
}

// Shown returns the path of a file as a message has it.
func (p Paths) Shown(file string) string {
	if rel, err := filepath.Rel(p.Dir, file); err == nil && strings.Count(rel, "..") <= 2 {
		return filepath.Join(p.Display, rel)
	}
	return file
}

// syntaxError returns the first one in pkg, or "".
func (p *program) syntaxError(pkg *packages.Package) string {
	for _, err := range pkg.Errors {
		if err.Kind == packages.ParseError {
			return p.Shown(err.Pos) + ": " + err.Msg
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

// TypeRefs lists every type that s names.
func TypeRefs(s *spec.Spec) []*spec.TypeRef {
	var refs []*spec.TypeRef
	pipeline := func(handlers []spec.Handler) {
		for _, h := range handlers {
			for _, part := range h.Parts() {
				refs = append(refs, handlerRef(part))
			}
		}
	}
	for _, g := range s.Groups {
		refs = append(refs, g.ChooserType, g.Rejection.Type)
	}
	for i := range s.State {
		refs = append(refs, &s.State[i].Type)
	}
	for _, service := range s.Services() {
		refs = append(refs, &service.Type)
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
		for _, u := range c.Upgrades {
			pipeline(u.Handlers)
		}
	}
	return slices.DeleteFunc(refs, func(ref *spec.TypeRef) bool { return ref == nil })
}

// Entries lists the handlers of every pipeline of s, and all that their routes name.
func Entries(s *spec.Spec) (all []spec.Handler) {
	for _, p := range s.Pipelines() {
		all = append(all, p.Handlers...)
	}
	for _, h := range all {
		all = append(all, h.Parts()[1:]...)
	}
	return all
}
