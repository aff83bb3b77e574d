package main

import (
	"fmt"
	"go/format"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// stub runs the command, and checks what holds of any run. It returns what was
// said, and the files that changed.
func (a app) stub(code int, spec string) (said string, changed []string) {
	a.Helper()
	before := a.files()
	stdout, stderr := a.loopgen(code, "stub", spec)
	after := a.files()
	for name, content := range before {
		if !isSubsequence(content, after[name]) {
			a.Errorf("%s has lost something:\n%s", name, after[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] == before[name] {
			continue
		}
		if changed = append(changed, name); !strings.Contains(stdout, "added to "+name+":\n") {
			a.Errorf("%s has changed, but stub said\n%s", name, stdout)
		}
		if old, existed := before[name]; (!existed || isFormatted(old)) && !isFormatted(after[name]) {
			a.Errorf("%s is not formatted:\n%s", name, after[name])
		}
	}
	return stdout + stderr, changed
}

func isSubsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		part = strings.TrimPrefix(part, whole[i:i+1])
	}
	return part == ""
}

func isFormatted(source string) bool {
	formatted, err := format.Source([]byte(source))
	return err == nil && string(formatted) == source
}

// complete checks that a second run adds nothing, and that the server compiles.
func (a app) complete() {
	a.Helper()
	if said, changed := a.stub(0, "."); said != "nothing is missing\n" || changed != nil {
		a.Errorf("a second run changed %v, and said\n%s", changed, said)
	}
	a.loopgen(0, "generate", ".")
	a.goCommand("vet", "./...")
}

func TestStub(t *testing.T) { testStub(t, "partial") }

func TestStub_Slow(t *testing.T) { testStub(t, "bare", "groups", "requests") }

func testStub(t *testing.T, scenarios ...string) {
	t.Parallel()
	for _, name := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t, "stub/"+name+".txtar")
			if _, stderr := s.loopgen(1, "generate", "."); !strings.Contains(stderr, "loopgen stub") {
				t.Errorf("generate does not mention stub:\n%s", stderr)
			}
			said, changed := s.stub(0, ".")
			s.got("output", said)
			for _, name := range changed {
				s.got(name, s.read(name))
			}
			s.compare()
			s.complete()
			if _, ok := s.files()["app_test.go"]; ok {
				s.goCommand("test", "-count=1", "-vet=off", ".")
			}
		})
	}
}

func TestStubSaysWhatIsLeft(t *testing.T) {
	t.Parallel()
	s := newScenario(t, "stub/left.txtar")
	for _, f := range slices.Clone(s.result.Files) {
		if name, isSpec := strings.CutSuffix(f.Name, ".yaml"); isSpec {
			said, changed := s.stub(1, f.Name)
			if s.got(name, said); strings.HasSuffix(said, "nothing was added\n") && changed != nil {
				t.Errorf("%s changed %v", name, changed)
			}
		}
	}
	s.compare()
}

func TestStubInAModuleWithoutLoopgen(t *testing.T) {
	t.Parallel()
	a := newApp(t, sink[0])
	a.write("go.mod", "module example.com/app\n\ngo 1.26\n")
	if said, _ := a.stub(1, "."); !strings.Contains(said, "method Sink.OnMessage") || !strings.Contains(said, "run go get -tool ") {
		t.Errorf("stub said\n%s", said)
	}
}

const existing = `package old

import "github.com/loopgen/loopgen/runtime/loop"

type Code uint8

type Packet struct{ Op Code }

type Answer string

type Last struct{}

func (Last) OnMessage(loop.Conn[Answer], Packet) error { return nil }

type Tap[In, Out any] struct{}

func (Tap[In, Out]) OnMessage(_ loop.Conn[Out], msg In) (In, error) { return msg, nil }
`

// Any row of new and old handlers that could work does, once it has its stubs.
func TestStubRandomPipelines_Slow(t *testing.T) {
	t.Parallel()
	r, count := rand.New(rand.NewPCG(1, 7)), 0
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	fresh := func() string {
		count++
		return fmt.Sprintf("type: ./handler.H%d", count)
	}
	spec := "version: 1\nname: random\nlisteners:\n"
	for i := range 60 {
		front := pick("", "codec: line", "codec: resp", "codec: http1", "codec: line, codec: json", "codec: varint, codec: binary", "codec: line, codec: json_decoder")
		open := strings.Contains(front, "json") || strings.Contains(front, "binary") // the key of a route can be added
		if front == "" {
			front, open = fresh(), true
		}
		handlers, stages := []string{front}, r.IntN(3)
		for range stages {
			handlers = append(handlers, fresh())
		}
		if r.IntN(4) == 0 {
			handlers = slices.Insert(handlers, 1+r.IntN(len(handlers)), "type: ./old.Tap")
		}
		last := fresh()
		switch canConvert := stages > 0 || open && !strings.HasSuffix(front, "decoder"); r.IntN(3) {
		case 0:
			if canConvert {
				last = "type: ./old.Last"
			}
		case 1:
			if front == "codec: http1" {
				last = "{" + last + ", routes: {GET /a: A, /b/: B, default: A}}"
			} else if open || stages > 0 || front == "codec: resp" {
				keys := pick(fmt.Sprintf("OpA%d: A, OpB%[1]d: B", i), "1: A, 0x10: B", "GET: A, put: B", fmt.Sprintf("OpA%d: A, 1: B", i))
				by := pick("", "route_by: kind, ")
				if front == "codec: resp" && stages == 0 {
					by = ""
				}
				last = "{" + last + ", " + by + "routes: {" + keys + ", default: Rest}}"
			}
		}
		spec += fmt.Sprintf("  - {name: l%d, address: 0, handlers: [%s]}\n", i, strings.Join(append(handlers, last), ", "))
	}
	a := newApp(t, txtar.File{Name: "loopgen.yaml", Data: []byte(spec)}, txtar.File{Name: "old/old.go", Data: []byte(existing)})
	a.stub(0, ".")
	a.complete()
}
