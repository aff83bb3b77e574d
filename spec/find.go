package spec

import (
	"fmt"
	"os"
	"path/filepath"
)

// The names that Find looks for.
const (
	FileName      = "loopgen.yaml"
	ShortFileName = "loopgen.yml"
)

// Find returns the path of the spec in dir. If there is none, that is the path
// with FileName, for the caller to fail to open.
func Find(dir string) (string, error) {
	usual, short := filepath.Join(dir, FileName), filepath.Join(dir, ShortFileName)
	if _, err := os.Lstat(short); err != nil {
		return usual, nil
	}
	if _, err := os.Lstat(usual); err != nil {
		return short, nil
	}
	return "", fmt.Errorf("both %s and %s exist, and either could be the spec\n  remove or rename one of them", usual, short)
}
