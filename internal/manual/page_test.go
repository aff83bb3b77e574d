package manual

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

func init() { testkit.CollectLess() }

const root = "../.."

type page struct {
	path   string
	prose  string // with the blocks' lines left empty, so that line numbers hold
	blocks []*block
}

type block struct {
	line       int
	lang, text string
	used       bool
}

// A fence may be indented or quoted, and must not escape the tests that way.
var fence = regexp.MustCompile("^[\\s>]*(```+|~~~+)(.*)")

func readPages(t *testing.T) []page {
	t.Helper()
	paths, err := filepath.Glob(root + "/docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	var pages []page
	for _, path := range append(paths, root+"/README.md") {
		p := page{path: path}
		var open *block
		for i, line := range strings.Split(string(testkit.ReadFile(t, path)), "\n") {
			switch m := fence.FindStringSubmatch(line); {
			case m != nil && open == nil:
				open = &block{line: i + 1, lang: strings.TrimSpace(m[2])}
				p.blocks = append(p.blocks, open)
			case m != nil:
				open = nil
			case open != nil:
				open.text += line + "\n"
			default:
				p.prose += line
			}
			p.prose += "\n"
		}
		if open != nil {
			t.Fatalf("%s:%d: the block has no end", path, open.line)
		}
		pages = append(pages, p)
	}
	return pages
}

// each calls f with the line and the groups of every match in the prose.
func (p page) each(re *regexp.Regexp, f func(line int, match []string)) {
	for i, line := range strings.Split(p.prose, "\n") {
		for _, m := range re.FindAllStringSubmatch(line, -1) {
			f(i+1, m)
		}
	}
}
