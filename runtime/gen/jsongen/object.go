package jsongen

import (
	"encoding/binary"
	"slices"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// Keys are the names of a struct's members. A variable of this type is only data, so
// a server with thousands of them starts no later.
type Keys struct {
	Names []string
	table atomic.Pointer[keyTable]
}

type keyTable struct {
	tokens []token // of each name
	exact  map[string]int
	folded map[string]int
}

// A token is `"name":`, ready to be compared with the text two words at a time.
type token struct {
	head, mask [2]uint64
	tail       string
	size       int
}

const headSize = 16

func (k *Keys) build() *keyTable {
	t := &keyTable{tokens: make([]token, len(k.Names)), exact: map[string]int{}, folded: map[string]int{}}
	for i, name := range slices.Backward(k.Names) { // the first of those that fold alike wins
		t.tokens[i], t.exact[name], t.folded[string(fold(nil, []byte(name)))] = newToken(`"`+name+`":`), i, i
	}
	k.table.Store(t)
	return t
}

func newToken(text string) token {
	t := token{size: len(text), tail: text[min(len(text), headSize):]}
	for i := range min(len(text), headSize) {
		t.head[i/8] |= uint64(text[i]) << (i % 8 * 8)
		t.mask[i/8] |= 0xff << (i % 8 * 8)
	}
	return t
}

// begins compares the head with a text of at least that size.
func (t *token) begins(text []byte) bool {
	words := (*[headSize]byte)(text)
	return binary.LittleEndian.Uint64(words[:8])&t.mask[0] == t.head[0] && binary.LittleEndian.Uint64(words[8:])&t.mask[1] == t.head[1]
}

// fold appends name with each letter replaced by the least that differs from it only in case.
func fold(dst, name []byte) []byte {
	for _, c := range asString(name) {
		if c >= utf8.RuneSelf {
			for first, other := c, unicode.SimpleFold(c); other != first; other = unicode.SimpleFold(other) {
				c = min(c, other)
			}
		} else if 'a' <= c && c <= 'z' {
			c -= 'a' - 'A'
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst
}

// Object begins a struct. It moves to the value of the first member that is in k and
// returns its index, or returns -1 at the end.
func (r *Reader) Object(k *Keys) int {
	if r.peek() != '{' {
		r.nullOr(wantObject)
		return -1
	}
	if !r.enter('}') {
		return -1
	}
	return r.key(k, 0)
}

// Member is Object, for the member after the one with index last.
func (r *Reader) Member(k *Keys, last int) int {
	// The usual text has the next name straight after the comma.
	if text, tokens := r.in[r.pos:], k.table.Load().tokens; len(text) > headSize+1 && text[0] == ',' && last+1 < len(tokens) {
		if t := &tokens[last+1]; t.size <= headSize && t.begins(text[1:]) && text[1+t.size] > ' ' {
			r.pos += 1 + t.size
			return last + 1
		}
	}
	if !r.more('}') {
		return -1
	}
	return r.key(k, last+1)
}

// guesses is how many names are tried before the maps, which take as long as that.
const guesses = 8

// key tries first the names from next on, since most senders keep to the struct's order.
func (r *Reader) key(k *Keys, next int) int {
	t := k.table.Load()
	if t == nil {
		t = k.build()
	}
	for {
		if i := r.guess(t.tokens, next); i >= 0 {
			r.space()
			return i
		}
		name := r.borrow(r.scanKey())
		if i := t.find(name); i >= 0 {
			return i
		}
		if r.Strict {
			r.fail(r.pos, unknownField)
		}
		r.skip()
		if !r.more('}') {
			return -1
		}
	}
}

const unknownField = "is an unknown field"

func (r *Reader) guess(tokens []token, i int) int {
	text := r.in[r.pos:]
	if len(text) < headSize {
		return -1
	}
	for range min(len(tokens), guesses) {
		if i >= len(tokens) {
			i = 0
		}
		t := &tokens[i]
		if t.begins(text) && (t.size <= headSize || t.size <= len(text) && string(text[headSize:t.size]) == t.tail) {
			r.pos += t.size
			return i
		}
		i++
	}
	return -1
}

func (t *keyTable) find(name []byte) int {
	if i, ok := t.exact[string(name)]; ok {
		return i
	}
	if i, ok := t.folded[string(fold(make([]byte, 0, 64), name))]; ok {
		return i
	}
	return -1
}
