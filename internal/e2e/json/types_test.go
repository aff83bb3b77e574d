package json

import (
	"flag"
	"fmt"
	"go/token"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/e2e/json/parity"
	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/testkit"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the random types and values")
	typeCount = flag.Int("types", 60, "how many random types to try")
)

// A typeMaker writes random declarations. The ith may hold earlier ones, and refer to any.
type typeMaker struct {
	*rand.Rand
	names   []string
	structs []int // those so far that can be embedded, by pointer too
	i       int
}

func (m *typeMaker) pick(choices ...string) string { return parity.Pick(m.Rand, choices...) }

func (m *typeMaker) leaf() string {
	switch m.IntN(12) {
	case 0, 1, 2:
		return m.pick("ByValue", "ByPointer", "Level", "Shout", "Words", "Point", "Letter", "Octet", "Count", "Even", "Short", "Zeroer", "Misfit")
	case 3, 4:
		return m.pick("any", "json.Number", "json.RawMessage", "time.Time", "time.Duration", "[]byte", "[]Octet", "[]Letter", "[2]byte", "struct{}")
	}
	if m.IntN(150) == 0 {
		return m.pick("chan int", "func()", "complex64", "error", "map[bool]int")
	}
	return m.pick("bool", "string", "string", "int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint32", "uint64", "uintptr", "float32", "float64")
}

// near returns one of the few types from the ith back, which keeps each case small.
func (m *typeMaker) near(i int) string { return m.names[max(0, i-m.IntN(4))] }

func (m *typeMaker) typ(depth int) string {
	if depth == 0 {
		return m.leaf()
	}
	switch m.IntN(16) {
	case 0, 1:
		return "*" + m.typ(depth-1)
	case 2, 3:
		return "[]" + m.typ(depth-1)
	case 4:
		return fmt.Sprintf("[%d]%s", m.IntN(3), m.typ(depth-1))
	case 5, 6:
		return "map[" + m.pick("string", "string", "int", "int8", "uint16", "Level", "Shout", "Point", "Letter", "Count", "time.Time", "json.Number") + "]" + m.typ(depth-1)
	case 7:
		return m.pick("Box["+m.typ(depth-1)+"]", m.structure(depth-1))
	case 8:
		return m.pick("*", "[]", "map[string]") + m.near(min(m.i+1, len(m.names)-1))
	case 9:
		if m.i > 0 {
			return m.near(m.i - 1)
		}
	}
	return m.leaf()
}

func (m *typeMaker) tag() string {
	tag := m.pick("", "", "", parity.Pick(m.Rand, parity.Names...), m.pick("A", "B", "-", `a\b`, "a'", "€"))
	for _, option := range []string{",omitempty", ",omitzero", ",string", ","} {
		if m.IntN(6) == 0 {
			tag += option
		}
	}
	return strconv.Quote("json:" + strconv.Quote(tag))
}

func (m *typeMaker) structure(depth int) string {
	var names, fields []string
	for range m.IntN(7) {
		name := m.pick("A", "B", "C", "K", "S", "É", "Ab", "AB", "hidden")
		field := name + " " + m.typ(depth) + " " + m.tag()
		switch n := m.IntN(40); {
		case n < 12 && len(m.structs) > 0:
			name = m.names[m.structs[max(0, len(m.structs)-1-m.IntN(3))]]
			field = m.pick(name, name, name+" "+m.tag(), "*"+name)
			if token.IsExported(name) && m.IntN(8) == 0 { // encoding/json panics on an unexported one
				field = "*" + name + " " + m.tag()
			}
		case n == 12:
			name = m.pick("Octet", "Even", "Misfit")
			field = name
		}
		if !slices.Contains(names, name) {
			names, fields = append(names, name), append(fields, field)
		}
	}
	return "struct {\n" + strings.Join(fields, "\n") + "\n}"
}

func (m *typeMaker) declaration() string {
	switch name := m.names[m.i]; m.IntN(10) {
	case 0, 1:
		source := m.typ(3)
		if elem := strings.TrimLeft(source, "*"); elem != source && slices.Index(m.names, elem) >= m.i {
			source = "[]" + source // encoding/json never ends on a pointer to itself
		}
		return "type " + name + " " + source
	case 2: // with promoted methods, which may conflict
		embeds := "struct {\n" + m.pick("ByValue", "ByPointer", "Level", "Short", "time.Time") + "\n" + m.pick("", "Shout", "Count") + "\nA int\n}"
		return "type " + name + m.pick(" ", " = ") + embeds
	default:
		source := "type " + name + " " + m.structure(2)
		m.structs = append(m.structs, m.i)
		return source
	}
}

