package described_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/e2e/described"
	"github.com/loopgen/loopgen/internal/protoplan"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates/protocol"
)

func init() { testkit.CollectLess() }

var (
	seed   = flag.Uint64("seed", 1, "the seed of the first random description")
	count  = flag.Uint64("descriptions", 25, "how many to make")
	rounds = flag.Int("rounds", 30, "how many streams to try for each codec")
	keep   = flag.String("keep", "", "copy the generated modules below this `directory`")
)

const (
	here = "github.com/loopgen/loopgen/internal/e2e/described"
	app  = here + "/app" // so that it may import this package

	quickCount = 4 // of descriptions, in the tests that are not slow
)

// generate returns the package of a spec's protocol, or why that was refused.
func generate(t *testing.T, yaml string) (source []byte, refusal error) {
	t.Helper()
	defer func() {
		if r := recover(); r != nil {
			refusal = fmt.Errorf("panic: %v", r)
			t.Errorf("%v\n%s\n%s", refusal, debug.Stack(), yaml)
		}
	}()
	s, err := spec.Parse("loopgen.yaml", []byte(yaml))
	if err != nil {
		return nil, err
	}
	var errs diag.List
	p := protoplan.Plan(s.Protocols[0], func(ref *spec.TypeRef) string { return ref.Package }, &errs)
	if p == nil {
		return nil, errs.Err("loopgen.yaml", []byte(yaml))
	}
	source, err = protocol.Package(p, app+"/"+p.Name, "../loopgen.yaml")
	if err == nil {
		err = typeCheck(source)
	}
	if err != nil {
		t.Errorf("%v\n%s", err, yaml)
	}
	return source, err
}

var compiled = sync.OnceValue(func() types.Importer {
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		out, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(out)))
	})
})

// typeCheck is far quicker than the compiler, and has an int of 32 bits.
func typeCheck(source []byte) error {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "protocol_gen.go", source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	config := types.Config{Importer: compiled(), Sizes: types.SizesFor("gc", "386")}
	_, err = config.Check("p", files, []*ast.File{file}, nil)
	if mistake, ok := errors.AsType[types.Error](err); ok {
		return fmt.Errorf("%w\n%s", err, bytes.Split(source, []byte("\n"))[files.Position(mistake.Pos).Line-1])
	}
	return err
}

func TestRandomDescriptions(t *testing.T) { tryDescriptions(t, min(*count, quickCount)) }

func TestRandomDescriptions_Slow(t *testing.T) { tryDescriptions(t, *count) }

func tryDescriptions(t *testing.T, count uint64) {
	dir := testkit.Module(t)
	mod := filepath.Join(dir, "go.mod")
	testkit.WriteFile(t, mod, bytes.Replace(testkit.ReadFile(t, mod), []byte("example.com/app"), []byte(app), 1))
	if *keep != "" {
		defer func() { testkit.Must(t, os.CopyFS(filepath.Join(*keep, t.Name()), os.DirFS(dir))) }()
	}
	accepted, features := map[string]*described.Description{}, map[string]bool{}
	for i := range count {
		d := described.New(*seed + i)
		source, err := generate(t, d.YAML)
		if err != nil {
			t.Logf("seed %d was refused: %v", d.Seed, err)
			continue
		}
		name := fmt.Sprint("p", d.Seed)
		accepted[name] = d
		testkit.WriteFile(t, filepath.Join(dir, name, "protocol_gen.go"), source)
		testkit.WriteFile(t, filepath.Join(dir, name, "loopgen.yaml"), []byte(d.YAML))
		for feature, used := range d.Features {
			features[feature] = features[feature] || used
		}
	}
	vet(t, dir, accepted)
	var total described.Report
	for _, r := range run(t, dir, accepted) {
		if r.Failure != "" {
			t.Errorf("-seed %d -descriptions 1: %s\n%s", r.Seed, r.Failure, described.New(r.Seed).YAML)
		}
		total.Valid, total.Invalid = total.Valid+r.Valid, total.Invalid+r.Invalid
		total.Contained, total.Survivors = total.Contained+r.Contained, total.Survivors+r.Survivors
	}
	t.Logf("%d of %d were accepted: %+v", len(accepted), count, total)
	if count >= quickCount && total.Valid == 0 {
		t.Error("nothing was tried")
	}
	if count < 25 {
		return
	}
	if streams := len(accepted) * *rounds; len(accepted) < int(count)*3/4 || min(total.Valid, total.Invalid, total.Survivors) < streams || total.Contained < streams/50 {
		t.Error("too little was tried")
	}
	for feature, used := range features {
		if !used {
			t.Errorf("no description has this: %s", feature)
		}
	}
}

