package main

import (
	"os"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

func expect(t *testing.T, args string, code int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	begins := func(got, want string) bool { return strings.HasPrefix(got, want) && (got == "") == (want == "") }
	if got := run(strings.Fields(args), &out, &errs); got != code || !begins(out.String(), stdout) || !begins(errs.String(), stderr) {
		t.Errorf("loopgen %s: exit code %d, want %d\nstdout: %s\nstderr: %s", args, got, code, &out, &errs)
	}
}

func TestUsage(t *testing.T) {
	for _, args := range []string{"help", "-h", "--help"} {
		expect(t, args, 0, overview(), "")
	}
	expect(t, "", 2, "", overview())
	for args, mistake := range map[string]string{
		"genrate":                `unknown command "genrate"; did you mean generate?`,
		"generate -o out":        "flag provided but not defined: -o",
		"generate a.yaml b.yaml": `unexpected argument "b.yaml"`,
	} {
		expect(t, args, 2, "", "loopgen: "+mistake+"\n")
	}
}

func TestGenerate(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, content string) { testkit.Must(t, os.WriteFile(name, []byte(content), 0o666)) }
	output := func() string {
		content, err := os.ReadFile("server_gen.go")
		testkit.Must(t, err)
		return string(content)
	}
	expect(t, "generate", 1, "", "cannot read the spec: open loopgen.yaml: no such file")

	const spec = "version: 1\nname: sink\nlisteners: [{address: 0, handlers: [type: Sink]}]\n"
	write("go.mod", "module example.com/sink\n\ngo 1.26\n")
	write("sink.go", "package sink\nimport \"context\"\ntype Sink struct{}\nfunc (Sink) Serve(context.Context, []byte) error { return nil }\n")
	write("loopgen.yaml", spec)
	expect(t, "generate", 0, "", "")
	good := output()
	if !strings.Contains(good, "type sinkPipeline struct") {
		t.Errorf("the output is\n%s", good)
	}

	write("other.yaml", strings.Replace(spec, "Sink", "Sunk", 1))
	expect(t, "generate other.yaml", 1, "", "other.yaml:3:43: package sink has no type Sunk")
	if output() != good {
		t.Error("a failure changed the old output")
	}
}
