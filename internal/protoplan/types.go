package protoplan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// An entry is one of a protocol's types.
type entry struct {
	spec.Field
	used, open bool // open while it is being worked out, to find a circle
	done       bool
	strukt     *Struct // nil after an error
	enum       *Enum
}

func has(f spec.Field, key string) bool {
	_, ok := f.Keys[key]
	return ok
}

// fieldKeys say what a field is for, and not what its type is.
var fieldKeys = []string{"if", "const", "size_of", "count_of", "checksum", "over"}

// without returns f as if it lacked some keys.
func without(f spec.Field, keys ...string) spec.Field {
	f.Keys = maps.Clone(f.Keys)
	for _, key := range keys {
		delete(f.Keys, key)
	}
	return f
}

// onlyKeys reports each key of f that means nothing for what it is.
func (c *checker) onlyKeys(f spec.Field, what string, keys ...string) bool {
	ok := true
	for _, key := range slices.Sorted(maps.Keys(f.Keys)) {
		if key == "type" || key == "doc" || slices.Contains(keys, key) {
			continue
		}
		ok = false
		d := c.errs.Errorf(f.Keys[key], "%s means nothing for %s", key, what).Hintf("remove it")
		switch {
		case key == "values" || key == "strict" || key == "fields":
			d.Hintf("it is for an entry of types: declare one, and name that here")
		case slices.Contains(fieldKeys, key):
			d.Hintf("it is for a field of a struct")
		case len(keys) > 0:
			d.Hintf("that takes %s", diag.OneOf(keys))
		}
	}
	return ok
}

// visit calls work unless e is being worked out already, which pos then makes a circle.
func (c *checker) visit(e *entry, pos position, work func()) bool {
	e.used = true
	if e.open {
		from := slices.Index(c.path, e.Name.Value)
		c.errs.Errorf(pos, "%s contains itself: %s", e.Name.Value, strings.Join(append(slices.Clone(c.path[from:]), e.Name.Value), " has ")).
			Hintf("a message has a fixed depth; take the inner part as bytes, and read it with a call of its own")
		return false
	}
	const maxDepth = 100
	if len(c.path) == maxDepth {
		c.errs.Errorf(pos, "the types are nested more than %d deep", maxDepth)
		return false
	}
	e.open, c.path = true, append(c.path, e.Name.Value)
	work()
	e.open, c.path = false, c.path[:len(c.path)-1]
	return true
}

// expand replaces the name of an entry that is no struct by what that says, under f's own
// keys. It also returns the named integer type that f so has.
func (c *checker) expand(f spec.Field) (_ spec.Field, enum *Enum, ok bool) {
	e := c.entries[f.Type.Value]
	if e == nil || c.fieldsOf(e) != nil {
		return f, nil, true
	}
	var base spec.Field
	if !c.visit(e, f.Type.Pos, func() { base, enum, ok = c.expandEntry(e) }) || !ok {
		return f, nil, false
	}
	base.Name, base.Pos, base.Keys = f.Name, f.Pos, maps.Clone(base.Keys)
	for key, pos := range f.Keys {
		if copyKey := overrides[key]; copyKey != nil {
			copyKey(&base, f)
		}
		base.Keys[key] = pos
	}
	if base.List != nil {
		delete(base.Keys, "type")
	}
	return base, enum, true
}

var overrides = map[string]func(to *spec.Field, from spec.Field){
	"min":    func(to *spec.Field, from spec.Field) { to.Min = from.Min },
	"max":    func(to *spec.Field, from spec.Field) { to.Max = from.Max },
	"size":   func(to *spec.Field, from spec.Field) { to.Size = from.Size },
	"count":  func(to *spec.Field, from spec.Field) { to.Count = from.Count },
	"until":  func(to *spec.Field, from spec.Field) { to.Until = from.Until },
	"pad":    func(to *spec.Field, from spec.Field) { to.Pad = from.Pad },
	"absent": func(to *spec.Field, from spec.Field) { to.Absent = from.Absent },
	"adjust": func(to *spec.Field, from spec.Field) { to.Adjust = from.Adjust },
	"order":  func(to *spec.Field, from spec.Field) { to.Order = from.Order },
}

