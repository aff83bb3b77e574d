package spec

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/scalar"
)

// A form is one way to write a value. read reports its own errors, under the
// key's name.
type form[V any] struct {
	shape
	read func(r *reader, key string, v Value) (V, bool)
}

// A shape describes a form to people and to editors.
type shape struct {
	kind     string // in the reference
	example  string // in the hint for a missing key
	schema   schema
	section  *outline // that the value is or holds
	nested   bool     // the value is a section, with defaults of its own
	varies   bool     // it may be a variable, or is a list of such
	guards   bool     // a merge must not drop an entry of it
	seesNull bool     // a key with no value is read too, and not taken as left out
}

// then passes what f reads through a further step.
func then[V, W any](f form[V], step func(*reader, V) (W, bool)) form[W] {
	return form[W]{f.shape, func(r *reader, key string, v Value) (W, bool) {
		got, ok := f.read(r, key, v)
		if !ok {
			var none W
			return none, false
		}
		return step(r, got)
	}}
}

// like gives the form an example.
func (f form[V]) like(example string) form[V] {
	f.example = example
	return f
}

const colonHint = "put a space after the colon"

// mismatch reports a value of the wrong kind.
func (r *reader) mismatch(key string, v Value, want string) *diag.Diagnostic {
	d := r.Errorf(v.Pos, "%s: %v", key, v.expected(want))
	if before, _, ok := strings.Cut(v.Text, ":"); ok && !v.quoted && r.homes[Fold(before)] != nil {
		d.Hintf(colonHint)
	}
	return d
}

// accept reports err, if there is one, as the error of v.
func (r *reader) accept(key string, v Value, err error) bool {
	if err != nil {
		r.Errorf(v.Pos, "%s: %v", key, err)
	}
	return err == nil
}

// single is the form of a value that parse reads unaided.
func single[V any](s shape, parse func(Value) (V, error)) form[V] {
	return form[V]{s, func(r *reader, key string, v Value) (V, bool) {
		got, err := parse(v)
		return got, r.accept(key, v, err)
	}}
}

var boolean = single(shape{kind: "boolean", schema: typed("boolean")}, Value.Bool)

func integer(low, high int) form[int] {
	kind := fmt.Sprintf("%d to %d", low, high)
	if high == math.MaxInt32 {
		kind = fmt.Sprintf("%d or more", low)
	}
	return varying(shape{kind: kind, schema: integerSchema(low, high)}, scalar.Integer(low, high), parser(GoInt, "Integer", low, high), strconv.Itoa(low))
}

func count(low int) form[int] { return integer(low, math.MaxInt32) }

func size(low int) form[int] {
	s := integerSchema(low, math.MaxInt32)
	s.Type, s.Pattern = []string{"integer", "string"}, startsWithNumber
	return varying(shape{kind: "size", schema: s}, scalar.Size(low), parser(GoInt, "Size", low), strconv.Itoa(low))
}

// memorySize is a size that no socket option has to hold.
func memorySize() form[int] {
	s := integerSchema(scalar.MinMemory, scalar.MaxMemory)
	s.Type, s.Pattern = []string{"integer", "string"}, startsWithNumber
	return varying(shape{kind: "size from 1MiB", schema: s}, scalar.Memory, parser(GoInt, "Memory"), "1MiB")
}

var (
	duration = varying(shape{kind: "duration", schema: durationSchema}, scalar.Delay, parser(GoDuration, "Delay"), "1s")
	timeout  = varying(shape{kind: "duration above 0", schema: durationSchema}, scalar.Timeout, parser(GoDuration, "Timeout"), "1s")
	seconds  = varying(shape{kind: "whole seconds", schema: durationSchema}, scalar.Seconds, parser(GoDuration, "Seconds"), "1s")
)

// line is the trimmed text of a scalar that is one line and not blank.
func (v Value) line(want string) (Text, error) {
	text, err := readAs(v, func(text string) (string, error) { return scalar.Line(text, want) })
	if err != nil {
		return Text{}, err
	}
	return Text{text, v.Pos}, nil
}

// name reads a name. It has no =, which ends the name in -listen NAME=ADDR.
func (v Value) name() (Text, error) {
	t, err := v.line("a name")
	if err == nil && strings.Contains(t.Value, "=") {
		err = v.expected("a name without =")
	}
	return t, err
}

var nameForm = single(shape{kind: "name", example: "NAME", schema: matching(`^[^=]+$`)}, Value.name)

// oneOf is the form of a fixed word, which it returns as listed.
func oneOf[W ~string](words ...W) form[W] {
	names := make([]string, len(words))
	for i, w := range words {
		names[i] = string(w)
	}
	s := shape{kind: "`" + strings.Join(names, "`, `") + "`", example: diag.OneOf(names), schema: schema{Enum: names}}
	return form[W]{s, func(r *reader, key string, v Value) (W, bool) {
		if v.Kind != Scalar {
			r.mismatch(key, v, s.example)
			return "", false
		}
		i := indexOfWord(names, v.Text)
		if i < 0 {
			r.Errorf(v.Pos, "%s: unknown value %s", key, v.describe()).Suggest(v.Text, names)
			return "", false
		}
		return words[i], true
	}}
}

func indexOfWord(words []string, text string) int {
	folded := Fold(text)
	return slices.IndexFunc(words, func(w string) bool { return Fold(w) == folded })
}

// maxItems bounds memory: three bytes of a list can make a whole listener.
const maxItems = 10_000

// listOf keeps the items that are valid, so that they are checked further.
func listOf[V any](item form[V]) form[[]V] {
	s := shape{kind: "list", schema: typed("array", "null"), section: item.section, varies: item.varies}
	s.schema.Items = &item.schema
	return form[[]V]{s, func(r *reader, key string, v Value) ([]V, bool) {
		if v.Variable != nil {
			r.Errorf(v.Pos, "%s is a list, and a variable holds a single value", key).Hintf("write a variable for each item, as in [${A}, ${B}]")
			return nil, false
		}
		if v.Kind != List {
			r.mismatch(key, v, "a list").Hintf(`start each item with "- ", or write [a, b]`)
			return nil, false
		}
		if len(v.Items) > maxItems {
			r.Errorf(v.Pos, "%s has more than %d items", key, maxItems).Hintf("shorten the list")
			return nil, false
		}
		var items []V
		for _, each := range v.Items {
			if !r.admits(key, each, item.shape) {
				continue
			}
			if got, ok := item.read(r, key, each); ok {
				items = append(items, got)
			}
		}
		return items, len(items) > 0 || len(v.Items) == 0
	}}
}
