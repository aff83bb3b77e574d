package protoplan_test

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/protoplan"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/spec"
)

// plan checks a description that has the fourth line of a spec to itself.
func plan(t *testing.T, description string) (*protoplan.Protocol, error) {
	t.Helper()
	source := []byte("version: 1\nname: test\nprotocols: [{name: p, request: M, types:\n " + description + "}]\n")
	s, err := spec.Parse("spec", source)
	if err != nil {
		t.Fatal(err)
	}
	var errs diag.List
	p := protoplan.Plan(s.Protocols[0], func(ref *spec.TypeRef) string { return ref.Package }, &errs)
	if (p == nil) != (errs.Len() > 0) {
		t.Errorf("%s has %d errors, and the plan %v", description, errs.Len(), p)
	}
	return p, errs.Err("spec", source)
}

var update = flag.Bool("update", false, "write the errors into testdata")

var excerpt = regexp.MustCompile(`^ +\d* \|`)

func TestMistakes(t *testing.T) {
	const path = "testdata/mistakes.txt"
	cases := testkit.ReadFile(t, path)
	var got strings.Builder
	for line := range strings.Lines(string(cases)) {
		if line[0] != '>' {
			got.WriteString(line)
		}
		if line[0] != '{' {
			continue
		}
		_, err := plan(t, strings.TrimSpace(line))
		if err == nil {
			t.Errorf("no mistake was found in %s", line)
			continue
		}
		for message := range strings.SplitSeq(err.Error(), "\n") {
			if !excerpt.MatchString(message) {
				fmt.Fprintf(&got, "> %s\n", message)
			}
		}
	}
	if *update {
		testkit.WriteFile(t, path, []byte(got.String()))
	} else if got.String() != string(cases) {
		t.Errorf("the errors have changed: run go test -update, and read the diff of %s", path)
	}
}

func TestMaxFrameFollowsFromTheDescription(t *testing.T) {
	for description, want := range map[string]int{
		`{M: [a: u4, b: u12, c: f64]}`:                                               10,
		`{M: [a: u16, _: {type: u16, size_of: rest, max: 254}, b: bytes]}`:           258,
		`{M: [_: {type: u32, size_of: rest, adjust: -4, max: 100}, b: bytes]}`:       100,
		`{M: [_: {type: varint, size_of: rest, max: 16384}, b: bytes]}`:              16387,
		`{M: [_: {type: u32, size_of: rest}, b: u16]}`:                               6,
		`{M: [a: {list: {type: text, until: 0, max: 9}, count: u8}]}`:                2551,
		`{M: [a: {list: flag, count: u8}]}`:                                          33,
		`{M: [t: u4, b: {switch: t, cases: {1: A, 2: B}}], A: [a: u4], B: [a: u20]}`: 3,
		`{M: [a: u8, b: bytes]}, framing: datagram`:                                  65535,
		`{M: [a: {type: bytes, size: u32}]}, max_frame: 1MiB`:                        1 << 20,
	} {
		if p, err := plan(t, description); err != nil || p.MaxFrame != want {
			t.Errorf("%s: got %+v and %v, want a MaxFrame of %d", description, p, err, want)
		}
	}
}

// Each type here has two of the next, so the work must not follow the size of a message.
func TestTypesThatDouble(t *testing.T) {
	var types strings.Builder
	for i := range 60 {
		fmt.Fprintf(&types, "T%d: [a: {list: T%d, count: 1}, b: {list: T%[2]d, count: u8}], ", i, i+1)
	}
	if _, err := plan(t, "{M: [a: T0], "+types.String()+"T60: [a: u8]}, max_frame: 1MiB"); err != nil {
		t.Error(err)
	}
	types.Reset()
	for i := range 60 {
		fmt.Fprintf(&types, "T%d: [a: T%d, b: T%[2]d], ", i, i+1)
	}
	if _, err := plan(t, "{M: [a: T0], "+types.String()+"T60: [a: u8]}"); err == nil || !strings.Contains(err.Error(), "more than 64 KiB in Go") {
		t.Errorf("got %v, want a struct that is too large", err)
	}
}
