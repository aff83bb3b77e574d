package stub

import (
	"bytes"
	"cmp"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"slices"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/plan"
)

// A Change is a file with its additions, not yet written.
type Change struct {
	Path  string
	Added []string // a line about each declaration

	old, content []byte // old is nil for a new file
}

// Changes returns the files that give the spec at specPath what it lacks. The build
// tags select the Go files, as they do for go build.
func Changes(specPath string, tags ...string) ([]*Change, error) {
	var missing []*declaration
	err := generate.Inspect(specPath, tags, func(c *plan.Checker) { missing = findMissing(c) })
	if err != nil {
		return nil, err
	}
	return changesFor(missing)
}

func changesFor(declarations []*declaration) ([]*Change, error) {
	folders, byFile := map[string]*folder{}, map[*file][]*declaration{}
	var files []*file
	for _, d := range declarations {
		if folders[d.dir] == nil {
			f, err := readFolder(d.dir, d.object.Pkg())
			if err != nil {
				return nil, err
			}
			folders[d.dir] = f
		}
		if err := folders[d.dir].claim(d); err != nil {
			return nil, err
		}
		f := folders[d.dir].fileFor(d)
		if byFile[f] == nil {
			files = append(files, f)
		}
		byFile[f] = append(byFile[f], d)
	}
	var changes []*Change
	for _, f := range files {
		c, err := change(f, byFile[f])
		if err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	return changes, nil
}

func change(f *file, declarations []*declaration) (*Change, error) {
	slices.SortStableFunc(declarations, func(a, b *declaration) int { return cmp.Or(cmp.Compare(a.owner, b.owner), rank(a)-rank(b)) })
	c, w := &Change{Path: f.path, old: f.source}, newWriter(f)
	for _, d := range declarations {
		line := w.declare(d)
		if d.guess != "" {
			line += " (" + d.guess + ")"
		}
		c.Added = append(c.Added, line)
	}
	var err error
	c.content, err = f.extend(w.imports, w.String())
	if err != nil {
		return nil, fmt.Errorf("cannot add to %s: %w", f.path, err)
	}
	return c, nil
}

// rank puts a type first, and then its constants, its constructor and its methods.
func rank(d *declaration) int {
	switch obj := d.object.(type) {
	case *types.Const:
		return 1
	case *types.Func:
		if obj.Signature().Recv() == nil {
			return 2
		}
		return 3
	}
	return 0
}

// Write writes the file in one step, unless it has changed since it was read.
func (c *Change) Write() error {
	if c.old == nil {
		if _, err := os.Lstat(c.Path); err == nil {
			return fmt.Errorf("%s has just been made by something else; run loopgen stub again", c.Path)
		}
		return generate.Replace(c.Path, c.content, 0o644)
	}
	path, err := filepath.EvalSymlinks(c.Path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only; make it writable, and run loopgen stub again", c.Path)
	}
	now, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, c.old) {
		return fmt.Errorf("%s has just changed; run loopgen stub again", c.Path)
	}
	return generate.Replace(path, c.content, info.Mode().Perm())
}
