package diag

import (
	"bytes"
	"fmt"
	"go/token"
	"strconv"
	"strings"
	"unicode"
)

// maxExcerpt is the most characters shown of one line.
const maxExcerpt = 120

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// splitLines returns no lines for a source with a NUL, which is not text that
// can be shown.
func splitLines(source []byte) []string {
	text := Text(source)
	if len(text) == 0 || bytes.IndexByte(text, 0) >= 0 {
		return nil
	}
	return strings.Split(lineEnds.Replace(string(text)), "\n")
}

// excerpt returns the line at pos and, if pos has a column, a caret below it.
func excerpt(lines []string, pos token.Position) []string {
	if pos.Line < 1 || pos.Line > len(lines) {
		return nil
	}
	line := []rune(lines[pos.Line-1])
	caret := min(max(pos.Column-1, 0), len(line))
	start := max(0, min(caret-maxExcerpt/2, len(line)-maxExcerpt))
	end := min(len(line), start+maxExcerpt)

	before, after := printable(string(line[start:caret])), printable(string(line[caret:end]))
	if start > 0 {
		before = "..." + before
	}
	if end < len(line) {
		after += "..."
	}
	gutter := fmt.Sprintf("%5d", pos.Line)
	out := []string{strings.TrimRight(gutter+" | "+before+after, " ")}
	if pos.Column > 0 {
		out = append(out, strings.Repeat(" ", len(gutter))+" | "+strings.Repeat(" ", width(before))+"^")
	}
	return out
}

// printable escapes whatever a terminal would obey rather than show.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\t':
			b.WriteString("    ")
		case unicode.IsGraphic(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// wide holds the main blocks that terminals draw in two cells: East Asian
// scripts, full-width forms and emoji.
var wide = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x1100, Hi: 0x115f, Stride: 1},
		{Lo: 0x2e80, Hi: 0xa4cf, Stride: 1},
		{Lo: 0xac00, Hi: 0xd7a3, Stride: 1},
		{Lo: 0xf900, Hi: 0xfaff, Stride: 1},
		{Lo: 0xff01, Hi: 0xff60, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x1f300, Hi: 0x1faff, Stride: 1},
		{Lo: 0x20000, Hi: 0x3fffd, Stride: 1},
	},
}

// width is the number of terminal cells that printable text takes.
func width(s string) int {
	n := 0
	for _, r := range s {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Me):
		case unicode.Is(wide, r):
			n += 2
		default:
			n++
		}
	}
	return n
}
