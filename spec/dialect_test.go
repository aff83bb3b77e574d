package spec

import (
	"strings"
	"testing"
)

// What is changed for the parser's sake must not change a value.
func TestTextKeepsItsMeaning(t *testing.T) {
	const before = header + "listeners:\n- address: 1\n  handlers:\n  - type: Echo\n    with:\n      text: "
	for written, want := range map[string]string{
		`"a\/b"`:               "a/b",
		`"a\\/b\\\/"`:          `a\/b\/`,
		`"\ud83d\uDE00\u00e9"`: "😀é",
		`"\\ud83d\\ude00"`:     `\ud83d\ude00`,
		`'a\/b\ud83d\ude00'`:   `a\/b\ud83d\ude00`,
		`a\/b # \/`:            `a\/b`,

		"|\n        a\\/\n        \t\n        \t# b\n\t\n        %YAML 1.2\n\t\n": "a\\/\n\t\n\t# b\n\n%YAML 1.2\n",
		"&a >- # why\n        a\n        \t# b\n":                                 "a\n\t# b",
		"|2\n        \t\n        a\n":                                             "\t\na\n",
		"|\n        a\n\t\t\t\t\t\t\t\t\t# b\n":                                   "a\n",
		"\"a\n\t\n\t# b\"":                                                        "a\n# b",
	} {
		with := parse(t, before+written).Listeners[0].Handlers[0].With
		if got := with[0].Value.Text; got != want {
			t.Errorf("%q: got %q, want %q", written, got, want)
		}
	}
}

func TestErrorsAfterJSONEscapesKeepTheirPlace(t *testing.T) {
	const line = `{"version": 1, "name": "\/\ud83d\ude00", "a\/": 1}`
	want := "loopgen.yaml:1:42: unknown key \"a/\" in the top level\n    1 | " + line + "\n"
	if got := errorOf(t, line); !strings.Contains(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	for source, want := range map[string]string{
		`name: "\/ \q"`:     "1:11: this line has an escape that YAML does not know",
		`name: "\/ \ud83d"`: "1:11: this escape is not a whole character",
	} {
		if got := firstLine(errorOf(t, source)); got != "loopgen.yaml:"+want {
			t.Errorf("%q: got %s, want %s", source, got, want)
		}
	}
}
