package spec

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var update = flag.Bool("update", false, "rewrite the expected errors, and the tables in docs/spec.md")

// errorArchives holds pairs of files: a spec, then its exact error.
func errorArchives(tb testing.TB) map[string]*txtar.Archive {
	tb.Helper()
	paths, err := filepath.Glob("testdata/errors/*.txtar")
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no archives: %v", err)
	}
	archives := map[string]*txtar.Archive{}
	for _, path := range paths {
		archives[path] = txtar.Parse([]byte(readFile(tb, path)))
	}
	return archives
}

func readFile(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func errorOf(t *testing.T, source string) string {
	t.Helper()
	s, err := Parse("loopgen.yaml", []byte(source))
	if err == nil || s != nil {
		t.Fatalf("got a spec, with the error %v", err)
	}
	return err.Error()
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

func TestErrors(t *testing.T) {
	for path, archive := range errorArchives(t) {
		for pair := range slices.Chunk(archive.Files, 2) {
			t.Run(filepath.Base(path)+"/"+pair[0].Name, func(t *testing.T) {
				source := string(pair[0].Data)
				got := errorOf(t, source) + "\n"
				if *update {
					pair[1].Data = []byte(got)
				}
				if want := string(pair[1].Data); got != want {
					t.Errorf("got:\n%swant:\n%s", got, want)
				}
				if source == "" {
					return
				}
				if windows := errorOf(t, "\ufeff"+strings.ReplaceAll(source, "\n", "\r\n")) + "\n"; windows != got {
					t.Errorf("with a BOM and CRLF:\n%swithout:\n%s", windows, got)
				}
			})
		}
		if *update {
			writeFile(t, path, txtar.Format(archive))
		}
	}
}

func TestCharactersThatCannotBeSeen(t *testing.T) {
	tests := map[string]string{
		"a: 1\nname: é\x1b[2J":                         "2:8: this line has a control character",
		"\ufeffname: \x00":                             "1:7: this line has a control character",
		"a: 1\r\nname: gr\xf6\xdfe":                    "2:9: the spec is not valid UTF-8",
		"\xff\xfe#\x00\r\x00\n\x00\x01\x00\n\x00#\x00": "2:1: this line has a control character", // UTF-16
		"a: 1\nname: caf\xe9\nb: 2\n":                  "2:10: the spec is not valid UTF-8",
		"\ufeffname: \ufffd # caf\xe9\n\n":             "1:14: the spec is not valid UTF-8",
		"a: 1\nname: \ufdd0":                           "2:7: this is a Unicode noncharacter",
		"a: 1\n# b\u2028c: 2":                          "2:4: this is an invisible line break",
		"version:\u00a01\nname: s":                     "1:9: this is a no-break space, which YAML takes for a letter",
		"a:\n \u00a0b: 1":                              "2:2: this is a no-break space, which YAML takes for a letter",
	}
	for source, want := range tests {
		if got := firstLine(errorOf(t, source)); got != "loopgen.yaml:"+want {
			t.Errorf("%q: got %s, want %s", source, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	merges := "a0: &a0 {x: 1}\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
		merges += fmt.Sprintf("a%d: &a%d {<<: [*a%d, *a%[3]d]}\n", i, i, i-1)
	}
	const expand, deep = "aliases expand to more than 100000 values or 4 MiB", "the spec is nested more than 64 levels deep"
	tests := []struct{ name, source, want string }{
		{"size", smallest + strings.Repeat("#", MaxSize-len(smallest)+1), " the spec is larger than 1 MiB"},
		{"aliases", bomb, "5:38: " + expand},
		{"merges", merges, "14:23: " + expand},
		{"aliased text", "a: &a " + strings.Repeat("x", 100_000) + "\nb:\n" + strings.Repeat("- *a\n", 50), "44:3: " + expand},
		{"depth", strings.Repeat("[", 65) + strings.Repeat("]", 65), "1:65: " + deep},
		{"depth that YAML refuses", strings.Repeat("[", 20_000), "1:10001: " + deep},
		{"items", header + "listeners: [" + strings.Repeat("{},", 10_001) + "]", "3:12: listeners has more than 10000 items"},
		{"long text", smallest + strings.Repeat("é", 500) + ": 1", `8:1: unknown key "` + strings.Repeat("é", 60) + `"... in the top level`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := firstLine(errorOf(t, tt.source)); got != "loopgen.yaml:"+tt.want {
				t.Errorf("got %s, want %s", got, tt.want)
			}
		})
	}
	parse(t, smallest+strings.Repeat("#", MaxSize-len(smallest)))
}
