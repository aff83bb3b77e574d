// Package stub writes the declarations that a spec needs into the user's
// packages. It only ever adds to a file.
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

// Changes returns the files that fill the gaps.
func Changes(gaps []*plan.Gap) ([]*Change, error) {
	folders, byFile := map[string]*folder{}, map[*file][]*plan.Gap{}
	var files []*file
	for _, g := range gaps {
		if folders[g.Dir] == nil {
			f, err := readFolder(g.Dir, g.Object.Pkg())
			if err != nil {
				return nil, err
			}
			folders[g.Dir] = f
		}
		if err := folders[g.Dir].claim(g); err != nil {
			return nil, err
		}
		f := folders[g.Dir].fileFor(g)
		if byFile[f] == nil {
			files = append(files, f)
		}
		byFile[f] = append(byFile[f], g)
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

func change(f *file, gaps []*plan.Gap) (*Change, error) {
	slices.SortStableFunc(gaps, func(a, b *plan.Gap) int { return cmp.Or(cmp.Compare(a.Owner, b.Owner), rank(a)-rank(b)) })
	c, w := &Change{Path: f.path, old: f.source}, newWriter(f)
	for _, g := range gaps {
		line := w.declare(g)
		if g.Guess != "" {
			line += " (" + g.Guess + ")"
		}
		c.Added = append(c.Added, line)
	}
	var err error
	if c.content, err = f.extend(w.imports, w.String()); err != nil {
		return nil, fmt.Errorf("cannot add to %s: %w", f.path, err)
	}
	return c, nil
}

// rank puts a type first, and then its constants, its constructor and its methods.
func rank(g *plan.Gap) int {
	switch obj := g.Object.(type) {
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
