// Package parity compares generated JSON code with encoding/json. The test of random
// types copies it into a module of its own, so it imports nothing internal.
package parity

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/loopgen/loopgen/runtime/gen/jsongen"
)

// Code is what was generated for T.
type Code[T any] struct {
	Read  func(*jsongen.Reader, *T)
	Write func(*jsongen.Writer, string, *T)
}

// Of pairs a reader with a writer.
func Of[T any](read func(*jsongen.Reader, *T), write func(*jsongen.Writer, string, *T)) Code[T] {
	return Code[T]{read, write}
}

// Marshal writes v.
func (c Code[T]) Marshal(v *T) ([]byte, error) {
	w := jsongen.NewWriter()
	c.Write(w, "", v)
	return w.Take()
}

// Unmarshal reads text, which it then shows that the result does not depend on.
func (c Code[T]) Unmarshal(text []byte, strict bool) (*T, error) {
	text = bytes.Clone(text)
	defer clear(text)
	v, r := new(T), jsongen.NewReader(text)
	r.Strict = strict
	c.Read(&r, v)
	return v, r.End()
}

// Check compares the two on random values, on their texts, and on mutants of those.
func (c Code[T]) Check(t *testing.T, seed uint64, rounds int) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	var last []byte
	for range rounds {
		v := new(T)
		fill(random, reflect.ValueOf(v).Elem(), 6)
		text := c.CheckWrite(t, v)
		if text == nil {
			text = []byte(`{"V":{}}`)
		}
		c.CheckRead(t, text)
		for range 6 {
			c.CheckRead(t, mutate(random, text, last))
		}
		last = text
	}
}

// CheckWrite returns the text of v, or nil if both fail.
func (c Code[T]) CheckWrite(t *testing.T, v *T) []byte {
	t.Helper()
	want, wantErr := json.Marshal(v)
	got, err := c.Marshal(v)
	if !bytes.Equal(got, want) || (err == nil) != (wantErr == nil) {
		t.Fatalf("writing a %T:\n got %s, %v\nwant %s, %v", v, got, err, want, wantErr)
	}
	return want
}

// CheckRead compares the two on a text, strictly and not.
func (c Code[T]) CheckRead(t *testing.T, text []byte) {
	t.Helper()
	for _, strict := range []bool{false, true} {
		want, again := new(T), new(T)
		wantErr := errors.Join(standard(text, strict, want), standard(text, strict, again))
		got, err := c.Unmarshal(text, strict)
		switch {
		case err != nil && (wantErr != nil || mayRefuse(text, err)):
			checkError(t, text, err)
		case err != nil, wantErr != nil, !reflect.DeepEqual(got, want) && reflect.DeepEqual(want, again): // a key may hold a pointer
			t.Fatalf("reading %q into a %T, strict %v:\n got %+v, %v\nwant %+v, %v", text, got, strict, *got, err, *want, wantErr)
		default:
			c.CheckWrite(t, got)
		}
	}
}

func standard(text []byte, strict bool, v any) error {
	text = bytes.Clone(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if !strict || !json.Valid(text) {
		return json.Unmarshal(text, v)
	}
	d := json.NewDecoder(bytes.NewReader(text))
	d.DisallowUnknownFields()
	return d.Decode(v)
}

var (
	surrogatePair = regexp.MustCompile(`\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..`)
	surrogate     = regexp.MustCompile(`\\u[dD][89a-fA-F]`)
	goWords       = regexp.MustCompile(`zoo\.|\bGo\b|struct|unmarshal|\bu?int(8|16|32|64)|float(32|64)`)
)

// mayRefuse is true of the texts that only encoding/json accepts.
func mayRefuse(text []byte, err error) bool {
	deep := bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > jsongen.MaxDepth
	return !utf8.Valid(text) || surrogate.Match(surrogatePair.ReplaceAll(text, []byte("_"))) || deep && strings.Contains(err.Error(), "deep")
}

func checkError(t *testing.T, text []byte, err error) {
	t.Helper()
	e, ok := errors.AsType[*jsongen.Error](err)
	if !ok || e.Offset < 0 || e.Offset > len(text) || !utf8.ValidString(e.Error()) || e.Err == nil && goWords.MatchString(e.Reason) && !goWords.Match(text) {
		t.Fatalf("reading %q gave %#v", text, err)
	}
}
