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
	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/spec"
)

// checkOverwrite refuses to replace a file that loopgen did not write. One of
// ours may be cut short, or have merge markers above its header.
func checkOverwrite(output string, dir spec.Text, errs *diag.List) {
	old, err := os.ReadFile(output)
	if err != nil {
		return // if it is there, Write will say what is wrong
	}
	text := strings.TrimPrefix(string(old), "\ufeff")
	if !strings.Contains("\n"+text, "\n"+gofile.Marker) && !strings.HasPrefix(gofile.Marker, strings.TrimSpace(text)) {
		errs.Errorf(dir.Pos, "%s is there already, and loopgen did not write it", path.Join(dir.Value, filepath.Base(output))).
			Hintf("rename that file, or set output: to another directory")
	}
}

// An Output is one file to write.
type Output struct {
	Path    string // absolute
	Content []byte
}

// Outputs lists the protocols' files, and then the server's. f may be nil.
func (f *File) Outputs() (all []Output) {
	if f == nil {
		return nil
	}
	for _, p := range f.Protocols {
		all = append(all, p.Output)
	}
	if f.Path != "" {
		all = append(all, Output{f.Path, f.Content})
	}
	return all
}

// Write replaces each output in one step, so that no reader and no crash sees half
// of it. A file that is up to date keeps its time.
func (f *File) Write() error {
	for _, o := range f.Outputs() {
		if o.onDisk() {
			continue
		}
		if err := Replace(o.Path, o.Content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (o Output) onDisk() bool {
	stored, err := os.ReadFile(o.Path)
	return err == nil && bytes.Equal(stored, o.Content)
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
