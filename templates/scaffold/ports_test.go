package scaffold_test

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

// macOS listens on 5000 and 7000 for AirPlay, so a first run there would fail.
func TestNothingThatUsersRunTakesAnAirPlayPort(t *testing.T) {
	port := regexp.MustCompile(`(?m)^.*(?::|address: ["']?|(?:localhost|127\.0\.0\.1) )[57]000\b.*$`)
	for _, top := range []string{"templates/scaffold", "examples", "generated", "docs", "README.md", "Makefile"} {
		testkit.Must(t, filepath.WalkDir(filepath.Join(testkit.Root(t), top), func(path string, e fs.DirEntry, err error) error {
			if err != nil || e.IsDir() || strings.HasSuffix(path, "_test.go") {
				return err
			}
			for _, line := range port.FindAll(testkit.ReadFile(t, path), -1) {
				t.Errorf("%s: %s", path, line)
			}
			return nil
		}))
	}
}
