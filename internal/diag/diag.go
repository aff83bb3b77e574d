// Package diag collects the errors of a run and renders each as where, what
// and what to do.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxShown is the most diagnostics that Err renders. The rest are counted.
const MaxShown = 20

// A Diagnostic is one error. In the file given to Err, a column counts
// characters, as YAML's do.
type Diagnostic struct {
	Pos     token.Position
	Message string
	Notes   []Note
	Hint    string

	cause  string // the same for all that one edit would fix; "" if unknown
	origin []Note // shown only if others have the cause too
}

// A Note points at a second place: Go source, or elsewhere in the spec.
type Note struct {
	Pos     token.Position
	Message string
}

// Notef adds a note.
func (d *Diagnostic) Notef(pos token.Position, format string, args ...any) *Diagnostic {
	d.Notes = append(d.Notes, Note{pos, fmt.Sprintf(format, args...)})
	return d
}

// Hintf says what to do, in place of any earlier hint.
func (d *Diagnostic) Hintf(format string, args ...any) *Diagnostic {
	d.Hint = fmt.Sprintf(format, args...)
	return d
}

// Because names the mistake behind d. Of those with one cause, Err shows only the
// first, with a count of the rest and the notes about their origin.
func (d *Diagnostic) Because(cause string, origin ...Note) *Diagnostic {
	d.cause, d.origin = cause, origin
	return d
}

// Once is Because, for a message that itself says what the cause is.
func (d *Diagnostic) Once() *Diagnostic { return d.Because(d.Message) }

// A List accumulates diagnostics. The zero value is empty and ready to use.
type List struct{ all []*Diagnostic }

// Errorf adds a diagnostic, and returns it for notes and a hint.
func (l *List) Errorf(pos token.Position, format string, args ...any) *Diagnostic {
	d := &Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)}
	l.all = append(l.all, d)
	return d
}

// Len is the number of calls to Errorf, so it grows even with a repeat.
func (l *List) Len() int { return len(l.all) }

// Err renders the list, or returns nil if it is empty. Diagnostics in filename
// come first, with an excerpt of source. The text has no final newline.
func (l *List) Err(filename string, source []byte) error {
	if len(l.all) == 0 {
		return nil
	}
	all := l.distinct()
	elsewhere := func(d *Diagnostic) int {
		if d.Pos.Filename == filename {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b *Diagnostic) int {
		return cmp.Or(
			cmp.Compare(elsewhere(a), elsewhere(b)),
			cmp.Compare(a.Pos.Filename, b.Pos.Filename),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column),
		)
	})
	all = foldCauses(all)

	lines := splitLines(source)
	var out []string
	for _, d := range all[:min(len(all), MaxShown)] {
		var shown []string
		if d.Pos.Filename == filename {
			shown = excerpt(lines, d.Pos)
		}
		out = append(out, d.render("", shown))
	}
	if len(all) > MaxShown {
		out = append(out, fmt.Sprintf("and %d more; only the first %d errors are shown", len(all)-MaxShown, MaxShown))
	}
	return errors.New(strings.Join(out, "\n"))
}

// Warning renders d as a warning about Go source, where a column counts bytes.
func (d *Diagnostic) Warning(source []byte) string {
	lines, caret := splitLines(source), d.Pos
	if caret.Line >= 1 && caret.Line <= len(lines) && caret.Column > 0 {
		line := lines[caret.Line-1]
		caret.Column = 1 + utf8.RuneCountInString(line[:min(caret.Column-1, len(line))])
	}
	return d.render("warning: ", excerpt(lines, caret))
}

func (d *Diagnostic) render(prefix string, excerpt []string) string {
	out := append([]string{located(d.Pos, prefix+d.Message)}, excerpt...)
	for _, n := range d.Notes {
		out = append(out, "  "+located(n.Pos, n.Message))
	}
	if d.Hint != "" {
		out = append(out, "  "+printable(d.Hint))
	}
	return strings.Join(out, "\n")
}

// distinct drops repeats, which an alias makes of each mistake in its anchor.
func (l *List) distinct() []*Diagnostic {
	seen := make(map[Note]bool, len(l.all))
	var kept []*Diagnostic
	for _, d := range l.all {
		if id := (Note{d.Pos, d.Message}); !seen[id] {
			seen[id] = true
			kept = append(kept, d)
		}
	}
	return kept
}

// foldCauses keeps the first diagnostic of each cause.
func foldCauses(all []*Diagnostic) (kept []*Diagnostic) {
	count := map[string]int{}
	for _, d := range all {
		if count[d.cause]++; d.cause == "" || count[d.cause] == 1 {
			kept = append(kept, d)
		}
	}
	for i, d := range kept {
		others := count[d.cause] - 1
		if d.cause == "" || others == 0 {
			continue
		}
		shared := Note{Message: fmt.Sprintf("%d more errors have the same cause", others)}
		if others == 1 {
			shared.Message = "1 more error has the same cause"
		}
		folded := *d
		folded.Notes = slices.Concat(d.Notes, d.origin, []Note{shared})
		kept[i] = &folded
	}
	return kept
}

func located(pos token.Position, message string) string {
	if pos.Filename == "" && !pos.IsValid() {
		return printable(message)
	}
	return printable(pos.String() + ": " + message)
}
