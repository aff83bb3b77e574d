package spec

import (
	"bytes"
	"errors"
	"go/token"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// document parses the one YAML document in source.
func (r *reader) document(source []byte) (Value, bool) {
	if !r.isUTF8(source) || r.hasDebris(source) {
		return Value{}, false
	}
	source = forParser(source)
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
			r.syntaxError(source, err)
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

func (r *reader) isUTF8(source []byte) bool {
	_, valid, err := transform.Bytes(encoding.UTF8Validator, source)
	if err != nil {
		r.Errorf(r.atOffset(source, valid), "the spec is not valid UTF-8").Hintf("save it as UTF-8")
	}
	return err == nil
}

// debris is what copying and pasting leaves in a file, and YAML would misread
// or blame on another line. Each pattern's group is the place to show.
var debris = []struct {
	pattern       *regexp.Regexp
	message, hint string
}{{
	regexp.MustCompile("(?m)^(```)"),
	"this is a Markdown code fence", "delete the line",
}, {
	regexp.MustCompile(`(?m)^[ -]*(?:\w+:)?(\x{a0})`),
	"this is a no-break space, which YAML takes for a letter", "replace each with an ordinary space",
}, {
	// yaml.v3 ends a line at these and editors do not.
	regexp.MustCompile(`([\x{85}\x{2028}\x{2029}])`),
	"this is an invisible line break", `delete it, or write it as an escape such as \u2028 in double quotes`,
}, {
	regexp.MustCompile("(" + mask + ")"),
	"this is a Unicode noncharacter", "delete it",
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
	slashComment  = regexp.MustCompile(`^[ \t]*//`)
)

// syntaxError restates an error of yaml.v3, at the line that needs the edit.
func (r *reader) syntaxError(source []byte, err error) {
	problem := yamlPrefix.ReplaceAllString(err.Error(), "")
	has := func(s string) bool { return strings.Contains(problem, s) }
	pos := r.atOffset(source, failingOffset(source, err))
	lines := splitLines(source)
	text := lines[pos.Line-1]
	// at moves the column to the pattern's group, if the line has a match.
	at := func(pattern string) token.Position {
		if m := regexp.MustCompile(pattern).FindStringSubmatchIndex(text); m != nil {
			return r.at(pos.Line, 1+utf8.RuneCountInString(text[:m[2]]))
		}
		return pos
	}

	slashes := slices.IndexFunc(lines[:pos.Line], slashComment.MatchString)
	switch anchor := unknownAnchor.FindStringSubmatch(problem); {
	case slashes >= 0 && slashes >= pos.Line-2: // YAML takes it for text, and may fail on the next line
		r.Errorf(r.at(slashes+1, 1+strings.Index(lines[slashes], "/")), "YAML has no // comments").Hintf("start a comment with #")
	case anchor != nil:
		r.Errorf(at(`(\*)`+regexp.QuoteMeta(anchor[1])), "there is no anchor named %s before this alias", quote(anchor[1])).
			Hintf("define it above with &, or quote a value that starts with *")
	case has("control characters"):
		r.Errorf(pos, "this line has a control character").
			Hintf(`delete it, or write it as an escape such as \x00 in double quotes`)
	case has("invalid Unicode character escape"):
		r.Errorf(at(`(\\)(?:u[dD][89a-fA-F]|U)`), "this escape is not a whole character").Hintf("write the character itself")
	case has("tab character"), has("cannot start any token") && strings.HasPrefix(strings.TrimLeft(text, " -"), "\t"):
		r.Errorf(at(`(\t)`), "YAML does not allow a tab here").Hintf("indent with spaces")
	case has("exceeded max depth"):
		r.tooDeep(pos)
	case has("end of stream"), has("unexpected document indicator"):
		r.Errorf(pos, "a quote on this line is never closed").Hintf("add the closing quote")
	case has("escape"), has("hexdecimal"):
		r.Errorf(at(`(\\)[^0abefnrtv"\\]`), "this line has an escape that YAML does not know").
			Hintf("use single quotes, in which a backslash is an ordinary character")
	case has("expected ':'"):
		r.Errorf(at(`(\S)`), "this line is not a key and a value").Hintf("write key: value, with a space after the colon")
	case has("expected ',' or "): // most likely at the end of a line that closes nothing
		r.Errorf(at(`^[^#]*[^#\s\]}]()\s*(?:#.*)?$`), "a comma or a closing %s is missing", problem[len(problem)-2:][:1]).
			Hintf("add it, and quote any value inside the brackets that has brackets or commas")
	case has("mapping values are not allowed"):
		r.Errorf(pos, "this line has a key where none can start").
			Hintf(`check its indentation and the colon on the line above; quote a value that has ": " in it`)
	case has("expected key"), has("expected '-' indicator"), has("sequence entries are not allowed"):
		r.Errorf(pos, "this does not fit the lines above it").Hintf("%s; %s", indentHint, quoteHint)
	case has("cannot start any token"), has("expected node content"), has("alphabetic or numeric"):
		r.Errorf(pos, "a value on this line is missing, or starts with punctuation").Hintf("%s", quoteHint)
	default:
		r.Errorf(pos, "this is not valid YAML: %s", problem).Hintf("%s", quoteHint)
	}
}

// failingOffset finds the line, and then the character in it, that source has to
// reach to give err. yaml.v3 gives no column, and its line may be missing, off by
// one or that of the enclosing block.
func failingOffset(source []byte, err error) int {
	fails := func(parts ...[]byte) bool {
		decoder := yaml.NewDecoder(bytes.NewReader(slices.Concat(parts...)))
		for {
			if got := decoder.Decode(new(yaml.Node)); got != nil {
				return got.Error() == err.Error()
			}
		}
	}
	ends := append(lineEnd.FindAllIndex(source, -1), []int{len(source), len(source)})
	line := sort.Search(len(ends)-1, func(i int) bool { return fails(source[:ends[i][1]]) })
	start, end := 0, ends[line]
	if line > 0 {
		start = ends[line-1][1]
	}
	var bounds []int // of the line's characters
	for i := range string(source[start:end[0]]) {
		bounds = append(bounds, start+i)
	}
	bounds = append(bounds, end[0])
	return bounds[sort.Search(len(bounds)-1, func(i int) bool { return fails(source[:bounds[i+1]], source[end[0]:end[1]]) })]
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

func splitLines(source []byte) []string { return lineEnd.Split(string(source), -1) }

func (r *reader) atOffset(source []byte, offset int) token.Position {
	lines := splitLines(source[:min(offset, len(source))])
	return r.at(len(lines), utf8.RuneCountInString(lines[len(lines)-1])+1)
}
