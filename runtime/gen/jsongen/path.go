package jsongen

import (
	"strconv"
	"strings"
)

// A locator finds the path of an offset by going over the text again, so that reading
// a good text keeps no track. It goes on from its last offset, if it can.
type locator struct {
	at     int
	levels []level
}

// A level is an array or an object that is open.
type level struct {
	object     bool
	index      int
	start, end int // of the current key, if end is not 0
}

// A sender chooses the keys and the depth, so a path is cut short.
const (
	maxPathKey = 100
	maxPath    = 400
)

// path returns that of the value at offset, or of one that ends there. The text
// before offset is well formed.
func (l *locator) path(in []byte, offset int) string {
	if offset < l.at {
		*l = locator{}
	}
	l.advance(in[:offset])
	var path string
	for _, lv := range l.levels {
		switch {
		case len(path) > maxPath:
			return path + "…"
		case !lv.object:
			path += "[" + strconv.Itoa(lv.index) + "]"
		case lv.end != 0:
			path = join(path, keyInPath(in[lv.start:lv.end]))
		}
	}
	return path
}

func (l *locator) advance(in []byte) {
	for ; l.at < len(in); l.at++ {
		switch c := in[l.at]; {
		case c == '{' || c == '[':
			l.levels = append(l.levels, level{object: c == '{'})
		case c == '"':
			l.passString(in)
		case len(l.levels) == 0:
		case c == '}' || c == ']':
			l.levels = l.levels[:len(l.levels)-1]
		case c == ',':
			top := &l.levels[len(l.levels)-1]
			top.index, top.end = top.index+1, 0
		}
	}
}

func (l *locator) passString(in []byte) {
	start := l.at + 1
	for l.at = start; l.at < len(in) && in[l.at] != '"'; l.at++ {
		if in[l.at] == '\\' {
			l.at++
		}
	}
	if l.at >= len(in) || len(l.levels) == 0 {
		return
	}
	if top := &l.levels[len(l.levels)-1]; top.object && top.end == 0 {
		top.start, top.end = start, l.at
	}
}

// keyInPath keeps the escapes of a key, so that no control character reaches a log.
func keyInPath(key []byte) string {
	switch {
	case len(key) == 0:
		return `""`
	case len(key) > maxPathKey:
		return strings.ToValidUTF8(string(key[:maxPathKey]), "") + "…"
	}
	return string(key)
}

func join(path, name string) string {
	if path == "" || name == "" {
		return path + name
	}
	return path + "." + name
}
