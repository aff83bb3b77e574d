package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates/scaffold"
)

// A site is where a server is to go, as it was found.
type site struct {
	given     string        // the directory as the user wrote it
	dir       string        // the same, absolute and without links
	root      string        // the directory of its module
	module    string        // the path of its module
	pkg       string        // the import path of dir
	old       *modfile.File // the module's go.mod; nil for a new module
	imports   []string      // that may need more modules than the tool does
	generated []string      // the files that the generator writes, relative to dir
	env       struct{ GOROOT, GOFLAGS, GOWORK string }
}

func survey(ctx context.Context, dir, modulePath string) (*site, error) {
	s := &site{given: dir}
	existing, err := s.resolve()
	if err != nil {
		return nil, err
	}
	env, err := goCommand(ctx, existing, nil, "env", "-json", "GOROOT", "GOFLAGS", "GOWORK")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(env), &s.env); err != nil {
		return nil, err
	}
	if s.env.GOWORK == "off" {
		s.env.GOWORK = ""
	}
	goMod, err := goCommand(ctx, existing, alone, "env", "GOMOD")
	switch {
	case err != nil:
		return nil, err
	case goMod == "":
		return nil, errors.New("loopgen needs Go modules; unset GO111MODULE")
	case goMod == os.DevNull, modulePath != "" && filepath.Dir(goMod) != s.dir:
		return s, s.startModule(modulePath)
	}
	if err := s.joinModule(goMod); err != nil {
		return nil, err
	}
	if modulePath != "" && modulePath != s.module {
		return nil, fmt.Errorf("%s is module %s already; leave out -module, or name another directory", dir, s.module)
	}
	return s, nil
}

// resolve sets dir, and returns as much of it as exists.
func (s *site) resolve() (existing string, err error) {
	if existing, err = filepath.Abs(s.given); err != nil {
		return "", err
	}
	var missing string
	for !exists(existing) && existing != filepath.Dir(existing) {
		existing, missing = filepath.Dir(existing), filepath.Join(filepath.Base(existing), missing)
	}
	if info, err := os.Stat(existing); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory", existing)
	}
	existing, err = filepath.EvalSymlinks(existing)
	s.dir = filepath.Join(existing, missing)
	return existing, err
}

func (s *site) startModule(modulePath string) error {
	if modulePath == "" {
		modulePath = moduleName(filepath.Base(s.dir), s.env.GOROOT)
	}
	s.root, s.module, s.pkg = s.dir, modulePath, modulePath
	if err := checkModulePath(modulePath, s.env.GOROOT); err != nil {
		return fmt.Errorf("-module: %w; a module path is like example.com/%s", err, plainName(path.Base(modulePath)))
	}
	return nil
}

func (s *site) joinModule(goMod string) (err error) {
	if s.old, err = readGoMod(goMod); err != nil {
		return err
	}
	s.root, s.module = filepath.Dir(goMod), s.old.Module.Mod.Path
	below, err := filepath.Rel(s.root, s.dir)
	if err != nil {
		return err
	}
	below = filepath.ToSlash(below)
	s.pkg = path.Join(s.module, below)
	if module.CheckImportPath(s.pkg) != nil || slices.Contains(strings.Split(below, "/"), "vendor") {
		return fmt.Errorf("%q cannot be a package of module %s; name a directory such as cmd/%s, or start a new module with -module",
			below, s.module, plainName(path.Base(below)))
	}
	return nil
}

// binary is the file that go build writes in dir.
func (s *site) binary() string {
	pkg, _, _ := module.SplitPathVersion(s.pkg)
	if strings.HasPrefix(s.pkg, "gopkg.in/") { // its .v2 is a part of the name
		pkg = s.pkg
	}
	return path.Base(pkg)
}

func (s *site) data() scaffold.Data {
	d := scaffold.Data{Name: s.binary(), Package: s.pkg}
	if slices.Contains([]string{"handler", "generated", "proto", "packet"}, strings.ToLower(d.Name)) {
		d.Below = "internal" // go build cannot write over a directory
	}
	return d
}

func (s *site) goMod() string { return filepath.Join(s.root, "go.mod") }
func (s *site) goSum() string { return filepath.Join(s.root, "go.sum") }

// outputs lists the files that the go command and the generator may write.
func (s *site) outputs() []string {
	files := []string{s.goMod(), s.goSum()}
	for _, name := range s.generated {
		files = append(files, filepath.Join(s.dir, filepath.FromSlash(name)))
	}
	if s.env.GOWORK != "" {
		files = append(files, s.env.GOWORK, s.env.GOWORK+".sum")
	}
	return files
}

// checkRoom refuses a directory that has one of files, or Go files that theirs
// would have to share a package with.
func (s *site) checkRoom(files []scaffold.File) error {
	names := slices.Clone(s.generated)
	for _, f := range files {
		names = append(names, f.Path)
	}
	if binary := s.binary(); slices.Contains(names, binary) || binary == "go.mod" || binary == "go.sum" {
		return fmt.Errorf("go build would write the program over %s; give it another name", binary)
	}
	names = append(names, s.binary(), spec.ShortFileName)
	if s.old == nil {
		names = append(names, "go.mod", "go.sum")
	}
	var taken []string
	for _, name := range names {
		if exists(filepath.Join(s.dir, filepath.FromSlash(name))) {
			taken = append(taken, name)
		}
		dir := filepath.Join(s.dir, filepath.FromSlash(path.Dir(name)))
		entries, err := os.ReadDir(dir)
		if err != nil && exists(dir) {
			taken = append(taken, path.Dir(name))
		}
		for _, e := range entries {
			if strings.HasSuffix(e.Name(), ".go") {
				taken = append(taken, path.Join(path.Dir(name), e.Name()))
			}
		}
	}
	if taken == nil {
		return nil
	}
	slices.Sort(taken)
	taken = slices.Compact(taken)
	if len(taken) > maxListed {
		taken = append(taken[:maxListed], "...")
	}
	return fmt.Errorf("%s already has %s\n  name a new directory, such as %s", s.given, strings.Join(taken, ", "), filepath.Join(s.given, "cmd", "server"))
}

const maxListed = 10 // files in an error

// exists is also true for a link to nothing.
func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
