package main

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/testkit"
)

func (a app) edit(name, old, text string) {
	a.Helper()
	a.write(name, strings.ReplaceAll(a.read(name), old, text))
}

func TestAProtocolFromItsSpecToItsServer_Slow(t *testing.T) {
	t.Parallel()
	const output = "modbus/protocol_gen.go"
	s := newScenario(t, "protocol.txtar")
	said, _ := s.stub(0, ".") // which fails if the package is written
	s.got("stub", said)
	s.got("handler/device.go", s.read("handler/device.go"))

	// The package comes before the handlers are right.
	s.edit("handler/device.go", ") Unknown(", ") Other(")
	s.loopgen(1, "generate", ".")
	written := s.read(output)
	s.edit("handler/device.go", ") Other(", ") Unknown(")
	s.loopgen(0, "generate", ".")
	s.goCommand("vet", "./...")
	text, _ := s.loopgen(0, "explain", ".")
	s.got("explain", text)

	// Neither broken output is read.
	s.write(output, "<<<<<<< HEAD\n"+written)
	s.write("generated/server_gen.go", "<<<<<<< HEAD\n"+s.read("generated/server_gen.go"))
	before := s.files()
	diff, complaint := s.loopgen(1, "check", ".")
	s.got("check", complaint)
	if !maps.Equal(before, s.files()) || strings.Count(diff, "\n-<<<<<<< HEAD\n") != 2 {
		t.Errorf("check wrote a file, or printed\n%s", diff)
	}
	s.compare()
}

func TestASpecWithOnlyProtocols(t *testing.T) {
	t.Parallel()
	a := newApp(t, txtar.File{Name: "loopgen.yaml", Data: []byte("version: 1\nname: s\nprotocols:\n  - {name: old, request: A, types: {A: [id: u8]}}\n")},
		txtar.File{Name: "other.yaml", Data: []byte("version: 1\nname: s\nprotocols: [{name: here, output: ., request: A, types: {A: [id: u8]}}]\n")})
	expect := func(code int, command, want string) {
		t.Helper()
		if _, said := a.loopgen(code, command, "."); !strings.Contains(said, want) || want == "" && said != "" {
			t.Errorf("%s said %q, want %q", command, said, want)
		}
	}
	before := len(a.files())
	expect(1, "check", "old/protocol_gen.go is missing")
	expect(0, "generate", "")
	a.loopgen(0, "generate", "other.yaml")
	a.write("old/protocol_gen.go", strings.ReplaceAll(a.read("old/protocol_gen.go"), "\n", "\r\n"))
	expect(0, "check", "")
	expect(1, "openapi", "only protocols")
	if files := a.files(); len(files) != before+2 {
		t.Errorf("the files are %v", slices.Sorted(maps.Keys(files)))
	}

	// A sound protocol is written beside one that is not, and an old file stays.
	a.edit("loopgen.yaml", "old", "fresh")
	sound := a.read("loopgen.yaml")
	a.write("loopgen.yaml", sound+"  - {name: broken, request: B, types: {A: [id: u8]}}\n")
	expect(1, "generate", "loopgen.yaml:5:")
	a.write("loopgen.yaml", sound)
	expect(0, "check", "old/protocol_gen.go: warning: this file is left from a protocol")
	testkit.Must(t, os.RemoveAll(a.path("old")))
	expect(0, "check", "")
}

func TestExplainDrawsLayouts(t *testing.T) {
	t.Parallel()
	s := newScenario(t, "explain_protocols.txtar")
	text, _ := s.loopgen(0, "explain", ".")
	chart, _ := s.loopgen(0, "explain", ".", "-mermaid")
	s.got("text", text)
	s.got("mermaid", chart)
	s.compare()
}
