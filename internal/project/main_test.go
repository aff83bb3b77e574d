package project

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

var (
	clone     string // a copy of what the tool and the runtime need, in a git repository
	downloads string // the module cache, as a proxy for the third-party modules
	modCache  string // an empty module cache, for one test at a time
)

// release is the tag of the clone's commit. No real release has it, since the go command
// leaves a note of it in the user's module cache.
const release = "v0.0.1"

func TestMain(m *testing.M) {
	testkit.CollectLess()
	if err := inScratch(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// inScratch gives each run the same directory, in turn. The build cache knows a
// package by its directory, so in a new one all would be compiled again.
func inScratch(run func()) error {
	cache, err := shell{}.try("go", "env", "GOCACHE")
	if err != nil {
		return err
	}
	if cache, err = filepath.EvalSymlinks(strings.TrimSpace(cache)); err != nil {
		return err
	}
	scratch := filepath.Join(cache, "loopgen-init-test")
	lock, err := os.Create(scratch + ".lock")
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	if err = os.RemoveAll(scratch); err == nil {
		err = setUp(scratch)
	}
	if err == nil {
		run()
	}
	return errors.Join(err, os.RemoveAll(scratch))
}

func setUp(scratch string) error {
	clone, modCache = filepath.Join(scratch, "clone"), filepath.Join(scratch, "mod")
	err := errors.Join(copySource(clone), fillCache(scratch))
	if err != nil {
		return err
	}
	// From here on, nothing can reach the network, and the user's settings play no part.
	for _, name := range []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GOWORK", "GOBIN", "MAKEFLAGS"} {
		err = errors.Join(err, os.Unsetenv(name))
	}
	for name, value := range map[string]string{
		"GOPROXY": "off", "GONOPROXY": "none", "GOSUMDB": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "-buildvcs=auto",
		"GIT_ALLOW_PROTOCOL": "file", "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_AUTHOR_DATE": "2026-01-01T00:00:00Z",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com", "GIT_COMMITTER_DATE": "2026-01-01T00:00:00Z",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	for _, git := range []string{"init -b main", "add .", "commit -m release", "tag " + release} {
		_, gitErr := shell{dir: clone}.try("git", strings.Fields(git)...)
		err = errors.Join(err, gitErr)
	}
	return err
}

func copySource(to string) error {
	const format = `{{if and .Module .Module.Main}}{{$p := .ImportPath}}
		{{range .GoFiles}} {{$p}}/{{.}}{{end}}{{range .IgnoredGoFiles}} {{$p}}/{{.}}{{end}}{{range .EmbedFiles}} {{$p}}/{{.}}{{end}}
		{{range .SFiles}} {{$p}}/{{.}}{{end}}{{end}}`
	list, err := shell{dir: "../.."}.try("go", "list", "-deps", "-tags=vendoring", "-f", format, "./cmd/loopgen", "./runtime/looptest", "./runtime/admin",
		"./runtime/gen/grpcgen/...",
		"./runtime/internal/poll/kqueue", "./runtime/internal/sys/bsd") // which only the BSDs import, but go mod tidy wants
	if err != nil {
		return err
	}
	for _, name := range append(strings.Fields(list), "go.mod", "go.sum", "Makefile", ".gitignore") {
		if name = strings.TrimPrefix(name, loopgenModule+"/"); strings.HasSuffix(name, "_test.go") {
			continue
		}
		content, err := os.ReadFile(filepath.Join("../..", name))
		if err != nil {
			return err
		}
		if err := new(journal).create(filepath.Join(to, name), content); err != nil {
			return err
		}
	}
	return nil
}

// fillCache downloads what go mod tidy needs in a user's module. That is not what
// it needs in this one: the versions depend on which packages are imported.
func fillCache(scratch string) error {
	sums, err := os.ReadFile("../../go.sum")
	if err != nil {
		return err
	}
	const grpc = " gen/grpcgen/grpchealth gen/grpcgen/grpcreflection"
	for i, imported := range []string{"looptest", "admin", "looptest" + grpc, "admin" + grpc} {
		user, source := shell{filepath.Join(scratch, fmt.Sprint("user", i)), []string{"GOWORK=off"}}, "package user\n"
		for pkg := range strings.FieldsSeq(imported) {
			source += fmt.Sprintf("import _ %q\n", loopgenModule+"/runtime/"+pkg)
		}
		for name, content := range map[string]string{
			"go.mod":  fmt.Sprintf("module user\ngo 1.26.2\ntool %[1]s/cmd/loopgen\nreplace %[1]s => ../clone\n", loopgenModule),
			"go.sum":  string(sums),
			"user.go": source,
		} {
			if err := new(journal).create(filepath.Join(user.dir, name), []byte(content)); err != nil {
				return err
			}
		}
		if _, err := user.try("go", "mod", "tidy"); err != nil {
			return err
		}
	}
	cache, err := shell{}.try("go", "env", "GOMODCACHE")
	downloads = fileURL(filepath.Join(strings.TrimSpace(cache), "cache", "download"))
	return err
}

// A shell runs commands as a user would.
type shell struct {
	dir string
	env []string
}

func (s shell) cd(dir string) shell { return shell{filepath.Join(s.dir, dir), s.env} }

func (s shell) with(env ...string) shell { return shell{s.dir, slices.Concat(s.env, env)} }

func (s shell) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), s.env...)
	return cmd
}

