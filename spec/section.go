package spec

import (
	"go/token"
	"slices"
	"strings"
	"sync"

	"github.com/loopgen/loopgen/internal/diag"
)

// A section is a mapping with fixed keys, read into a T. Sections are the one
// source of the reader, the JSON Schema and the tables in docs/spec.md: to add
// a key, add it to its section and run go test ./spec -update.
type section[T any] struct {
	outline
	readers  []func(*reader, string, Value, *T) bool // for each key
	names    []string
	index    map[string]int // by folded name
	defaults T
	hints    map[string]string // for keys that it might be thought to have
}

// An outline describes a section apart from the Go type that it fills.
type outline struct {
	title string // as in "unknown key in a listener"
	keys  []keyInfo
}

type keyInfo struct {
	name, doc, def string
	required       bool
	notOn          []string
	shape
}

// A key is one row of a section.
type key[T any] struct {
	name     string
	doc      string
	def      string // read as if the spec said it; without one, the field stays zero
	required bool
	notOn    []string // the networks on which it means nothing
	value    binding[T]
}

// A binding reads a key's value into a T.
type binding[T any] struct {
	shape
	read func(r *reader, key string, v Value, into *T) bool
}

// bind stores what f reads in a field.
func bind[T, V any](f form[V], field func(*T) *V) binding[T] {
	return bindFunc(f, func(t *T, v V) { *field(t) = v })
}

func bindFunc[T, V any](f form[V], set func(*T, V)) binding[T] {
	return binding[T]{f.shape, func(r *reader, key string, v Value, into *T) bool {
		got, ok := f.read(r, key, v)
		if ok {
			set(into, got)
		}
		return ok
	}}
}

func newSection[T any](title string, keys []key[T]) *section[T] {
	s := &section[T]{outline: outline{title: title}, index: map[string]int{}, hints: map[string]string{}}
	for i, k := range keys {
		s.keys = append(s.keys, keyInfo{k.name, k.doc, k.def, k.required, k.notOn, k.value.shape})
		s.readers = append(s.readers, k.value.read)
		s.names = append(s.names, k.name)
		s.index[Fold(k.name)] = i
		if k.def == "" && !k.value.nested {
			continue
		}
		if !k.value.read(new(reader), k.name, defaultValue(k.def), &s.defaults) {
			panic("spec: the default of " + k.name + " is not valid")
		}
	}
	return s
}

// defaultValue is the Value of nothing, a scalar or a flat list.
func defaultValue(text string) Value {
	if text == "" {
		return Value{}
	}
	if text[0] != '[' {
		return Value{Kind: Scalar, Text: text}
	}
	v := Value{Kind: List}
	for item := range strings.SplitSeq(strings.Trim(text, "[]"), ", ") {
		v.Items = append(v.Items, defaultValue(item))
	}
	return v
}

// A block is a section as one spec has it.
type block[T any] struct {
	val T
	mentions
}

// mentions records which keys the spec sets, for the rules that span keys.
type mentions struct {
	pos  token.Position
	keys map[string]mention
	vars Vars
}

type mention struct {
	key, value token.Position
	ok         bool // false once an error is reported, so that no other follows from it
}

func (m mentions) has(name string) bool {
	_, ok := m.keys[name]
	return ok
}

// set reports whether the spec gives the key a valid value.
func (m mentions) set(name string) bool { return m.keys[name].ok }

// place returns where the key is, if the spec gives it a valid value.
func (m mentions) place(name string) token.Position {
	if !m.set(name) {
		return token.Position{}
	}
	return m.keys[name].key
}

// sound reports whether each of the keys is either valid or left out.
func (m mentions) sound(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return m.has(name) && !m.set(name) })
}

