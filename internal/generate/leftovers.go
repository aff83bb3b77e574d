package generate

import (
	"bufio"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/spec"
)

// maxSearched is how many directories are searched, so that a large tree costs no more than a small one.
const maxSearched = 256

// leftovers warns of each file that was written for a protocol which has since been renamed,
// moved or removed. It stays, since the user's code may still import it.
func (in input) leftovers(oldImports []string) (warnings []string) {
	dirs := slices.Concat(in.ownDirs(oldImports), in.nearDirs())
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		path := filepath.Join(dir, builtin.ProtocolFile)
		isOutput := func(p spec.Protocol) bool { return sameDir(filepath.Dir(in.protocolPath(p)), dir) }
		if firstLine(path) == gofile.Header(in.specFrom(path)) && !slices.ContainsFunc(in.spec.Protocols, isOutput) {
			d := diag.Diagnostic{Pos: token.Position{Filename: in.paths.Shown(path)}, Message: "this file is left from a protocol that the spec no longer writes here"}
			warnings = append(warnings, d.Hintf("remove it, and mend any import of its package").Warning(nil))
		}
	}
	return warnings
}

// ownDirs returns the directories of the imports that are below the spec's.
func (in input) ownDirs(imports []string) (dirs []string) {
	own, err := in.paths.Resolve(".")
	for _, path := range imports {
		if below, ok := strings.CutPrefix(path, own+"/"); ok && err == nil {
			dirs = append(dirs, filepath.Join(in.paths.Dir, filepath.FromSlash(below)))
		}
	}
	return dirs
}

// nearDirs lists the spec's directory and those below it, nearest first, up to maxSearched.
func (in input) nearDirs() []string {
	dirs := []string{in.paths.Dir}
	for i := 0; i < len(dirs) && len(dirs) < maxSearched; i++ {
		entries, _ := os.ReadDir(dirs[i]) // what cannot be read has no file of ours
		for _, e := range entries {
			if dir := filepath.Join(dirs[i], e.Name()); e.IsDir() && len(dirs) < maxSearched && !isOutsideModule(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// firstLine returns "" for a file that cannot be read.
func firstLine(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	lines := bufio.NewScanner(f)
	lines.Scan()
	return lines.Text()
}
