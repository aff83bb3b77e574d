package formdata

import (
	"bytes"
	"net/url"
	"slices"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// MediaType returns the value of a field without its parameters.
func MediaType(value []byte) []byte {
	name, _, _ := bytes.Cut(value, []byte(";"))
	return httpmsg.Trim(name)
}

// parameter returns one of those that follow the first semicolon of a field, or nil.
func parameter(field []byte, name string) []byte {
	_, rest, _ := bytes.Cut(field, []byte(";"))
	for len(rest) > 0 {
		end := bytes.IndexAny(rest, "=;")
		if end < 0 {
			break
		}
		key, isBare := httpmsg.Trim(rest[:end]), rest[end] == ';'
		rest = rest[end+1:]
		if isBare {
			continue
		}
		var value []byte
		value, rest = cutValue(httpmsg.Trim(rest))
		if httpmsg.EqualFold(key, name) {
			return slices.Clip(value)
		}
	}
	return nil
}

// cutValue takes a token or a quoted string. A backslash escapes only a quote or another
// backslash, since browsers send those of a name as they are.
func cutValue(text []byte) (value, rest []byte) {
	quoted, isQuoted := bytes.CutPrefix(text, []byte(`"`))
	if !isQuoted {
		value, rest, _ = bytes.Cut(text, []byte(";"))
		return httpmsg.Trim(value), rest
	}
	if end := bytes.IndexAny(quoted, `"\`); end >= 0 && quoted[end] == '"' {
		return quoted[:end], quoted[end+1:]
	}
	for ; len(quoted) > 0 && quoted[0] != '"'; quoted = quoted[1:] {
		if bytes.HasPrefix(quoted, []byte(`\"`)) || bytes.HasPrefix(quoted, []byte(`\\`)) {
			quoted = quoted[1:]
		}
		value = append(value, quoted[0])
	}
	return value, quoted
}

// fileName leaves out the directories that a client may put before the name.
func fileName(disposition []byte) []byte {
	name := parameter(disposition, "filename")
	// RFC 8187's form, which .NET sends: a charset, a language and the text, between apostrophes.
	if pieces := bytes.SplitN(parameter(disposition, "filename*"), []byte("'"), 3); len(pieces) == 3 && httpmsg.EqualFold(pieces[0], "utf-8") {
		if plain, err := url.PathUnescape(string(pieces[2])); err == nil {
			name = []byte(plain)
		}
	}
	if len(name) == 0 {
		return nil
	}
	name = name[bytes.LastIndexAny(name, `/\`)+1:]
	if len(name) == 0 || string(name) == "." || string(name) == ".." {
		return []byte("_")
	}
	return name
}