// vet reports the packages that do not pass, and takes them off the list.
func vet(t *testing.T, dir string, packages map[string]*described.Description) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "vet", "./...")
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err == nil {
		return
	}
	t.Errorf("go vet: %v\n%s", err, out)
	for name, d := range packages {
		if bytes.Contains(out, []byte(name+"/protocol_gen.go")) {
			t.Log(d.YAML)
			delete(packages, name)
		}
	}
}

// run builds one program that checks all the packages.
func run(t *testing.T, dir string, packages map[string]*described.Description) (reports []described.Report) {
	t.Helper()
	var imports, checks strings.Builder
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		fmt.Fprintf(&imports, "import %q\n", app+"/"+name)
		fmt.Fprintf(&checks, "described.Check(%d, %d, %s.MaxFrame", packages[name].Seed, *rounds, name)
		for _, codec := range packages[name].Codecs() {
			fmt.Fprintf(&checks, ", reflect.TypeFor[%s.%s]()", name, codec)
		}
		checks.WriteString("),\n")
	}
	testkit.WriteFile(t, filepath.Join(dir, "main.go"), fmt.Appendf(nil, `package main
import ("encoding/json"; "os"; "reflect"; %q)
%s
func main() { json.NewEncoder(os.Stdout).Encode([]described.Report{
%s}) }
`, here, &imports, &checks))
	out := testkit.Go(t, dir, "run", "-gcflags="+app+"/...=-N -l", ".") // which halves the time to compile
	testkit.Must(t, json.Unmarshal([]byte(out), &reports))
	return reports
}

var word = regexp.MustCompile(`-?\w+`)

// mutate changes a word or a line among the types of a description.
func mutate(r *rand.Rand, yaml string) string {
	head, body, _ := strings.Cut(yaml, "types:\n")
	lines := strings.SplitAfter(body, "\n")
	i, j := r.IntN(len(lines)), r.IntN(len(lines))
	extras := strings.Split("size: 1,size: u8,size: self,count: 2,count: varint,until: 0,pad: 0,min: 3,max: 1,adjust: -9,absent: 0,const: 1,size_of: rest,checksum: xor8", ",")
	switch words := word.FindAllStringIndex(lines[i], -1); r.IntN(6) {
	case 0:
		lines[i] = ""
	case 1:
		lines[i], lines[j] = lines[j], lines[i]
	case 2:
		lines[i] = strings.Replace(lines[i], "{", "{"+extras[r.IntN(len(extras))]+", ", 1)
	default:
		others := append(word.FindAllString(lines[j], -1), strings.Fields("_ 0 -1 0xffffffffffffffff rest u1 u64 flag varint bytes")...)
		if len(words) > 0 && !strings.Contains(lines[i], here) { // the user's Go is not Plan's to check
			w := words[r.IntN(len(words))]
			lines[i] = lines[i][:w[0]] + others[r.IntN(len(others))] + lines[i][w[1]:]
		}
	}
	return head + "types:\n" + strings.Join(lines, "")
}

func TestMutatedDescriptionsAreRefusedOrCompile(t *testing.T) {
	tryMutations(t, min(*count, quickCount))
}

func TestMutatedDescriptionsAreRefusedOrCompile_Slow(t *testing.T) { tryMutations(t, *count) }

func tryMutations(t *testing.T, count uint64) {
	r := rand.New(rand.NewPCG(*seed, 0))
	accepted := 0
	for i := range count {
		yaml := described.New(*seed + i).YAML
		for range max(*rounds/6, 1) {
			if _, err := generate(t, mutate(r, yaml)); err == nil {
				accepted++
			}
		}
	}
	if count >= quickCount && accepted == 0 {
		t.Error("no mutation reached the templates")
	}
}
