package spec

import (
	"go/token"
	"regexp"
	"slices"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/scalar"
)

// MaxSize is the most bytes that a spec may have.
const MaxSize = 1 << 20

// version is the newest version of the format that this package reads.
const version = 1

// Parse reads a spec. filename is used only in positions. The error's text
// reports every mistake found, each with its position and an excerpt.
func Parse(filename string, source []byte) (*Spec, error) {
	r := &reader{filename: filename, homes: homes()}
	if len(source) > MaxSize {
		r.Errorf(token.Position{Filename: filename}, "the spec is larger than 1 MiB").
			Hintf("check that this is the right file, or split it into several servers")
		return nil, r.Err(filename, nil)
	}
	var s *Spec
	if root, ok := r.document(diag.Text(source)); ok && r.knownVersion(root) {
		if top, ok := topLevel.read(r, "the spec", r.withVariables("", withoutExtensions(root))); ok {
			s = r.link(top)
		}
	}
	if err := r.Err(filename, source); err != nil {
		return nil, err
	}
	return s, nil
}

// extension matches a top-level key of the user's own, such as one that
// only holds anchors.
var extension = regexp.MustCompile(`^[xX]-`)

func withoutExtensions(root Value) Value {
	root.Entries = slices.DeleteFunc(root.Entries, func(e Entry) bool { return extension.MatchString(e.Key.Value) })
	return root
}

// A reader is the state of one call to Parse.
type reader struct {
	diag.List
	filename string
	homes    map[string][]string // by folded key, the sections that have it

	variables []*Variable // that keys have taken
	rules     []Rule
}

func (r *reader) at(line, column int) token.Position {
	return token.Position{Filename: r.filename, Line: line, Column: column}
}

// knownVersion runs first, because the keys of a newer format would only bury
// the one error that matters.
func (r *reader) knownVersion(root Value) bool {
	for _, e := range root.Entries {
		if Fold(e.Key.Value) != "version" || e.layer > 0 {
			continue
		}
		if n, err := e.Value.Int(); err == nil && n > version {
			r.Errorf(e.Value.Pos, "the spec is version %d, but this loopgen reads version %d", n, version).
				Hintf("upgrade loopgen")
			return false
		}
	}
	return true
}

// Fold lower-cases s and drops its underscores, hyphens and spaces. Keys and
// fixed words match when their folds are equal.
func Fold(s string) string { return scalar.Fold(s) }

func quote(s string) string { return scalar.Quote(s) }
