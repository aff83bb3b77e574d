package project

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

const (
	loopgenModule = "github.com/loopgen/loopgen"
	loopgenTool   = loopgenModule + "/cmd/loopgen"
	unreleased    = "v0.0.0-00010101000000-000000000000" // what the go command requires of a replaced module
)

// An Origin is where a module gets loopgen from. The zero one is unknown.
type Origin struct {
	version string
	replace module.Version // a directory or a fork, if any
}

// Clone returns the origin that is the source in dir.
func Clone(dir string) (Origin, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Origin{}, err
	}
	if f, err := readGoMod(filepath.Join(dir, "go.mod")); err != nil || f.Module.Mod.Path != loopgenModule {
		return Origin{}, fmt.Errorf("%s is not a clone of %s", dir, loopgenModule)
	}
	return Origin{unreleased, module.Version{Path: dir}}, nil
}

// sums returns the go.sum of a clone. A module that starts with it need not ask
// the checksum database about loopgen's dependencies.
func (o Origin) sums() []byte {
	if !filepath.IsAbs(o.replace.Path) {
		return nil
	}
	sums, _ := os.ReadFile(filepath.Join(o.replace.Path, "go.sum")) // without one, it asks
	return sums
}

// Self returns the origin of the running program.
func Self() Origin {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return Origin{}
	}
	_, file, _, _ := runtime.Caller(0)
	return originOf(info.Main, filepath.Join(file, "..", "..", ".."))
}

// originOf takes what the go command recorded of a build: the module, and the
// directory of its source, which -trimpath makes relative.
func originOf(m debug.Module, source string) Origin {
	if m.Replace != nil && !modfile.IsDirectoryPath(m.Replace.Path) {
		return Origin{m.Version, module.Version{Path: m.Replace.Path, Version: m.Replace.Version}}
	}
	// Only a download has a sum. A clone comes before its version, which names
	// a commit that may not be published.
	if m.Sum == "" && filepath.IsAbs(source) {
		if clone, err := Clone(source); err == nil {
			return clone
		}
	}
	if m.Replace == nil && semver.IsValid(m.Version) && semver.Build(m.Version) == "" { // not +dirty
		return Origin{version: m.Version}
	}
	return Origin{}
}
