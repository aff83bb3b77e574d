package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates/scaffold"
)

// Options say what to create.
type Options struct {
	Dir      string
	Template string // one of scaffold.Names
	Module   string // the path of a new module; "" joins the one around Dir, or is named after Dir
	Origin   Origin // for a module that does not require loopgen yet
	Deploy   bool   // also write the files that deploy it
	Progress io.Writer
}

// A Project is a server that Create has made.
type Project struct {
	Files  []string // written in Dir, with slashes
	Notes  []string // what else was done
	Before []string // commands that have to run before it builds
	Try    string   // a command that talks to the server
}

func (p *Project) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// Create makes a server that builds and passes its test. It overwrites no file.
// If it fails, or ctx ends, it takes back what it has done.
func Create(ctx context.Context, o Options) (*Project, error) {
	s, err := survey(ctx, o.Dir, o.Module)
	if err != nil {
		return nil, err
	}
	source, err := scaffold.Render(o.Template, s.data())
	if err != nil {
		return nil, err
	}
	files := source.Files
	if !exists(filepath.Join(s.dir, ".gitignore")) { // a new repository often has one
		files = append(files, scaffold.File{Path: ".gitignore", Content: []byte("/" + s.binary() + "\n")})
	}
	p := &Project{Try: source.Try}
	if err := s.readSpec(files); err != nil {
		return nil, err
	}
	if o.Deploy {
		s.imports = append(s.imports, loopgenModule+"/runtime/admin")
		if files, err = s.deployable(files, p); err != nil {
			return nil, err
		}
	}
	if err := s.checkRoom(files); err != nil {
		return nil, err
	}
	goMod, err := s.newGoMod(o.Origin, p)
	if err != nil {
		return nil, err
	}
	module := map[string][]byte{s.goMod(): goMod}
	if s.old == nil {
		module[s.goSum()] = o.Origin.sums()
	}
	_, _ = fmt.Fprintln(o.Progress, "Getting loopgen and generating the server. The first time takes a moment.")
	pristine := s.vendorIsPristine(ctx)

	var j journal
	if err := s.build(ctx, &j, files, module, p); err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		if undoErr := j.undo(); undoErr != nil {
			return nil, fmt.Errorf("%w\nand not all could be taken back:\n%w", err, undoErr)
		}
		return nil, fmt.Errorf("%w\nnothing was changed", err)
	}
	s.updateVendor(ctx, pristine, p)
	if o.Deploy {
		s.noteReplacements(p)
	}
	return p, nil
}

// readSpec notes what generating a scaffold will write, and what it needs first.
func (s *site) readSpec(files []scaffold.File) error {
	parsed, err := spec.Parse(spec.FileName, specIn(files).Content)
	if err != nil {
		return err
	}
	for _, p := range parsed.Protocols {
		s.generated = append(s.generated, path.Join(p.Output.Value, builtin.ProtocolFile))
	}
	s.generated = append(s.generated, path.Join(parsed.Output.Value, generate.FileName))
	if len(parsed.Protocols) == 0 { // or the go command would look for their packages on the network
		s.imports = append(s.imports, s.data().Import("handler"))
	}
	for _, g := range parsed.GRPC() {
		s.imports = append(append(s.imports, gotype.GRPCGen), plan.GRPCPackages(g)...)
	}
	return nil
}

func specIn(files []scaffold.File) *scaffold.File {
	return &files[slices.IndexFunc(files, func(f scaffold.File) bool { return f.Path == spec.FileName })]
}

// build is all that the journal can take back.
func (s *site) build(ctx context.Context, j *journal, files []scaffold.File, module map[string][]byte, p *Project) error {
	for _, f := range files {
		if err := j.create(filepath.Join(s.dir, filepath.FromSlash(f.Path)), f.Content); err != nil {
			return err
		}
		p.Files = append(p.Files, f.Path)
	}
	if err := j.watch(s.outputs()...); err != nil {
		return err
	}
	for name, content := range module {
		if err := os.WriteFile(name, content, 0o666); err != nil {
			return err
		}
	}
	if err := s.download(ctx, s.imports...); err != nil {
		return err
	}
	if err := s.joinWorkspace(ctx, p); err != nil {
		return err
	}
	// The module's own loopgen generates, since it may be of another version
	// than this one. vendor/ does not have it yet, and go tool ignores -mod.
	env := []string{"GOFLAGS=" + s.env.GOFLAGS + " -mod=readonly", "GOOS=", "GOARCH="}
	if _, err := goCommand(ctx, s.dir, env, "run", loopgenTool, "generate"); err != nil {
		return err
	}
	p.Files = append(p.Files, s.generated...)
	// The go command requires the modules of a package only once the module's own code imports it.
	if err := s.download(ctx, s.data().Import("generated")); err != nil {
		return err
	}
	if err := s.tidy(ctx); err != nil {
		return err
	}
	return errors.Join(s.noteUpgrades(p), ctx.Err())
}
