// Package generate takes a spec through the generator's steps.
package generate

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/vet"
	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates"
)

// FileName is the name of the output, in its directory.
const FileName = "server_gen.go"

// A File is a generated server that is not yet written.
type File struct {
	Path    string // absolute
	Content []byte
	Plan    *plan.Plan
	// Warnings are likely mistakes in the handlers, each as text for the user.
	Warnings []string
}

// Generate returns the server that the spec at specPath describes.
func Generate(specPath string) (*File, error) {
	s, source, paths, err := open(specPath)
	if err != nil {
		return nil, err
	}
	var errs diag.List
	checkOverwrite(paths.Output, s, &errs)
	p, err := plan.Build(s, paths, &errs)
	if err != nil {
		return nil, err
	}
	if err := errs.Err(specPath, source); err != nil {
		return nil, err
	}
	fromOutput, err := filepath.Rel(filepath.Dir(paths.Output), filepath.Join(paths.Dir, filepath.Base(specPath)))
	if err != nil {
		return nil, err
	}
	content, err := templates.Server(p, filepath.ToSlash(fromOutput))
	return &File{paths.Output, content, p, vet.Warnings(p)}, err
}

// Gaps returns the declarations that the spec at specPath needs and the code lacks.
func Gaps(specPath string) ([]*plan.Gap, error) {
	s, source, paths, err := open(specPath)
	if err != nil {
		return nil, err
	}
	var errs diag.List
	gaps, err := plan.Gaps(s, paths, &errs)
	if err != nil {
		return nil, err
	}
	return gaps, errs.Err(specPath, source)
}

func open(specPath string) (s *spec.Spec, source []byte, paths plan.Paths, err error) {
	if source, err = readSpec(specPath); err == nil {
		s, err = spec.Parse(specPath, source)
	}
	if err == nil {
		paths, err = locate(specPath, s)
	}
	return s, source, paths, err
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
