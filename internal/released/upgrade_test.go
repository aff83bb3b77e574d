//go:build compat

package released

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/testkit"
)

const apiSection = "api"

// eachSection calls f with the sections of a release's upgrade steps, in order.
func eachSection(t *testing.T, release string, f func(step string, section txtar.File)) {
	steps, err := filepath.Glob(release + ".upgrade/*")
	testkit.Must(t, err)
	for _, step := range steps {
		archive, err := txtar.ParseFile(step)
		testkit.Must(t, err)
		for _, section := range archive.Files {
			f(step, section)
		}
	}
}

// announced returns the changes to a release's API that its upgrade steps list.
func announced(t *testing.T, release string) (changes []string) {
	eachSection(t, release, func(_ string, section txtar.File) {
		if section.Name == apiSection {
			changes = append(changes, lines(string(section.Data))...)
		}
	})
	return changes
}

var (
	edit = regexp.MustCompile(`(?m)((?:^-.*\n)+)((?:^\+.*\n)*)`)
	sign = regexp.MustCompile(`(?m)^[-+]`)
)

// upgraded returns a release's files after its upgrade steps.
func upgraded(t *testing.T, release string) []txtar.File {
	archive, err := txtar.ParseFile(release + ".txtar")
	testkit.Must(t, err)
	eachSection(t, release, func(step string, section txtar.File) {
		if section.Name == apiSection {
			return
		}
		i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == section.Name })
		if i < 0 {
			t.Fatalf("%s: the release has no %s", step, section.Name)
		}
		if stray := bytes.TrimSpace(edit.ReplaceAll(section.Data, nil)); len(stray) > 0 {
			t.Fatalf("%s: %s: want - lines and then + lines, not %q", step, section.Name, stray)
		}
		file := &archive.Files[i]
		for _, m := range edit.FindAllSubmatch(section.Data, -1) {
			old := unsigned(m[1])
			if len(old) == 0 || !bytes.Contains(file.Data, old) {
				t.Fatalf("%s: %s has no %q", step, section.Name, old)
			}
			file.Data = bytes.ReplaceAll(file.Data, old, unsigned(m[2]))
		}
	})
	return archive.Files
}

// unsigned drops the last line end too, so that an edit can be of part of a line.
func unsigned(signed []byte) []byte {
	return bytes.TrimSuffix(sign.ReplaceAll(signed, nil), []byte("\n"))
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}
