package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/build"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/deploy"
	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates/scaffold"
)

// HasSpec reports whether dir holds a server already.
func HasSpec(dir string) bool {
	path, err := spec.Find(dir)
	return err != nil || exists(path)
}

// AddDeployment writes the files that deploy the server in dir: all, or none.
func AddDeployment(ctx context.Context, dir string) (*Project, error) {
	s, err := survey(ctx, dir, "")
	if err != nil {
		return nil, err
	}
	if s.old == nil {
		return nil, fmt.Errorf("%s is in no module, so there is nothing to build; run go mod init there", dir)
	}
	if pkg, _ := build.ImportDir(s.dir, 0); !pkg.IsCommand() {
		return nil, fmt.Errorf("%s has no main package to deploy; add one beside the spec that calls the generated Main", dir)
	}
	path, err := spec.Find(dir)
	if err != nil {
		return nil, err
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p := new(Project)
	files, err := s.deployment(path, source, p)
	if err != nil {
		return nil, err
	}
	var taken []string
	for _, f := range files {
		if p.Files = append(p.Files, f.Path); exists(filepath.Join(s.dir, filepath.FromSlash(f.Path))) {
			taken = append(taken, f.Path)
		}
	}
	if taken != nil {
		return nil, fmt.Errorf("%s already has %s\n  move them away to have them written again", dir, strings.Join(taken, ", "))
	}
	var j journal
	for _, f := range files {
		if err := j.create(filepath.Join(s.dir, filepath.FromSlash(f.Path)), f.Content); err != nil {
			return nil, errors.Join(err, j.undo())
		}
	}
	s.noteReplacements(p)
	return p, nil
}

// deployable returns a scaffold with what a deployment needs in its spec, and
// the deployment's files.
func (s *site) deployable(files []scaffold.File, p *Project) ([]scaffold.File, error) {
	f := specIn(files)
	const (
		shutdown = "\nshutdown: {"
		delayed  = "\n# After SIGTERM it serves on for drain_delay, while load balancers turn away.\n" +
			"# A second signal stops it at once." + shutdown + "drain_delay: 5s, "
	)
	if !bytes.Contains(f.Content, []byte(shutdown)) {
		f.Content = slices.Concat(f.Content, []byte(shutdown+"timeout: 15s}\n"))
	}
	f.Content = bytes.Replace(f.Content, []byte(shutdown), []byte(delayed), 1)
	f.Content = append(f.Content, "\nadmin: {} # /healthz, /readyz and /metrics, off until -admin ADDR\n"...)
	more, err := s.deployment(filepath.Join(s.given, f.Path), f.Content, p)
	return append(files, more...), err
}

func (s *site) deployment(specPath string, source []byte, p *Project) ([]scaffold.File, error) {
	parsed, err := spec.Parse(specPath, source)
	if err != nil {
		return nil, err
	}
	below, err := filepath.Rel(s.root, s.dir)
	if err != nil {
		return nil, err
	}
	language := "go" + goVersion
	if s.old != nil && s.old.Go != nil && version.Compare("go"+s.old.Go.Version, language) > 0 {
		language = "go" + s.old.Go.Version
	}
	d, err := deploy.Render(parsed, deploy.Program{
		Name: plainName(s.binary()), Dir: filepath.ToSlash(below), Go: strings.TrimPrefix(version.Lang(language), "go"),
	})
	if err != nil {
		return nil, err
	}
	p.Notes = append(p.Notes, d.Notes...)
	return slices.DeleteFunc(d.Files, func(f scaffold.File) bool { // the user's own will do
		return f.Path == ".dockerignore" && exists(filepath.Join(s.dir, f.Path))
	}), nil
}

// noteReplacements warns of a directory that docker build would not see.
func (s *site) noteReplacements(p *Project) {
	f, err := readGoMod(s.goMod())
	if err != nil {
		return // it was read a moment ago, and the Dockerfile says the same
	}
	for _, r := range f.Replace {
		if r.New.Version == "" && !filepath.IsLocal(r.New.Path) {
			p.notef("Run go mod vendor before docker build, which cannot see %s.", r.New.Path)
		}
	}
}
