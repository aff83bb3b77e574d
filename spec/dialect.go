package spec

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// yaml.v3 refuses some valid YAML 1.2 and JSON. The functions here rewrite that
// for it, and leave each key and value at its line and column.

// forParser returns text as yaml.v3 can read it. Read its scalars with scalarText.
func forParser(text []byte) []byte {
	text = versionDirective.ReplaceAll(text, []byte("${1}1.1"))
	return maskReferences(maskEscapes(dropIdleTabs(text)))
}

// The two versions differ in how plain words get their types, which a spec
// takes from its keys.
var versionDirective = regexp.MustCompile(`\A((?:\s|#[^\r\n]*)*%YAML[ \t]+)1\.2\b`)

var (
	wholeLine   = regexp.MustCompile(`[^\r\n]+`)
	blockHeader = regexp.MustCompile(`(?:^|\s)[|>][-+1-9]{0,2}\s*(?:#.*)?$`)
)

// dropIdleTabs unindents each line that has a tab and then nothing, or only a
// comment. It leaves the lines of a | or > block, in which a tab is text.
func dropIdleTabs(text []byte) []byte {
	inBlock, headerIndent := false, 0
	return wholeLine.ReplaceAllFunc(text, func(line []byte) []byte {
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		content := bytes.TrimLeft(line, " \t")
		switch {
		case inBlock && indent > headerIndent:
		case len(content) > 0 && content[0] != '#':
			inBlock, headerIndent = blockHeader.Match(line), indent
		case bytes.HasPrefix(line[indent:], []byte("\t")):
			return content
		}
		return line
	})
}

// mask stands in for the backslash of an escape that JSON has and yaml.v3 lacks,
// since only the parser can tell whether it is in double quotes. It is a
// noncharacter, which a spec may not contain.
const mask = "\ufdd0"

// jsonEscape matches \/ and a surrogate pair, with backslash for their backslashes.
func jsonEscape(backslash string) string {
	return strings.ReplaceAll(`~/|~u[dD][89abAB][[:xdigit:]]{2}~u[dD][c-fC-F][[:xdigit:]]{2}`, "~", backslash)
}

var (
	escapeToMask = regexp.MustCompile(`\\\\|` + jsonEscape(`\\`))
	maskedEscape = regexp.MustCompile(jsonEscape(mask))
)

func maskEscapes(text []byte) []byte {
	return escapeToMask.ReplaceAllFunc(text, func(escape []byte) []byte {
		if string(escape) == `\\` { // matched so that its second half starts no escape
			return escape
		}
		return bytes.ReplaceAll(escape, []byte(`\`), []byte(mask))
	})
}

// In flow style, as in {timeout: ${T}}, YAML ends an unquoted value at the
// punctuation of a reference to a variable. Noncharacters stand in for that too.
var (
	referenceToMask = regexp.MustCompile(`\$\{[^{}"'#\r\n]*\}`)
	maskedReference = regexp.MustCompile(`\$\x{fdd1}[^\x{fdd2}]*\x{fdd2}`)
	hidePunctuation = strings.NewReplacer("{", "\ufdd1", "}", "\ufdd2", "[", "\ufdd3", "]", "\ufdd4", ",", "\ufdd5", "?", "\ufdd6")
	showPunctuation = strings.NewReplacer("\ufdd1", "{", "\ufdd2", "}", "\ufdd3", "[", "\ufdd4", "]", "\ufdd5", ",", "\ufdd6", "?")
)

func maskReferences(text []byte) []byte {
	return []byte(referenceToMask.ReplaceAllStringFunc(string(text), hidePunctuation.Replace))
}

func unmask(text string) string { return strings.ReplaceAll(text, mask, `\`) }

// scalarText returns the text of a scalar as it was before forParser.
func scalarText(n *yaml.Node) string {
	text := maskedReference.ReplaceAllStringFunc(n.Value, showPunctuation.Replace)
	if n.Style&yaml.DoubleQuotedStyle == 0 {
		return unmask(text)
	}
	return maskedEscape.ReplaceAllStringFunc(text, func(escape string) (char string) {
		_ = json.Unmarshal([]byte(`"`+unmask(escape)+`"`), &char) // the pattern matches only valid escapes
		return char
	})
}
