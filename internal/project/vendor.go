package project

import (
	"context"
	"crypto/sha256"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
)

// vendor returns the vendor directory in force, if any, and the word before
// "vendor" in the go command that fills it.
func (s *site) vendor() (dir, word string) {
	dir, word = filepath.Join(s.root, "vendor"), "mod"
	if s.env.GOWORK != "" {
		dir, word = filepath.Join(filepath.Dir(s.env.GOWORK), "vendor"), "work"
	}
	if !exists(dir) {
		return "", ""
	}
	return dir, word
}

// vendorIsPristine reports whether to fill it again would lose no edit.
func (s *site) vendorIsPristine(ctx context.Context) bool {
	dir, word := s.vendor()
	if dir == "" || word == "mod" && s.old == nil {
		return false
	}
	fresh, err := os.MkdirTemp("", "loopgen-vendor-*")
	if err != nil {
		return false
	}
	defer func() { _ = os.RemoveAll(fresh) }()
	if _, err := goCommand(ctx, filepath.Dir(dir), nil, word, "vendor", "-o", fresh); err != nil {
		return false
	}
	have, err := digests(dir)
	want, _ := digests(fresh) // none, if there is nothing to vendor
	return err == nil && maps.Equal(have, want)
}

func digests(dir string) (map[string][sha256.Size]byte, error) {
	sums, tree := map[string][sha256.Size]byte{}, os.DirFS(dir)
	return sums, fs.WalkDir(tree, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		sums[name] = sha256.Sum256(content)
		return err
	})
}

// updateVendor comes last and cannot be taken back, so what it does not do is
// left to the user.
func (s *site) updateVendor(ctx context.Context, pristine bool, p *Project) {
	dir, word := s.vendor()
	if dir == "" {
		return
	}
	command := "go " + word + " vendor"
	if !pristine {
		p.notef("%s is left alone, since it differs from what %s writes.\nSave any edits in it before you run that.", dir, command)
	} else if _, err := goCommand(context.WithoutCancel(ctx), s.root, nil, word, "vendor"); err != nil {
		p.notef("%s is not up to date: %v", dir, err)
	} else {
		p.notef("Ran %s.", command)
		return
	}
	p.Before = append(p.Before, command)
}
