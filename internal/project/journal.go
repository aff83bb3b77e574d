package project

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A journal is how to take back each change to the file system.
type journal []func() error

func (j *journal) undo() error {
	var errs []error
	for _, step := range slices.Backward(*j) {
		if err := step(); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (j *journal) made(name string) {
	*j = append(*j, func() error { return os.Remove(name) })
}

func (j *journal) mkdirAll(dir string) error {
	if exists(dir) || dir == filepath.Dir(dir) {
		return nil
	}
	if err := j.mkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	j.made(dir)
	return nil
}

// create writes a file that must not exist.
func (j *journal) create(name string, content []byte) error {
	if err := j.mkdirAll(filepath.Dir(name)); err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	j.made(name)
	_, err = f.Write(content)
	return errors.Join(err, f.Close())
}

// watch notes the state of files that are about to be written by other means.
func (j *journal) watch(names ...string) error {
	for _, name := range names {
		if err := j.mkdirAll(filepath.Dir(name)); err != nil {
			return err
		}
		if !exists(name) {
			j.made(name)
			continue
		}
		old, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		*j = append(*j, func() error {
			if now, err := os.ReadFile(name); err == nil && bytes.Equal(now, old) {
				return nil
			}
			return os.WriteFile(name, old, 0o666)
		})
	}
	return nil
}
