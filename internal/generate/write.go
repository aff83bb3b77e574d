package generate

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates"
)

// checkOverwrite refuses to replace a file that loopgen did not write. One of
// ours may be cut short, or have merge markers above its header.
func checkOverwrite(output string, s *spec.Spec, errs *diag.List) {
	old, err := os.ReadFile(output)
	if err != nil {
		return // if it is there, Write will say what is wrong
	}
	text := strings.TrimPrefix(string(old), "\ufeff")
	if !strings.Contains("\n"+text, "\n"+templates.Marker) && !strings.HasPrefix(templates.Marker, strings.TrimSpace(text)) {
		errs.Errorf(s.Output.Pos, "%s is there already, and loopgen did not write it", path.Join(s.Output.Value, FileName)).
			Hintf("rename that file, or set output: to another directory")
	}
}

// Write replaces the file in one step, so that no reader and no crash sees half
// of it. A file that is up to date keeps its time.
func (f *File) Write() error {
	if f.onDisk() {
		return nil
	}
	return Replace(f.Path, f.Content, 0o644)
}

func (f *File) onDisk() bool {
	stored, err := os.ReadFile(f.Path)
	return err == nil && bytes.Equal(stored, f.Content)
}

// Replace writes a file in one step, and makes its directory if need be.
func Replace(name string, content []byte, mode fs.FileMode) error {
	dir := filepath.Dir(name)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".loopgen-*") // the go command ignores the dot
	if err != nil {
		return err
	}
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), name)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}
