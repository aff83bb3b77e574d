package project

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// goVersion is that of loopgen's own go.mod. Before 1.26.2, a peer could hang
// crypto/tls, and a loop with it.
const goVersion = "1.26.2"

func readGoMod(name string) (*modfile.File, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	f, err := modfile.Parse(name, content, nil)
	if err == nil && f.Module == nil {
		err = fmt.Errorf("%s has no module line", name)
	}
	return f, err
}

// newGoMod returns the module's go.mod with loopgen as a tool. It is edited
// here because go get would ask the network about a clone.
func (s *site) newGoMod(origin Origin, p *Project) (content []byte, err error) {
	f := new(modfile.File)
	if s.old == nil {
		p.notef("Started module %s.", s.module)
		err = f.AddModuleStmt(s.module)
	} else {
		p.notef("Added package %s to the module in %s.", s.pkg, s.root)
		f, err = readGoMod(s.goMod())
	}
	if err != nil {
		return nil, err
	}
	if f.Go == nil || version.Compare("go"+f.Go.Version, "go"+goVersion) < 0 {
		if err := f.AddGoStmt(goVersion); err != nil {
			return nil, err
		}
	}
	if s.module != loopgenModule {
		if err := s.require(f, origin, p); err != nil {
			return nil, err
		}
	}
	if err := f.AddTool(loopgenTool); err != nil {
		return nil, err
	}
	f.Cleanup()
	return f.Format()
}

func (s *site) require(f *modfile.File, origin Origin, p *Project) error {
	if have := requirements(f)[loopgenModule]; have != "" {
		p.notef("It keeps the loopgen that it requires, %s.", have)
		return nil
	}
	vendor, _ := s.vendor()
	switch {
	case slices.ContainsFunc(f.Replace, func(r *modfile.Replace) bool { return r.Old == module.Version{Path: loopgenModule} }):
		p.notef("It keeps its replace of loopgen.")
		return f.AddRequire(loopgenModule, unreleased)
	case origin == Origin{}:
		return errors.New("this loopgen was built with no version that a module could require, and its source cannot be found\n" +
			"  name a clone with -replace DIR, or run go install " + loopgenTool + "@latest")
	case vendor != "" && strings.Contains(origin.replace.Path, " "):
		return fmt.Errorf("the go command cannot vendor %s, whose path has a space\n"+
			"  move that clone or link to it, and name it with -replace DIR", origin.replace.Path)
	case origin.replace.Path == "":
		p.notef("It requires loopgen %s.", origin.version)
		return f.AddRequire(loopgenModule, origin.version)
	case origin.replace.Version == "":
		p.notef("go.mod has a replace that takes loopgen from the clone in %s,\nso the module builds only where that is.", origin.replace.Path)
	default:
		p.notef("go.mod has a replace that takes loopgen from %s, as this one was.", origin.replace)
	}
	return errors.Join(f.AddRequire(loopgenModule, origin.version), f.AddReplace(loopgenModule, "", origin.replace.Path, origin.replace.Version))
}

// requirements maps each module's path to its version.
func requirements(f *modfile.File) map[string]string {
	versions := map[string]string{}
	for _, r := range f.Require {
		versions[r.Mod.Path] = r.Mod.Version
	}
	return versions
}

// download completes go.mod and go.sum for the tool and some packages, and unlike
// go mod tidy looks at nothing else. The runtime imports nothing on Windows. The tag
// adds what go mod vendor would copy.
func (s *site) download(ctx context.Context, packages ...string) error {
	args := append([]string{"list", "-mod=mod", "-tags=vendoring", loopgenTool}, packages...)
	_, err := goCommand(ctx, s.root, append([]string{"GOOS=linux"}, alone...), args...)
	if err != nil {
		return fmt.Errorf("cannot get loopgen and its dependencies: %w\n"+
			"  check the network, and that GOPROXY and GOPRIVATE are as when loopgen was installed; or name a clone with -replace DIR", err)
	}
	return nil
}

// tidy runs go mod tidy. In a module that was there before, the result is kept
// only if the requirements are the same: one that is unused may be for later.
func (s *site) tidy(ctx context.Context) error {
	if s.old == nil {
		_, err := goCommand(ctx, s.root, alone, "mod", "tidy")
		return err
	}
	// Tidy would search the network for a missing import, such as one of
	// another module in the workspace.
	if _, err := goCommand(ctx, s.root, alone, "list", "-mod=readonly", "all"); err != nil {
		return nil
	}
	before, err := readGoMod(s.goMod())
	if err != nil {
		return err
	}
	var j journal
	if err := j.watch(s.goMod(), s.goSum()); err != nil {
		return err
	}
	if _, err := goCommand(ctx, s.root, alone, "mod", "tidy"); err != nil {
		return j.undo()
	}
	after, err := readGoMod(s.goMod())
	if err == nil && !maps.Equal(requirements(before), requirements(after)) {
		return j.undo()
	}
	return err
}

// joinWorkspace lists the module in go.work, without which it would not build.
func (s *site) joinWorkspace(ctx context.Context, p *Project) error {
	if s.env.GOWORK == "" {
		return nil
	}
	p.notef("It is a part of the workspace in %s.", filepath.Dir(s.env.GOWORK))
	_, err := goCommand(ctx, s.root, nil, "work", "use", ".") // this also raises the workspace's go line
	return err
}

// noteUpgrades reports what loopgen needed a later version of.
func (s *site) noteUpgrades(p *Project) error {
	if s.old == nil {
		return nil
	}
	f, err := readGoMod(s.goMod())
	if err != nil {
		return err
	}
	var upgrades []string
	if s.old.Go != nil && s.old.Go.Version != f.Go.Version {
		upgrades = append(upgrades, fmt.Sprintf("go from %s to %s", s.old.Go.Version, f.Go.Version))
	}
	versions := requirements(f)
	for _, r := range s.old.Require {
		if now := versions[r.Mod.Path]; semver.Compare(now, r.Mod.Version) > 0 {
			upgrades = append(upgrades, fmt.Sprintf("%s from %s to %s", r.Mod.Path, r.Mod.Version, now))
		}
	}
	if upgrades != nil {
		p.notef("Upgraded %s.", strings.Join(upgrades, ", "))
	}
	return nil
}