// read fails only if v is no mapping. After an error in a key it goes on with
// that key's default, to find the errors in the others.
func (s *section[T]) read(r *reader, what string, v Value) (block[T], bool) {
	b := block[T]{s.defaults, mentions{pos: v.Pos, keys: map[string]mention{}}}
	if v.Kind != Mapping && v.Kind != Null {
		d := r.mismatch(what, v, "a mapping")
		if d.Hint == "" {
			d.Hintf("write key: value, where a key is %s", diag.OneOf(s.names))
		}
		return b, false
	}
	for _, e := range r.distinct(v.Entries, foldedKey) {
		i, known := s.index[foldedKey(e)]
		switch {
		case !known:
			if meant := s.unknownKey(r, e.Key); meant != "" && !b.has(meant) {
				b.keys[meant] = mention{key: e.Key.Pos, value: e.Value.Pos}
			}
		case e.Value.Kind != Null || s.keys[i].seesNull:
			name := s.names[i]
			if s.keys[i].guards {
				r.checkOverridden(e, v)
			}
			ok := r.admits(name, e.Value, s.keys[i].shape) && s.readers[i](r, name, e.Value, &b.val)
			b.keys[name] = mention{e.Key.Pos, e.Value.Pos, ok}
			if ok && s.keys[i].varies {
				b.vars.add(name, e.Value)
			}
		}
	}
	if holder, ok := any(&b.val).(interface{ hold(Vars) }); ok {
		holder.hold(b.vars)
	}
	for _, k := range s.keys {
		if k.required && !b.has(k.name) {
			r.Errorf(v.Pos, "%s needs %s", s.title, k.name).Hintf("add %s: %s", k.name, k.example)
		}
	}
	return b, true
}

// without says what to do in place of a key that the section does not have.
func (s *section[T]) without(name, hint string) *section[T] {
	s.hints[Fold(name)] = hint
	return s
}

// unknownKey reports k, and returns the key that it is probably a slip for.
func (s *section[T]) unknownKey(r *reader, k Text) (meant string) {
	d := r.Errorf(k.Pos, "unknown key %s in %s", quote(k.Value), s.title)
	if before, _, ok := strings.Cut(k.Value, ":"); ok {
		d.Hintf(colonHint)
		meant, _ = diag.Nearest(before, s.names)
		return meant
	}
	meant, near := diag.Nearest(k.Value, s.names)
	switch homes := r.homes[Fold(k.Value)]; {
	case s.hints[Fold(k.Value)] != "":
		d.Hintf("%s", s.hints[Fold(k.Value)])
	case near:
		d.Suggest(k.Value, []string{meant})
	case len(homes) > 0:
		d.Hintf("it belongs in %s", diag.OneOf(homes))
	case slices.Contains(s.names, "with"):
		d.Hintf("a setting goes under with:, and the keys here are %s", diag.OneOf(s.names))
	case slices.Contains(s.names, "version"):
		d.Hintf("expected %s; start a key of your own with x-", diag.OneOf(s.names))
	default:
		d.Hintf("expected %s", diag.OneOf(s.names))
	}
	return meant
}

// form makes the section the value of a key.
func (s *section[T]) form() form[block[T]] {
	return form[block[T]]{shape{kind: "section", schema: s.schema(), section: &s.outline, nested: true}, s.read}
}

// checked is like form, with the rules that span the section's keys.
func checked[T, V any](s *section[T], check func(*reader, block[T]) V) form[V] {
	return then(s.form(), func(r *reader, b block[T]) (V, bool) { return check(r, b), true })
}

// switchable is the form of a section that is nil unless its key is there, with any
// value but false. The hint is for a scalar that is no boolean.
func switchable[T any](of *section[T], hint string) form[*T] {
	full := of.form()
	s := shape{kind: "section or boolean", schema: anyOf(full.schema, boolean.schema), section: full.section, seesNull: true}
	return form[*T]{s, func(r *reader, key string, v Value) (*T, bool) {
		if on, err := v.Bool(); err == nil && on {
			return new(of.defaults), true
		} else if err == nil {
			return nil, true
		}
		if v.Kind == Scalar {
			r.mismatch(key, v, "a mapping").Hintf("%s", hint)
			return nil, false
		}
		b, ok := full.read(r, key, v)
		return &b.val, ok
	}}
}

// outlines lists o and every section below it.
func (o *outline) outlines() []*outline {
	all := []*outline{o}
	for _, k := range o.keys {
		if k.section == nil {
			continue
		}
		for _, below := range k.section.outlines() {
			if !slices.Contains(all, below) {
				all = append(all, below)
			}
		}
	}
	return all
}

var homes = sync.OnceValue(func() map[string][]string {
	titles := map[string][]string{}
	for _, o := range topLevel.outlines() {
		for _, k := range o.keys {
			titles[Fold(k.name)] = append(titles[Fold(k.name)], o.title)
		}
	}
	return titles
})
