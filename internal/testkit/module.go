package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/txtar"
)

const module = "github.com/loopgen/loopgen"

// home is found before any test changes directory.
var home, _ = os.Getwd()

// Root returns the directory of this checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := findRoot()
	Must(t, err)
	return dir
}

var findRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "list", "-C", home, "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return "", fmt.Errorf("go list -m %s in %s: %w", module, home, err)
	}
	return strings.TrimSpace(string(out)), nil
})

// Module writes the files into a new module, example.com/app, that uses this
// checkout, and returns its directory.
func Module(t testing.TB, files ...txtar.File) string {
	t.Helper()
	dir := filepath.Join(Dir(t), "my app") // a space, as users' paths have
	root := Root(t)
	mod := strings.Replace(string(ReadFile(t, filepath.Join(root, "go.mod"))), "module "+module, "module example.com/app", 1)
	mod += fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", module, root)
	WriteFile(t, filepath.Join(dir, "go.mod"), []byte(mod))
	WriteFile(t, filepath.Join(dir, "go.sum"), ReadFile(t, filepath.Join(root, "go.sum")))
	for _, f := range files {
		WriteFile(t, filepath.Join(dir, f.Name), f.Data)
	}
	return dir
}

// Go runs the go command in dir, and returns its standard output.
func Go(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return string(out)
}

// ReadFile returns a file's content.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return content
}

// WriteFile writes a file, and the directories above it.
func WriteFile(t testing.TB, path string, content []byte) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	Must(t, os.WriteFile(path, content, 0o666))
}

// CollectLess trades memory for time, in this process and those that it starts. It
// saves a quarter of the CPU of tests that mostly load and build packages.
func CollectLess() {
	const percent = 400
	debug.SetGCPercent(percent)
	_ = os.Setenv("GOGC", fmt.Sprint(percent)) // the name is valid
}
