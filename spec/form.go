package spec

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/loopgen/loopgen/internal/diag"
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

// scalar is the form of a value that parse reads unaided.
func scalar[V any](s shape, parse func(Value) (V, error)) form[V] {
	return form[V]{s, func(r *reader, key string, v Value) (V, bool) {
		got, err := parse(v)
		return got, r.accept(key, v, err)
	}}
}

var boolean = scalar(shape{kind: "boolean", schema: typed("boolean")}, Value.Bool)

func (v Value) between(low, high int, want string) (int, error) {
	n, err := v.Int()
	if err == nil && (n < int64(low) || n > int64(high)) {
		err = v.expected(want)
	}
	return int(n), err
}

func integer(low, high int) form[int] {
	kind := fmt.Sprintf("%d to %d", low, high)
	want := "a number from " + kind
	if high == math.MaxInt32 {
		kind = fmt.Sprintf("%d or more", low)
	}
	return scalar(shape{kind: kind, schema: integerSchema(low, high)}, func(v Value) (int, error) {
		if !strings.ContainsFunc(v.word(), unicode.IsDigit) {
			return 0, v.expected(want)
		}
		return v.between(low, high, want)
	})
}

func count(low int) form[int] { return integer(low, math.MaxInt32) }

func size(low int) form[int] {
	s := integerSchema(low, math.MaxInt32)
	s.Type, s.Pattern = []string{"integer", "string"}, startsWithNumber
	want := fmt.Sprintf("a size of at least %d and below 2GiB", low)
	return scalar(shape{kind: "size", schema: s}, func(v Value) (int, error) {
		return v.between(low, math.MaxInt32, want)
	})
}

// memorySize is a size that no socket option has to hold.
func memorySize() form[int] {
	const low, high = 1 << 20, min(1<<40, math.MaxInt)
	s := integerSchema(low, high)
	s.Type, s.Pattern = []string{"integer", "string"}, startsWithNumber
	return scalar(shape{kind: "size from 1MiB", schema: s}, func(v Value) (int, error) {
		return v.between(low, high, "a size from 1MiB to 1024GiB")
	})
}

// durationWhere is the form of the durations that valid accepts.
func durationWhere(kind, want string, valid func(time.Duration) bool) form[time.Duration] {
	return scalar(shape{kind: kind, schema: durationSchema}, func(v Value) (time.Duration, error) {
		d, err := v.Duration()
		if err == nil && !valid(d) {
			err = v.expected(want)
		}
		return d, err
	})
}

var (
	duration = durationWhere("duration", "a duration that is not negative", func(d time.Duration) bool { return d >= 0 })
	timeout  = durationWhere("duration above 0", "a duration above 0", func(d time.Duration) bool { return d > 0 })

	// Socket options take whole seconds, and Linux refuses a longer keep-alive.
	seconds = durationWhere("whole seconds", "whole seconds from 0s to 32767s", func(d time.Duration) bool {
		return d >= 0 && d <= math.MaxInt16*time.Second && d%time.Second == 0
	})
)

// line is the trimmed text of a scalar that is one line and not blank.
func (v Value) line(want string) (Text, error) {
	text := strings.TrimSpace(v.Text)
	if text == "" {
		return Text{}, v.expected(want)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }) {
		return Text{}, fmt.Errorf("%s must be one line, with no control characters", v.describe())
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

var nameForm = scalar(shape{kind: "name", example: "NAME", schema: matching(`^[^=]+$`)}, Value.name)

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
	s := shape{kind: "list", schema: typed("array", "null"), section: item.section}
	s.schema.Items = &item.schema
	return form[[]V]{s, func(r *reader, key string, v Value) ([]V, bool) {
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
			if got, ok := item.read(r, key, each); ok {
				items = append(items, got)
			}
		}
		return items, len(items) > 0 || len(v.Items) == 0
	}}
}
