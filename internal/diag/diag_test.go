package diag

import (
	"fmt"
	"go/token"
	"strings"
	"testing"
)

func at(line, column int) token.Position {
	return token.Position{Filename: "s.yaml", Line: line, Column: column}
}

func checkErr(t *testing.T, l *List, source string, want ...string) {
	t.Helper()
	err := l.Err("s.yaml", []byte(source))
	if want := strings.Join(want, "\n"); err == nil || err.Error() != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
}

func TestEmptyListIsNoError(t *testing.T) {
	if err := new(List).Err("s.yaml", nil); err != nil {
		t.Errorf("got %v", err)
	}
}

func TestShape(t *testing.T) {
	var l List
	l.Errorf(at(14, 15), "%s takes a packet", "handler.Auth").
		Notef(token.Position{Filename: "handler/auth.go", Line: 21, Column: 16}, "%s is declared here", "OnMessage").
		Notef(at(1, 1), "so is this").
		Notef(token.Position{}, "a remark").
		Hintf("add a %s", "stage")
	checkErr(t, &l, strings.Repeat("\n", 13)+"      - type: ./handler.Auth\n",
		"s.yaml:14:15: handler.Auth takes a packet",
		"   14 |       - type: ./handler.Auth",
		"      |               ^",
		"  handler/auth.go:21:16: OnMessage is declared here",
		"  s.yaml:1:1: so is this",
		"  a remark",
		"  add a stage")
}

func TestExcerpt(t *testing.T) {
	a, b, spaces := strings.Repeat("a", 500), strings.Repeat("b", 500), strings.Repeat(" ", 200)
	tests := []struct {
		name, source string
		pos          token.Position
		line, caret  string
	}{
		{"CRLF", "a\r\nb: X\r\n", at(2, 4), "b: X", "   ^"},
		{"CR", "a\rb: X\r", at(2, 4), "b: X", "   ^"},
		{"UTF-16", "\xff\xfe\xe9\x00:\x00 \x00X\x00", at(1, 4), "é: X", "   ^"},
		{"BOM", "\ufeffb: X", at(1, 4), "b: X", "   ^"},
		{"tab", "b:\tX", at(1, 4), "b:    X", "      ^"},
		{"accents", "größe: X", at(1, 8), "größe: X", "       ^"},
		{"combining mark", "e\u0301: X", at(1, 5), "e\u0301: X", "   ^"},
		{"wide", "名前🙂: X", at(1, 6), "名前🙂: X", "        ^"},
		{"escape", "\x1b[2J\u202eX", at(1, 6), `\x1b[2J\u202eX`, "             ^"},
		{"invalid UTF-8", "\x9b X", at(1, 3), "\ufffd X", "  ^"},
		{"past the end", "ab", at(1, 9), "ab", "  ^"},
		{"long, start", "X" + b, at(1, 1), "X" + b[:119] + "...", "^"},
		{"long, middle", a + "X" + b, at(1, 501), "..." + a[:60] + "X" + b[:59] + "...", spaces[:63] + "^"},
		{"long, end", a + "X", at(1, 501), "..." + a[:119] + "X", spaces[:122] + "^"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var l List
			l.Errorf(tt.pos, "bad")
			checkErr(t, &l, tt.source,
				tt.pos.String()+": bad", fmt.Sprintf("    %d | %s", tt.pos.Line, tt.line), "      | "+tt.caret)
		})
	}
}

func TestGutterGrows(t *testing.T) {
	var l List
	l.Errorf(at(100000, 1), "bad")
	checkErr(t, &l, strings.Repeat("\n", 99999)+"x", "s.yaml:100000:1: bad", "100000 | x", "       | ^")
}

func TestPartialPositions(t *testing.T) {
	var l List
	l.Errorf(token.Position{Filename: "a.go", Line: 1, Column: 1}, "in Go")
	l.Errorf(token.Position{}, "nowhere")
	l.Errorf(at(9, 1), "past the last line")
	l.Errorf(at(1, 0), "no column")
	l.Errorf(at(0, 0), "no line")
	checkErr(t, &l, "x",
		"s.yaml: no line",
		"s.yaml:1: no column",
		"    1 | x",
		"s.yaml:9:1: past the last line",
		"nowhere",
		"a.go:1:1: in Go")
}

func TestBinarySourceHasNoExcerpt(t *testing.T) {
	var l List
	l.Errorf(at(1, 1), "bad")
	checkErr(t, &l, "a\x00b\x00", "s.yaml:1:1: bad")
}

func TestControlCharactersAreEscapedEverywhere(t *testing.T) {
	var l List
	l.Errorf(token.Position{Filename: "a\a.go"}, "b\nc").Notef(token.Position{}, "d\r").Hintf("e\u009b")
	checkErr(t, &l, "", `a\a.go: b\nc`, `  d\r`, `  e\u009b`)
}

func TestSortedDistinctAndCapped(t *testing.T) {
	var l List
	for range 2 {
		for i := MaxShown + 2; i >= 0; i-- {
			l.Errorf(at(1+i/3, 1+i%3), "bad")
		}
	}
	if got, want := l.Len(), 2*(MaxShown+3); got != want {
		t.Errorf("Len() = %d, want %d", got, want)
	}
	var want []string
	for i := range MaxShown {
		want = append(want, fmt.Sprintf("s.yaml:%d:%d: bad", 1+i/3, 1+i%3))
	}
	checkErr(t, &l, "", append(want, "and 3 more; only the first 20 errors are shown")...)
}

func TestSuggest(t *testing.T) {
	few, many := []string{"round_robin", "auto", "autos"}, strings.Split("abcdefghijklm", "")
	tests := []struct {
		word       string
		candidates []string
		want       string
	}{
		{"ROUND-ROBIN", few, "did you mean round_robin?"},
		{"RoundRobbin", few, "did you mean round_robin?"},
		{"atuo", few, "did you mean auto?"},
		{"autos_", few, "did you mean autos?"},
		{"autox", few, "did you mean auto?"},
		{"also", few, "expected round_robin, auto or autos"},
		{"", few[:1], "expected round_robin"},
		{"z", many, "earlier"},
		{"z", nil, "earlier"},
	}
	for _, tt := range tests {
		d := Diagnostic{Hint: "earlier"}
		if got := d.Suggest(tt.word, tt.candidates).Hint; got != tt.want {
			t.Errorf("Suggest(%q) gives %q, want %q", tt.word, got, tt.want)
		}
	}
}

func TestDistance(t *testing.T) {
	tests := []struct {
		a, b string
		want int
	}{
		{"", "", 0},
		{"", "abc", 3},
		{"OnClose", "OnClose", 0},
		{"OnClose", "OnClosed", 1},
		{"OnClose", "OnClsoe", 1},
		{"OnClose", "onClose", 1},
		{"abcd", "badc", 2},
		{"größe", "große", 1},
		{"listener", "client", 5},
	}
	for _, tt := range tests {
		if got, back := Distance(tt.a, tt.b), Distance(tt.b, tt.a); got != tt.want || back != tt.want {
			t.Errorf("Distance(%q, %q) = %d and back %d, want %d", tt.a, tt.b, got, back, tt.want)
		}
	}
}