func (c *checker) expandEntry(e *entry) (spec.Field, *Enum, bool) {
	for _, key := range append([]string{"switch"}, fieldKeys...) {
		if has(e.Field, key) {
			c.errs.Errorf(e.Keys[key], "%s is for a field of a struct, and %s is a type", key, e.Name.Value).Hintf("move it to the field that has this type")
			return e.Field, nil, false
		}
	}
	if !c.oneType(e.Field) {
		return e.Field, nil, false
	}
	base, enum, ok := c.expand(without(e.Field, "values", "strict"))
	n := builtinNumber(base.Type.Value, c.little)
	if isInteger := n != nil && n.integer(); !ok || !isInteger {
		if pos := cmp.Or(e.Keys["values"], e.Keys["strict"]); ok && pos.IsValid() {
			c.errs.Errorf(pos, "only an integer can have values").Hintf("give %s a type such as u8, or remove this", e.Name.Value)
			ok = false
		}
		return base, nil, ok
	}
	if enum != nil && !has(e.Field, "values") && !has(e.Field, "strict") {
		return base, enum, true
	}
	if !e.done {
		e.done, e.enum = true, c.enum(e, base, n)
	}
	return base, e.enum, e.enum != nil
}

func (c *checker) enum(e *entry, base spec.Field, n *Number) *Enum {
	if c.number(base, n, nil) == nil {
		return nil
	}
	enum := &Enum{Name: e.Name.Value, Doc: e.Doc.Value, Pos: e.Name.Pos, Number: n, Strict: e.Strict}
	if e.Strict && len(e.Values) == 0 {
		c.errs.Errorf(e.Keys["strict"], "strict would refuse every number, since %s has no values", enum.Name).Hintf("add values, or remove strict")
		return nil
	}
	for _, arm := range e.Values {
		if !fieldName.MatchString(arm.Key.Text) {
			c.errs.Errorf(arm.Key.Pos, "%q cannot be the name of a value", arm.Key.Text).Hintf("write the name first, as in {Low: 1}")
			return nil
		}
		value, name := c.literal(arm.Value, n), gotype.Capitalized(arm.Key.Text)
		if value == nil {
			return nil
		}
		enum.Values = append(enum.Values, EnumValue{arm.Key.Text, enum.Name + name, value})
		c.declare(enum.Name+name, arm.Key.Pos, "the constant for "+arm.Key.Text)
	}
	return enum
}

// fieldsOf returns the entry that has e's fields: itself, or the struct that it is
// another of. It returns nil if e is no struct.
func (c *checker) fieldsOf(e *entry) *entry {
	for range 100 { // visit reports a circle
		if e == nil || has(e.Field, "fields") {
			return e
		}
		if len(without(e.Field, "type", "doc").Keys) > 0 {
			return nil
		}
		e = c.entries[e.Type.Value]
	}
	return nil
}

// structNamed returns the struct that name refers to, which begins after lead bits of a byte.
func (c *checker) structNamed(name spec.Text, lead int) *Struct {
	e := c.entries[name.Value]
	if name.Value == "" {
		c.errs.Errorf(name.Pos, "expected the name of one of the protocol's types").Hintf("declare one and name it here; one with no fields is written as in Ping: []")
		return nil
	}
	if e == nil {
		c.errs.Errorf(name.Pos, "the protocol has no type %s", name.Value).Hintf("add it to types").Suggest(name.Value, c.typeNames())
		return nil
	}
	source := c.fieldsOf(e)
	if source == nil {
		e.used = true
		c.errs.Errorf(name.Pos, "%s is not a list of fields", name.Value).Notef(e.Name.Pos, "it is declared here").
			Hintf("give it a field, as in %s: [value: u16]", name.Value)
		return nil
	}
	for other := e; other != source; other = c.entries[other.Type.Value] {
		c.entries[other.Type.Value].used = true
	}
	if !e.done && !c.visit(e, name.Pos, func() { e.strukt, e.done = c.strukt(e, source, lead), true }) {
		return nil
	}
	if s := e.strukt; s != nil && s.Lead != lead {
		c.errs.Errorf(name.Pos, "%s begins after %d bits of a byte here, but after %d elsewhere", s.Name, lead, s.Lead).Hintf("declare a type for each place")
		return nil
	}
	return e.strukt
}

func (c *checker) typeNames() []string { return slices.Sorted(maps.Keys(c.entries)) }

// oneType checks that f says in one way what it is.
func (c *checker) oneType(f spec.Field) bool {
	ways := slices.DeleteFunc([]string{"type", "list", "switch"}, func(key string) bool { return !has(f, key) })
	switch len(ways) {
	case 0:
		c.errs.Errorf(f.Pos, "this has no type").Hintf("add type, list or switch")
	case 1:
		return true
	default:
		c.errs.Errorf(f.Keys[ways[1]], "%s cannot be beside %s", ways[1], ways[0]).Hintf("keep one of them; a list's items are its value, as in {list: u16}")
	}
	return false
}