// try returns the standard output, or an error with all that was printed.
func (s shell) try(name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := s.command(name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return string(out), nil
}

func (s shell) run(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := s.try(name, args...)
	testkit.Must(t, err)
	return out
}

// works runs what init promises will pass with no edit.
func (s shell) works(t *testing.T) {
	t.Helper()
	before := tree(t, s.dir)
	s.run(t, "go", "generate", "./...")
	sameTree(t, s.dir, before)
	if out := s.run(t, "go", "test", "-count=1", "-v", "./..."); !strings.Contains(out, "--- PASS") {
		t.Errorf("no test ran:\n%s", out)
	}
	s.run(t, "go", "build", "-ldflags=-s -w", ".")
}

func (s shell) isTidy(t *testing.T) {
	t.Helper()
	s.run(t, "go", "mod", "tidy", "-diff")
}

// requiresGo checks that the module can neither be built with an older Go than
// loopgen's, nor make the go command fetch one.
func (s shell) requiresGo(t *testing.T) {
	t.Helper()
	f, err := readGoMod(filepath.Join(s.dir, "go.mod"))
	testkit.Must(t, err)
	if f.Go.Version != goVersion || f.Toolchain != nil {
		t.Errorf("want go %s and no toolchain in:\n%s", goVersion, s.read(t, "go.mod"))
	}
}

// write makes files from pairs of a name and its content.
func (s shell) write(t *testing.T, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		name := filepath.Join(s.dir, pair[0])
		testkit.Must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		testkit.Must(t, os.WriteFile(name, []byte(pair[1]), 0o666))
	}
}

func (s shell) read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	testkit.Must(t, err)
	return string(content)
}

// newHome returns a shell in an empty directory, outside any module.
func newHome(t *testing.T) shell { return shell{dir: testkit.Dir(t)} }

// options takes loopgen from the clone.
func options(t *testing.T, dir string) Options {
	origin, err := Clone(clone)
	testkit.Must(t, err)
	return Options{Dir: dir, Template: "line", Origin: origin, Progress: io.Discard}
}

func create(t *testing.T, o Options) (notes string) {
	t.Helper()
	p, err := Create(t.Context(), o)
	testkit.Must(t, err)
	return strings.Join(p.Notes, "\n")
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

// tree maps each name below dir to its content, or for other than a file its type.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries := map[string]string{}
	testkit.Must(t, filepath.WalkDir(dir, func(name string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		content := []byte(e.Type().String())
		if e.Type().IsRegular() {
			content, err = os.ReadFile(name)
		}
		entries[name] = string(content)
		return err
	}))
	return entries
}

func sameTree(t *testing.T, dir string, before map[string]string) {
	t.Helper()
	now, all := tree(t, dir), maps.Clone(before)
	maps.Copy(all, now)
	for name := range all {
		old, was := before[name]
		if content, is := now[name]; is != was || content != old {
			t.Errorf("%s was added, removed or changed", name)
		}
	}
}
