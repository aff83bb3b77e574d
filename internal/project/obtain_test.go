package project

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/version"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/loopgen/loopgen/internal/testkit"
)

func fileURL(dir string) string { return (&url.URL{Scheme: "file", Path: dir}).String() }

// newUser returns a shell with a module cache and a GOBIN of its own, and the
// path that loopgen has once it is installed. It builds as make dist does, to
// share what is compiled.
func newUser(t *testing.T) (s shell, loopgen string) {
	bin := t.TempDir()
	t.Cleanup(func() { testkit.Must(t, os.RemoveAll(modCache)) })
	s = newHome(t).with("GOMODCACHE="+modCache, "GOBIN="+bin, "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0")
	// The go command indexes a version's files once, but here they change between runs.
	s = s.with("GODEBUG=goindex=0")
	return s, filepath.Join(bin, "loopgen")
}

// proxy publishes the clone, and a later version that cannot be downloaded.
func proxy(t *testing.T) (env string) {
	var archive bytes.Buffer
	testkit.Must(t, zip.CreateFromDir(&archive, module.Version{Path: loopgenModule, Version: release}, clone))
	root, goMod := newHome(t), shell{dir: clone}.read(t, "go.mod")
	root.cd(loopgenModule+"/@v").write(t, "list", release+"\nv0.2.0\n",
		release+".info", `{"Version": "`+release+`"}`, release+".mod", goMod, release+".zip", archive.String(),
		"v0.2.0.info", `{"Version": "v0.2.0"}`, "v0.2.0.mod", goMod)
	return "GOPROXY=" + fileURL(root.dir) + "," + downloads
}

// requires checks which loopgen a module uses: a version, or "=> DIR".
func (s shell) requires(t *testing.T, want string) {
	t.Helper()
	if got := s.run(t, "go", "list", "-m", "-f", "{{with .Replace}}=> {{.Path}}{{else}}{{.Version}}{{end}}", loopgenModule); got != want+"\n" {
		t.Errorf("the module uses loopgen %q, want %q", got, want)
	}
}

// These take turns, since each needs modCache.
func TestPublished_Slow(t *testing.T) {
	t.Parallel()
	t.Run("proxy", fromProxy)
	t.Run("git URL", fromGitURL)
	t.Run("make dist", fromDist)
}

func fromProxy(t *testing.T) {
	home, loopgen := newUser(t)
	home = home.with(proxy(t))

	t.Run("go install", func(t *testing.T) {
		home.run(t, "go", "install", loopgenTool+"@"+release)
		contains(t, home.run(t, loopgen, "init", "hello"), "requires loopgen "+release, "cd hello")
		s := home.cd("hello")
		s.requires(t, release)
		s.works(t)
		s.isTidy(t)
	})
	t.Run("go get -tool", func(t *testing.T) {
		s := home.cd("app")
		s.write(t, ".gitignore", "mine\n")
		s.run(t, "go", "mod", "init", "example.com/app")
		s.run(t, "go", "get", "-tool", loopgenTool+"@"+release)
		s.run(t, "go", "tool", "loopgen", "init", ".")
		s.requires(t, release)
		s.works(t)
		s.isTidy(t)
		if got := s.read(t, ".gitignore"); got != "mine\n" {
			t.Errorf(".gitignore is now %q", got)
		}
		s.run(t, "go", "tool", "loopgen", "init", "../beside")
		home.cd("beside").requires(t, release)
	})
	t.Run("from a clone to a version, as docs/cli.md says", func(t *testing.T) {
		shell{dir: home.dir}.run(t, loopgen, "init", "moved", "-replace", clone)
		s := home.cd("moved")
		s.requires(t, "=> "+clone)
		s.run(t, "go", "mod", "edit", "-dropreplace", loopgenModule, "-droprequire", loopgenModule)
		s.run(t, "go", "get", "-tool", loopgenTool+"@"+release)
		s.run(t, "go", "mod", "tidy")
		s.run(t, "go", "generate", "./...")
		s.requires(t, release)
	})
	t.Run("in a module that has another version", func(t *testing.T) {
		s := home.cd("pinned")
		s.write(t, "go.mod", "module pinned\n\ngo 1.26.2\n\nrequire "+loopgenModule+" "+release+"\n")
		contains(t, s.run(t, loopgen, "init", "server", "-replace", clone), "keeps the loopgen that it requires")
		s.requires(t, release)
	})
}

func fromGitURL(t *testing.T) {
	home, loopgen := newUser(t)
	home = home.with("GOPROXY="+downloads, "GONOPROXY="+loopgenModule, "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url."+fileURL(clone)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+loopgenModule)
	home.run(t, "go", "install", loopgenTool+"@main")
	home.run(t, loopgen, "init", "hello")
	s := home.cd("hello")
	s.requires(t, release)
	s.works(t)
	s.isTidy(t)
}

