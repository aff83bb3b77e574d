// Package generate takes a spec through the generator's steps.
package generate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/vet"
	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates"
)

// FileName is the name of the output, in its directory.
const FileName = "server_gen.go"

// planners has one for each thing that needs planning of its own.
var planners = []plan.Planner{httpplan.Planner{}}

// A File is a generated server that is not yet written, with the files that it needs.
// For a spec with only protocols, it has no Path, Content or Plan.
type File struct {
	Path      string // absolute
	Content   []byte
	Plan      *plan.Plan
	Protocols []*Protocol
	// Warnings are likely mistakes in the handlers, each as text for the user.
	Warnings []string

	shown      string   // Path, as a message has it
	newImports []string // that the file at Path lacked
}

// Generate returns the server that the spec at specPath describes. The build
// tags select the Go files, as they do for go build.
//
// Beside an error, the File is nil or has only the protocols that are sound. They
// are worth writing, since the handlers that are yet to be mended import them.
func Generate(specPath string, tags ...string) (*File, error) {
	in, err := open(specPath, tags)
	if err != nil {
		if in.spec != nil {
			err = errors.Join(err, in.otherMistakes())
		}
		return nil, err
	}
	protocols, err := in.describe()
	oldImports := importsOf(in.paths.Output, nil)
	file := &File{Protocols: protocols, Warnings: in.leftovers(oldImports)}
	if err != nil || !in.spec.HasServer() {
		return file, err
	}
	p, err := in.build()
	if err != nil {
		return file, err
	}
	content, err := templates.Server(p, in.specFrom(in.paths.Output))
	if err != nil {
		return file, err
	}
	file.Path, file.Content, file.Plan = in.paths.Output, content, p
	file.shown = in.paths.Shown(file.Path)
	file.newImports = slices.DeleteFunc(importsOf(file.Path, content), func(path string) bool { return slices.Contains(oldImports, path) })
	file.Warnings = append(file.Warnings, vet.Warnings(p)...)
	return file, nil
}

// otherMistakes returns those that can be found in a spec that Parse has refused.
func (in input) otherMistakes() error {
	if _, err := in.describe(); err != nil || !in.spec.HasServer() && len(in.spec.Protocols) > 0 {
		return err
	}
	if p, mistakes := in.build(); p != nil {
		return mistakes
	}
	return nil
}

// build returns a plan and its mistakes, or no plan if the code cannot be loaded.
func (in input) build() (*plan.Plan, error) {
	var errs diag.List
	checkOverwrite(in.paths.Output, in.spec.Output, &errs)
	p, err := plan.Build(in.spec, in.paths, planners, &errs)
	if err != nil {
		return nil, err
	}
	err = errors.Join(errs.Err(in.path, in.source), vet.Errors(p, in.neighbours))
	if err != nil {
		for _, warning := range vet.Excluded(p) {
			err = fmt.Errorf("%w\n%s", err, warning)
		}
	}
	return p, err
}

// Inspect loads the spec at specPath and its code, and calls inspect in place of
// planning a server. It returns the mistakes that were reported to the Checker.
func Inspect(specPath string, tags []string, inspect func(*plan.Checker)) error {
	in, err := open(specPath, tags)
	if err != nil {
		return err
	}
	if _, err := in.describe(); err != nil {
		return err
	}
	var errs diag.List
	checker, err := plan.NewChecker(in.spec, in.paths, planners, &errs)
	if err != nil {
		return err
	}
	inspect(checker)
	return errs.Err(in.path, in.source)
}

// Find returns the file that path stands for: itself, or the spec in that directory.
func Find(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return spec.Find(path)
	}
	return path, nil
}

// An input is a spec, and where it is.
type input struct {
	path   string // as the user gave it
	source []byte
	spec   *spec.Spec
	paths  plan.Paths
}

func (in input) absolute() string { return filepath.Join(in.paths.Dir, filepath.Base(in.path)) }

// specFrom returns the path of the spec as the header of a generated file has it.
func (in input) specFrom(file string) string {
	rel, err := filepath.Rel(filepath.Dir(file), in.absolute())
	if err != nil { // both are absolute, and on one volume
		rel = in.absolute()
	}
	return filepath.ToSlash(rel)
}

// open reads a spec. Beside an error, the input has what could be read of it, or
// a nil spec.
func open(specPath string, tags []string) (in input, err error) {
	in.path, err = Find(specPath)
	if err != nil {
		return in, err
	}
	in.source, err = readSpec(in.path)
	if err != nil {
		return in, err
	}
	s, mistakes := spec.Parse(in.path, in.source)
	if mistakes != nil {
		s = spec.Salvage(in.path, in.source)
	}
	if s == nil {
		return in, mistakes
	}
	in.paths, err = locate(in.path, s)
	if err != nil {
		return in, errors.Join(mistakes, err)
	}
	nameCodecs(s)
	in.spec, in.paths.Tags, in.paths.Unwritten = s, tags, map[string][]byte{}
	return in, mistakes
}

// readSpec reads one byte past the limit, for Parse to refuse.
func readSpec(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the spec: %w", err)
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, spec.MaxSize+1))
}

func locate(specPath string, s *spec.Spec) (plan.Paths, error) {
	dir, err := filepath.Abs(filepath.Dir(specPath))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // so that the go command and we agree on paths
	}
	output := filepath.Join(dir, filepath.FromSlash(s.Output.Value), FileName)
	return plan.Paths{Dir: dir, Output: output, Display: filepath.Dir(specPath)}, err
}
