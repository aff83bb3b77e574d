package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/testkit"
)

// Listing what is not compiled makes a spelling such as "golang" or "yml" fail.
var uncompiled = []string{"", "sh", "text"}

var languages = map[string]string{".go": "go", ".yaml": "yaml"}

var directive = regexp.MustCompile(`(?m)^([ \t]*)@block (.+)\n`)

func TestEachBlockIsUsed(t *testing.T) {
	for _, p := range readPages(t) {
		p.files(t)
		for _, b := range p.blocks {
			if !b.used && !slices.Contains(uncompiled, b.lang) {
				t.Errorf("%s:%d: no @block in the page's archive uses this %s block; see doc.go", p.path, b.line, b.lang)
			}
		}
	}
}

func TestBlocks(t *testing.T) { build(t, isReadme) }

func TestBlocks_Slow(t *testing.T) { build(t, func(p page) bool { return !isReadme(p) }) }

func isReadme(p page) bool { return p.path == root+"/README.md" }

// build generates, vets and tests a module of the wanted pages.
func build(t *testing.T, wanted func(page) bool) {
	var files []txtar.File
	for _, p := range readPages(t) {
		if wanted(p) {
			files = append(files, p.files(t)...)
		}
	}
	if t.Failed() {
		return
	}
	dir := testkit.Module(t, files...)
	t.Run("generate", func(t *testing.T) {
		for _, f := range files {
			if filepath.Ext(f.Name) != ".yaml" {
				continue
			}
			t.Run(f.Name, func(t *testing.T) {
				t.Parallel()
				server, err := generate.Generate(filepath.Join(dir, f.Name))
				testkit.Must(t, err)
				testkit.Must(t, server.Write())
				for _, warning := range server.Warnings {
					t.Error(warning)
				}
			})
		}
	})
	if t.Failed() {
		return
	}
	testkit.Go(t, dir, "test", "-count=1", "-vet=all", "./...")
}

// files returns the page's part of the module, and marks the blocks that are in it.
func (p page) files(t *testing.T) []txtar.File {
	name := strings.TrimSuffix(filepath.Base(p.path), ".md")
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	if os.IsNotExist(err) {
		return nil
	}
	testkit.Must(t, err)
	for i, f := range archive.Files {
		text := directive.ReplaceAllStringFunc(string(f.Data), func(line string) string {
			m := directive.FindStringSubmatch(line)
			indent, want := m[1], m[2]
			found := slices.DeleteFunc(slices.Clone(p.blocks), func(b *block) bool {
				return b.lang != languages[filepath.Ext(f.Name)] || !strings.Contains(b.text, want)
			})
			if len(found) != 1 {
				t.Errorf("testdata/%s.txtar: %s: %d blocks of %s contain %q, want 1", name, f.Name, len(found), p.path, want)
				return line
			}
			found[0].used = true
			return indent + strings.ReplaceAll(strings.TrimSuffix(found[0].text, "\n"), "\n", "\n"+indent) + "\n"
		})
		if module, ok := strings.CutPrefix(strings.TrimSpace(string(archive.Comment)), "module "); ok {
			text = strings.ReplaceAll(text, `"`+module+`/`, `"example.com/app/`+name+`/`)
		}
		archive.Files[i] = txtar.File{Name: name + "/" + f.Name, Data: []byte(text)}
	}
	return archive.Files
}
