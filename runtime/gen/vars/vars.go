// Package vars reads a spec's variables when a server is built. It is for generated
// code, and only a server whose spec has a variable links it.
//
// It parses nothing itself: each value is read by the function that the generator
// reads that key with. No error of its own has a variable's value in it.
package vars

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/scalar"
)

// A Reader reads the variables of one server, and collects their errors.
type Reader struct {
	lookup   func(string) (string, bool)
	values   map[string]string   // by name, so that each is looked up once
	sound    map[string][]string // for each key that has passed so far, the names in it
	claims   map[string]string   // the key of each socket
	hidden   map[string]string   // the spec's text for each address that errors must not quote
	problems []string
}

// NewReader returns a Reader that asks lookup, or if that is nil, the process's environment.
func NewReader(lookup func(string) (string, bool)) *Reader {
	if lookup == nil {
		lookup = os.LookupEnv
	}
	return &Reader{lookup: lookup, values: map[string]string{}, sound: map[string][]string{}, claims: map[string]string{}, hidden: map[string]string{}}
}

// Read returns the value of a key whose text in the spec is text. It drops the space
// around each variable's value, such as the line end that a secret's file leaves.
func Read[T any](r *Reader, key, text string, parse func(string) (T, error)) T {
	return read(r, key, text, parse, func(name string) string { return strings.TrimSpace(r.value(name)) })
}

// ReadText is like Read for a string, which stays as it is given.
func ReadText[T any](r *Reader, key, text string, parse func(string) (T, error)) T {
	return read(r, key, text, parse, r.value)
}

func read[T any](r *Reader, key, text string, parse func(string) (T, error), value func(string) string) (none T) {
	template, _ := scalar.ParseTemplate(text) // the generator has checked it
	expanded, missing := template.Expand(value)
	if missing != nil {
		r.report(missing, key, "not set, or empty")
		return none
	}
	var names []string
	for _, p := range template.References() {
		names = append(names, p.Name)
	}
	got, err := parse(expanded)
	if err != nil {
		r.report(names, key, ruleOf(err))
		return none
	}
	r.sound[key] = names
	return got
}

func (r *Reader) value(name string) string {
	value, seen := r.values[name]
	if seen {
		return value
	}
	value, set := r.lookup(name)
	if !set {
		value = ""
	}
	r.values[name] = value
	return value
}

// Check reports the rule unless it holds. It passes if one of its keys has no value,
// because of an error or because the Config overrides it.
func (r *Reader) Check(holds bool, rule string, keys ...string) {
	var names []string
	for _, key := range keys {
		if r.sound[key] == nil {
			return
		}
		names = append(names, r.sound[key]...)
	}
	if !holds {
		r.report(names, strings.Join(keys, " and "), rule)
		delete(r.sound, keys[0]) // one error is enough for a value
	}
}

// Claim reports an address that another key has too.
func (r *Reader) Claim(key, address string) {
	a, _ := scalar.ReadAddress(address, "tcp") // one with an error claims nothing
	for _, claim := range a.Claims {
		if other, taken := r.claims[claim]; taken {
			r.report(slices.Concat(r.sound[other], r.sound[key]), other+" and "+key, "the two have the same address")
			return
		}
		r.claims[claim] = key
	}
}

func (r *Reader) report(names []string, key, rule string) {
	var distinct []string // in the order of the keys
	for _, name := range names {
		if !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	r.problems = append(r.problems, fmt.Sprintf("%s (%s): %s", strings.Join(distinct, ", "), key, rule))
}

// Err returns all that is wrong, with a line for each problem.
func (r *Reader) Err() error {
	if r.problems == nil {
		return nil
	}
	return errors.New("bad environment variables:\n  " + strings.Join(r.problems, "\n  "))
}

// A rule is an error of this package's parsers, which quotes no value.
type rule string

func (r rule) Error() string { return string(r) }

func ruleOf(err error) string {
	if r, ok := errors.AsType[rule](err); ok {
		return string(r)
	}
	return scalar.Rule(err)
}