func TestFromClone_Slow(t *testing.T) { // not parallel, since it makes the clone dirty
	home, source := newHome(t), shell{dir: clone}
	check := func(dir, out string) {
		t.Helper()
		contains(t, out, "replace", clone)
		home.cd(dir).requires(t, "=> "+clone)
	}
	check("run", source.run(t, "go", "run", "./cmd/loopgen", "init", filepath.Join(home.dir, "run")))

	source.with("GOBIN="+home.dir).run(t, "go", "install", "./cmd/loopgen")
	contains(t, home.run(t, "./loopgen", "version"), release+" ")
	check("clean", home.run(t, "./loopgen", "init", "clean"))

	t.Cleanup(func() { source.run(t, "git", "clean", "-fd") })
	source.run(t, filepath.Join(home.dir, "loopgen"), "init", "inside")
	source.cd("inside").works(t)
	if status := source.run(t, "git", "status", "--porcelain"); status != "?? inside/\n" {
		t.Errorf("init inside the clone changed more than its directory:\n%s", status)
	}

	source.run(t, "go", "build", "-o", home.dir, "./cmd/loopgen")
	contains(t, home.run(t, "./loopgen", "version"), release+"+dirty")
	check("dirty", home.run(t, "./loopgen", "init", "dirty"))
}

func fromDist(t *testing.T) {
	source, name := newHome(t), "loopgen-"+runtime.GOOS+"-"+runtime.GOARCH
	dist := []string{"dist", "PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH}
	source.run(t, "git", "clone", clone, ".")
	source.run(t, "make", dist...)
	loopgen, binary := filepath.Join(source.dir, "dist", name), source.read(t, "dist/"+name)
	contains(t, source.read(t, "dist/SHA256SUMS"), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(binary)), name))
	if strings.Contains(binary, source.dir) {
		t.Error("the binary holds the path that it was built in")
	}

	home, _ := newUser(t)
	home = home.with(proxy(t))
	contains(t, home.run(t, loopgen, "version"), release+" ")
	home.run(t, loopgen, "init", "hello")
	s := home.cd("hello")
	s.requires(t, release)
	s.works(t)
	s.isTidy(t)

	source.write(t, "uncommitted", "")
	_, err := source.try("make", dist...)
	contains(t, fmt.Sprint(err), "no module could require version "+release+"+dirty")
	if exists(loopgen) {
		t.Error("a refused make dist left a binary")
	}
}

func TestOriginOf(t *testing.T) {
	const gone, relative, commit = "/no/such/clone", loopgenModule, "v0.1.1-0.20260101000000-0123456789ab"
	fork := module.Version{Path: "example.com/fork", Version: "v0.3.0"}
	local := Origin{unreleased, module.Version{Path: clone}}
	for _, c := range []struct {
		name   string
		module debug.Module
		source string
		want   Origin
	}{
		{"a download, without -trimpath", debug.Module{Version: release, Sum: "h1:x"}, clone, Origin{version: release}},
		{"a download of a commit", debug.Module{Version: commit, Sum: "h1:x"}, relative, Origin{version: commit}},
		{"a clone that was deleted", debug.Module{Version: release}, gone, Origin{version: release}},
		{"a dirty clone that was deleted", debug.Module{Version: release + "+dirty"}, gone, Origin{}},
		{"go run -trimpath", debug.Module{Version: "(devel)"}, relative, Origin{}},
		{"a vendored tool", debug.Module{Version: release}, t.TempDir(), Origin{version: release}},
		{"a tool replaced by a clone", debug.Module{Version: release, Replace: &debug.Module{Path: "../loopgen"}}, clone, local},
		{"the same with -trimpath", debug.Module{Version: release, Replace: &debug.Module{Path: "../loopgen"}}, relative, Origin{}},
		{"a tool replaced by a fork", debug.Module{Version: release, Replace: &debug.Module{Path: fork.Path, Version: fork.Version}}, clone, Origin{release, fork}},
	} {
		if got := originOf(c.module, c.source); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestGoVersion(t *testing.T) {
	f, err := readGoMod("../../go.mod")
	testkit.Must(t, err)
	if f.Go.Version != goVersion {
		t.Errorf("goVersion is %s, but go.mod says %s", goVersion, f.Go.Version)
	}
	if version.Compare("go"+f.Go.Version, "go1.26.2") < 0 {
		t.Errorf("go.mod allows Go %s, in which two KeyUpdates in one TLS record hang a loop", f.Go.Version)
	}
}
