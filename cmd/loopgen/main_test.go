package main

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

// expect checks how each stream begins, and that an empty one is empty.
func expect(t *testing.T, args string, code int, stdout, stderr string) string {
	t.Helper()
	var out, errs strings.Builder
	begins := func(got, want string) bool { return strings.HasPrefix(got, want) && (got == "") == (want == "") }
	if got := run(strings.Fields(args), &out, &errs); got != code || !begins(out.String(), stdout) || !begins(errs.String(), stderr) {
		t.Errorf("loopgen %s: exit code %d, want %d\nstdout: %s\nstderr: %s", args, got, code, &out, &errs)
	}
	return out.String()
}

func TestHelp(t *testing.T) {
	const first = "loopgen compiles a YAML spec"
	for _, args := range []string{"-h", "--help", "help help"} {
		expect(t, args, 0, first, "")
	}
	list, manual := expect(t, "help", 0, first, ""), app{t, checkout}.read("docs/cli.md")
	for _, c := range commands {
		text := expect(t, "help "+c.name, 0, "usage: loopgen "+c.name, "")
		expect(t, c.name+" -h", 0, text, "")
		expect(t, c.name+" somewhere --help", 0, text, "")
		if _, examples, _ := strings.Cut(text, "Examples:"); !strings.Contains(examples, "loopgen "+c.name) {
			t.Errorf("the help of %s has no example:\n%s", c.name, text)
		}
		if !strings.Contains(list, "\n  "+c.name+" ") || !strings.Contains(manual, "\n## "+c.name+"\n") {
			t.Errorf("%s is not in both the overview and docs/cli.md", c.name)
		}
		flags, _ := c.flags()
		flags.VisitAll(func(f *flag.Flag) {
			if !strings.Contains(text, "\n  -"+f.Name) || !strings.Contains(manual, "-"+f.Name) {
				t.Errorf("%s -%s is not in both the help and docs/cli.md", c.name, f.Name)
			}
		})
	}
}

func TestMisuse(t *testing.T) {
	expect(t, "", 2, "", "loopgen compiles a YAML spec")
	for args, mistake := range map[string]string{
		"genrate":                `unknown command "genrate"; did you mean generate?` + "\nRun \"loopgen help\"",
		"help chek":              `unknown command "chek"; did you mean check?`,
		"deploy":                 `unknown command "deploy"` + "\n",
		"help check stub":        `unexpected argument "stub"`,
		"generate -o out":        "flag provided but not defined: -o\nusage: loopgen generate [-watch] [-tags LIST] [SPEC]\n",
		"check . -watch":         "flag provided but not defined: -watch",
		"generate a.yaml b.yaml": `unexpected argument "b.yaml"`,
		"schema out.json":        `unexpected argument "out.json"`,
	} {
		expect(t, args, 2, "", "loopgen: "+mistake)
	}
}

func TestArgumentsThatLookLikeSomethingElse(t *testing.T) {
	expect(t, "generate -- -watch", 1, "", "cannot read the spec: open -watch:")
	expect(t, "generate help", 1, "", "cannot read the spec: open help:")
	expect(t, "generate absent.yaml -watch", 1, "", "cannot read the spec: stat absent.yaml:")
}

// Not parallel, because it changes directory.
func TestGenerate(t *testing.T) {
	a := newApp(t, sink...)
	t.Chdir(a.path("handler"))
	expect(t, "generate", 1, "", "cannot read the spec: open loopgen.yaml: no such file")
	expect(t, "generate ..", 0, "", "")
	good := a.read("server_gen.go")
	if !strings.Contains(good, "type sinkPipeline struct") {
		t.Errorf("the output is\n%s", good)
	}

	t.Chdir(a.dir)
	a.write("other.yaml", strings.Replace(a.read("loopgen.yaml"), "Sink", "Sunk", 1))
	expect(t, "generate other.yaml", 1, "", "other.yaml:3:43: package handler has no type Sunk")
	if a.read("server_gen.go") != good {
		t.Error("a failure changed the old output")
	}
	a.write("server_gen.go", "")
	expect(t, "check", 1, "--- server_gen.go\n", "server_gen.go is stale: run loopgen generate\n")
}

// Not parallel, because it changes directory.
func TestShortExtension(t *testing.T) {
	a := newApp(t, sink...)
	t.Chdir(a.dir)
	testkit.Must(t, os.Rename("loopgen.yaml", "loopgen.yml"))
	expect(t, "stub", 0, "nothing is missing", "")
	expect(t, "generate", 0, "", "")
	expect(t, "check .", 0, "", "")
	a.loopgen(0, "explain", ".")

	a.write("loopgen.yaml", a.read("loopgen.yml"))
	for _, args := range []string{"generate", "check .", "explain", "stub"} {
		expect(t, args, 1, "", "both loopgen.yaml and loopgen.yml exist")
	}
	expect(t, "check loopgen.yml", 0, "", "")
}

func TestCheck(t *testing.T) {
	t.Parallel()
	a := newApp(t, sink...)
	check := func(code int, wantErr string, inDiff ...string) {
		t.Helper()
		before := a.files()
		diff, stderr := a.loopgen(code, "check", ".")
		if !strings.HasPrefix(stderr, wantErr) || (stderr == "") != (wantErr == "") || (diff == "") != (inDiff == nil) ||
			slices.ContainsFunc(inDiff, func(part string) bool { return !strings.Contains(diff, part) }) {
			t.Errorf("stdout: %s\nstderr: %s", diff, stderr)
		}
		if !maps.Equal(a.files(), before) {
			t.Error("check wrote something")
		}
	}
	check(1, "server_gen.go is missing: run loopgen generate .\n", "--- /dev/null\n+++ server_gen.go\n@@ -0,0 +1,")

	a.loopgen(0, "generate", ".")
	check(0, "")
	a.write("server_gen.go", strings.ReplaceAll(a.read("server_gen.go"), "\n", "\r\n"))
	check(0, "")

	spec := a.read("loopgen.yaml")
	a.write("loopgen.yaml", strings.Replace(spec, "address: 0", "address: 7123", 1))
	check(1, "server_gen.go is stale", "--- server_gen.go\n+++ server_gen.go\n@@ ", "\n-", "\n+", "7123")

	a.write("loopgen.yaml", spec+"colour: red\n")
	check(1, `loopgen.yaml:4:1: unknown key "colour"`)
}

func TestVersion(t *testing.T) {
	if got := expect(t, "version", 0, "loopgen ", ""); !strings.HasSuffix(got, " "+runtime.Version()+" "+runtime.GOOS+"/"+runtime.GOARCH+"\n") {
		t.Errorf("got %q", got)
	}
	for want, m := range map[string]debug.Module{
		"v1.2.3":  {Version: "v1.2.3"},
		"v1.4.0":  {Version: "v1.2.3", Replace: &debug.Module{Path: "example.com/fork", Version: "v1.4.0"}},
		"(devel)": {Version: "v1.2.3", Replace: &debug.Module{Path: "../loopgen"}},
	} {
		if got := versionOf(m); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// bench/interop/schema holds the schema to a validator.
func TestSchema(t *testing.T) {
	var schema struct {
		Properties map[string]struct{ Description string }
	}
	text := expect(t, "schema", 0, "{", "")
	testkit.Must(t, json.Unmarshal([]byte(text), &schema))
	if schema.Properties["listeners"].Description == "" || !strings.Contains(text, `"length_field"`) {
		t.Errorf("got %s", text)
	}
}
