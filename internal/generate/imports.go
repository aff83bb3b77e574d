package generate

import (
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/loopgen/loopgen/internal/diag"
)

// importsOf returns those that can be read of a Go file. With nil content, it is the one on disk.
func importsOf(path string, content []byte) (paths []string) {
	if content == nil {
		content, _ = os.ReadFile(path) // it may be yet to be written
	}
	file, _ := parser.ParseFile(token.NewFileSet(), "", content, parser.ImportsOnly|parser.SkipObjectResolution)
	if file == nil {
		return nil
	}
	for _, s := range file.Imports {
		if path, err := strconv.Unquote(s.Path.Value); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// These are how the go command says that a module lacks a dependency.
var (
	lacksModule = regexp.MustCompile(`missing go\.sum entry|no required module provides|updates to go\.mod needed`)
	lacksVendor = regexp.MustCompile(`import lookup disabled by -mod=vendor`)
)

// Untidy returns a warning if the server, which has been written, needs what its module lacks,
// or else "". That takes a run of the go command, so it looks only at imports that are new.
func (f *File) Untidy() string {
	if f == nil || len(f.newImports) == 0 {
		return ""
	}
	list := exec.Command("go", slices.Concat([]string{"list", "-e", "-deps", "-f", "{{with .Error}}{{.Err}}{{end}}"}, f.newImports)...)
	list.Dir, list.Env = filepath.Dir(f.Path), append(os.Environ(), "GOPROXY=off")
	said, _ := list.CombinedOutput() // any other failure is for the build to report
	d := diag.Diagnostic{Pos: token.Position{Filename: f.shown}, Message: "this file now needs packages that the module lacks"}
	switch {
	case lacksVendor.Match(said):
		return d.Hintf("run go mod tidy and go mod vendor").Warning(nil)
	case lacksModule.Match(said):
		return d.Hintf("run go mod tidy").Warning(nil)
	}
	return ""
}
