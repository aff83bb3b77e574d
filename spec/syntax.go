package spec

import (
	"bytes"
	"errors"
	"go/token"
	"io"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// document parses the one YAML document in source.
func (r *reader) document(source []byte) (Value, bool) {
	if r.hasDebris(source) {
		return Value{}, false
	}
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			r.Errorf(r.at(1, 1), "the spec is empty").Hintf("start with version: 1, a name and listeners")
			return Value{}, false
		case errors.Is(err, io.EOF):
			return r.resolve(root)
		case err != nil:
			r.syntaxError(source, decoder, err)
			return Value{}, false
		case isNull(doc.Content[0]): // a stray ---
		case root != nil:
			r.Errorf(r.at(doc.Line, doc.Column), "a second YAML document starts here").
				Hintf("a spec is one document: remove the ---, or move the rest to a file of its own")
			return Value{}, false
		default:
			root = doc.Content[0]
		}
	}
}

// debris is what copying and pasting leaves in a file, and YAML would misread
// or blame on another line. Each pattern's group is the place to show.
var debris = []struct {
	pattern       *regexp.Regexp
	message, hint string
}{{
	regexp.MustCompile("(?m)^\ufeff?(```)"),
	"this is a Markdown code fence", "delete the line",
}, {
	regexp.MustCompile(`(?m)^[ -]*(?:\w+:)?(\x{a0})`),
	"this is a no-break space, which YAML takes for a letter", "replace each with an ordinary space",
}, {
	// yaml.v3 ends a line at these and editors do not.
	regexp.MustCompile(`([\x{85}\x{2028}\x{2029}])`),
	"this is an invisible line break", `delete it, or write it as an escape such as \u2028 in double quotes`,
}}

func (r *reader) hasDebris(source []byte) bool {
	before := r.Len()
	for _, d := range debris {
		if m := d.pattern.FindSubmatchIndex(source); m != nil {
			r.Errorf(r.atOffset(source, m[2]), "%s", d.message).Hintf("%s", d.hint)
		}
	}
	return r.Len() > before
}

const (
	indentHint = "line it up with the keys or items that it belongs with"
	quoteHint  = `quote a value that starts with punctuation or has ": " in it, as in "[::1]:9000"`
)

var (
	yamlPrefix    = regexp.MustCompile(`^yaml: (line \d+: )?`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
)

// syntaxError restates an error of yaml.v3, at the place that needs the edit.
func (r *reader) syntaxError(source []byte, decoder *yaml.Decoder, err error) {
	problem := yamlPrefix.ReplaceAllString(err.Error(), "")
	has := func(s string) bool { return strings.Contains(problem, s) }
	// found is where the parser gave up; began, where the enclosing thing starts.
	found, began := r.mark(decoder, "parser", "problem_mark"), r.mark(decoder, "parser", "context_mark")
	offset := r.atOffset(source, decoderField(decoder, "parser", "problem_offset"))

	switch anchor := unknownAnchor.FindStringSubmatch(problem); {
	case anchor != nil:
		r.Errorf(r.mark(decoder, "event", "start_mark"), "there is no anchor named %s before this alias", quote(anchor[1])).
			Hintf("define it above with &, or quote a value that starts with *")
	case has("control characters"):
		r.Errorf(offset, "the spec has a control character").
			Hintf(`delete it, or write it as an escape such as \x00 in double quotes`)
	case has("UTF-8 seq"), has("UTF-8 octet"), has("UTF-16"), has("surrogate"), problem == "invalid Unicode character":
		r.Errorf(offset, "the spec is not valid UTF-8").Hintf("save it as UTF-8")
	case has("tab character"), has("cannot start any token") && isTab(source, found):
		r.Errorf(found, "YAML does not allow a tab here").Hintf("indent with spaces")
	case has("exceeded max depth"):
		r.tooDeep(found)
	case has("end of stream"), has("unexpected document indicator"):
		r.Errorf(began, "this quote is never closed").Hintf("add the closing quote")
	case has("escape"), has("hexdecimal"):
		r.Errorf(found, "this is not an escape that YAML knows").
			Hintf("use single quotes, in which a backslash is an ordinary character")
	case has("expected ':'"):
		r.Errorf(began, "this line is not a key and a value").Hintf("write key: value, with a space after the colon")
	case has("expected ',' or "):
		closer := problem[len(problem)-2:][:1]
		r.Errorf(began, "this bracket is not closed, or a comma is missing after it").
			Notef(found, "expected , or %s here", closer).
			Hintf("add what is missing, and quote any value inside that has brackets or commas")
	case has("mapping values are not allowed"):
		r.Errorf(found, "a key cannot start here").
			Hintf(`check this line's indentation and the colon on the line above; quote a value that has ": " in it`)
	case has("expected key"), has("expected '-' indicator"), has("sequence entries are not allowed"):
		r.Errorf(found, "this does not fit the lines above it").Hintf("%s; %s", indentHint, quoteHint)
	case has("cannot start any token"), has("expected node content"), has("alphabetic or numeric"):
		r.Errorf(found, "expected a value here").Hintf("%s", quoteHint)
	default:
		r.Errorf(found, "this is not valid YAML: %s", problem).Hintf("%s", quoteHint)
	}
}

// mark is one of the positions that the decoder held when it failed.
func (r *reader) mark(decoder *yaml.Decoder, owner, name string) token.Position {
	return r.at(decoderField(decoder, owner, name, "line")+1, decoderField(decoder, owner, name, "column")+1)
}

// decoderField reads an integer of the decoder's private state, or 0 if there
// is none by that name. The errors of yaml.v3 have no column, and their line is
// missing, off by one or that of the enclosing block, while its state is exact.
func decoderField(decoder *yaml.Decoder, path ...string) int {
	v := reflect.ValueOf(decoder)
	for _, name := range append([]string{"parser"}, path...) {
		if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
			return 0
		}
		v = v.FieldByName(name)
	}
	if !v.CanInt() {
		return 0
	}
	return int(v.Int())
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

func splitLines(source []byte) []string {
	return lineEnd.Split(strings.TrimPrefix(string(source), "\ufeff"), -1)
}

func (r *reader) atOffset(source []byte, offset int) token.Position {
	lines := splitLines(source[:min(offset, len(source))])
	return r.at(len(lines), utf8.RuneCountInString(lines[len(lines)-1])+1)
}

func isTab(source []byte, pos token.Position) bool {
	lines := splitLines(source)
	if pos.Line > len(lines) {
		return false
	}
	line := []rune(lines[pos.Line-1])
	return pos.Column <= len(line) && line[pos.Column-1] == '\t'
}