// randomTypes returns a package of them, and a test of the code for each.
func randomTypes(seed uint64, count int) (types, test string) {
	m := &typeMaker{Rand: rand.New(rand.NewPCG(seed, 0))}
	for i := range count {
		m.names = append(m.names, m.pick("T", "T", "T", "t")+strconv.Itoa(i))
	}
	var all string
	types = "package zoo\n\nimport (\n\"encoding/json\"\n\"time\"\n)\n\nvar _, _ = json.Valid, time.Now\n\n"
	for i, name := range m.names {
		m.i = i
		types += fmt.Sprintf("%s\n\ntype Case%d struct{ V %s }\n\n", m.declaration(), i, m.pick("", "", "", "*", "map[string]")+name)
		all += fmt.Sprintf("C%d *Case%[1]d\n", i)
		test += fmt.Sprintf("t.Run(%q, func(t *testing.T) { parity.Of(readCase%dJSON, writeCase%[2]dJSON).Check(t, %d, 30) })\n", name, i, seed)
	}
	return types + "type All struct {\n" + all + "}\n", test
}

const randomProgram = `
-- loopgen.yaml --
version: 1
name: app
output: .
listeners: [{address: "127.0.0.1:0", handlers: [codec: line, codec: json, type: Echo]}]
-- app.go --
package app

import (
	"example.com/app/zoo"
	"github.com/loopgen/loopgen/runtime/loop"
)

type Echo struct{}

func (Echo) OnMessage(loop.Conn[zoo.All], zoo.All) error { return nil }
-- app_test.go --
package app

import (
	"testing"

	"example.com/app/parity"
)

func TestParity(t *testing.T) {
	if _, err := New(Config{}); err != nil {
		t.Error(err)
	}
	%s
}
`

func generateIn(t *testing.T, dir string) {
	t.Helper()
	f, err := generate.Generate(dir)
	testkit.Must(t, err)
	testkit.WriteFile(t, f.Path, f.Content)
}

func TestRandomTypes_Slow(t *testing.T) {
	types, test := randomTypes(*seed, *typeCount)
	files := append(txtar.Parse(fmt.Appendf(nil, randomProgram, test)).Files, txtar.File{Name: "zoo/types.go", Data: []byte(types)})
	for _, name := range []string{"zoo/methods.go", "parity/parity.go", "parity/random.go"} {
		files = append(files, txtar.File{Name: name, Data: testkit.ReadFile(t, name)})
	}
	dir := testkit.Module(t, files...)
	defer func() {
		if t.Failed() {
			testkit.WriteFile(t, filepath.Join(t.ArtifactDir(), "types.go"), []byte(types))
			t.Logf("the seed is %d, and -artifacts keeps the types", *seed)
		}
	}()
	generateIn(t, dir)
	testkit.Go(t, dir, "test", "-count=1", "-vet=off", "-timeout=1m", ".")
}

// The quick case is TestNewRefusesCodeForOlderRules, in ../typed.
func TestNewRefusesCodeForAnOlderType_Slow(t *testing.T) {
	const types = "package zoo\n\ntype All struct{ Items []item }\n\ntype item struct {\nA int `json:\"a\"`\n}\n"
	files := txtar.Parse([]byte(strings.NewReplacer("%s", "", `"example.com/app/parity"`, "").Replace(randomProgram))).Files
	dir := testkit.Module(t, append(files, txtar.File{Name: "zoo/types.go", Data: []byte(types)})...)
	generateIn(t, dir)
	for changed, stale := range map[string]bool{
		strings.Replace(types, "A int", "B bool\nA int", 1):                       true,
		strings.Replace(types, `"a"`, `"b"`, 1):                                   true,
		types + "func (*item) UnmarshalText([]byte) error { return nil }\n":       true,
		strings.Replace(types, "A int `", "cache bool\nA int `db:\"column\" ", 1): false,
	} {
		testkit.WriteFile(t, filepath.Join(dir, "zoo/types.go"), []byte(changed))
		cmd := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-vet=off", ".")
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if says := strings.Contains(string(out), "zoo.All has changed since its JSON code was generated: run go generate"); says != stale || (err != nil) != stale {
			t.Errorf("%s\ngave %v: %s", changed, err, out)
		}
	}
}
