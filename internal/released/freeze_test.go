//go:build compat

package released

import (
	"archive/zip"
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/testkit"
)

var freeze = flag.String("freeze", "", "record the checkout in testdata as the release `NAME`")

// The examples come with their tests. The fixtures add the keys of a spec that
// no example has; their tests reach into the runtime, so they stay behind.
var (
	examples = []string{"examples", "generated", "internal/testkit"}
	fixtures = []string{"internal/e2e"}
	leftOut  = []string{
		"examples/orders",        // a module of its own, which needs PostgreSQL
		"internal/e2e/described", // makes its specs at random
		"internal/e2e/json",      // calls what is for generated code
	}
)

func TestFreeze(t *testing.T) {
	if *freeze == "" {
		t.Skip("needs -freeze")
	}
	name := filepath.Join("testdata", *freeze)
	if _, err := os.Stat(name + ".txtar"); err == nil {
		t.Fatalf("%s is frozen already", *freeze)
	}
	testkit.WriteFile(t, name+".api", publicAPI(t))
	testkit.WriteFile(t, name+".exempt", exemptNames(t, testkit.Root(t)))
	testkit.WriteFile(t, name+".txtar", txtar.Format(&txtar.Archive{
		Comment: []byte("What users of release " + *freeze + " have written. Do not edit.\n"),
		Files:   append(copyOut(t, examples, true), copyOut(t, fixtures, false)...),
	}))
}

// copyOut returns the files below dirs as those of a user's module.
func copyOut(t *testing.T, dirs []string, withTests bool) (files []txtar.File) {
	imports := regexp.MustCompile(regexp.QuoteMeta(gotype.Module) + "/(" + strings.Join(slices.Concat(examples, fixtures), "|") + ")")
	root := os.DirFS(testkit.Root(t))
	for _, dir := range dirs {
		testkit.Must(t, fs.WalkDir(root, dir, func(name string, e fs.DirEntry, err error) error {
			if slices.Contains(leftOut, name) {
				return fs.SkipDir
			}
			if err != nil || e.IsDir() || isGenerated(e.Name()) || !withTests && strings.HasSuffix(name, "_test.go") {
				return err
			}
			content, err := fs.ReadFile(root, name)
			if !strings.HasSuffix(name, ".pb.go") { // whose descriptor has its package's path, after a length
				content = imports.ReplaceAll(content, []byte("example.com/app/$1"))
			}
			files = append(files, txtar.File{Name: name, Data: content})
			return err
		}))
	}
	return files
}

func isGenerated(name string) bool {
	return name == generate.FileName || name == builtin.ProtocolFile || name == "openapi.json"
}

// publicAPI leaves out the packages that no program should import, so that those
// may change.
func publicAPI(t *testing.T) []byte {
	t.Setenv("GOFLAGS", "-trimpath") // the record has the positions of declarations
	whole := filepath.Join(t.TempDir(), "api")
	testkit.Go(t, "", "run", apidiff, "-m", "-w", whole, gotype.Module)
	packages, err := zip.OpenReader(whole)
	testkit.Must(t, err)
	defer func() { _ = packages.Close() }()

	var public bytes.Buffer
	private, w := regexp.MustCompile(`/(internal|examples|generated|cmd)/`), zip.NewWriter(&public)
	for _, f := range packages.File {
		if !private.MatchString(f.Name) {
			testkit.Must(t, w.Copy(f))
		}
	}
	testkit.Must(t, w.Close())
	return public.Bytes()
}
