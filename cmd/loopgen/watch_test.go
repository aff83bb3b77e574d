//go:build unix

package main

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

// The quick cases, which need no binary, are in internal/generate.
func TestWatch_Slow(t *testing.T) {
	t.Parallel()
	a := newApp(t, sink...)
	cmd := exec.Command(testkit.Build(t, checkout+"/cmd/loopgen"), "generate", "-watch")
	cmd.Dir = a.dir
	p := testkit.RunCommand(t, cmd)

	// Each edit has one outcome. A run that its own output had caused would be one
	// too many, at the next edit.
	const generated, failed = " generated server_gen.go\n", " failed; waiting for a change\n"
	seen, runs := 0, 0
	outcome := func(want, detail string) {
		t.Helper()
		runs++
		var log string
		count := func() int { return strings.Count(log, generated) + strings.Count(log, failed) }
		testkit.Eventually(t, "a run", func() bool { log = p.Log.String(); return count() >= runs })
		text := log[seen:]
		if seen = len(log); want == generated {
			text += a.read("server_gen.go")
		}
		if count() != runs || !strings.HasSuffix(log, want) || !strings.Contains(text, detail) {
			t.Fatalf("run %d: want%sand %s", runs, want, detail)
		}
	}
	save := func(name, content string) { // as editors do
		a.write(name+"~", content)
		testkit.Must(t, os.Rename(a.path(name+"~"), a.path(name)))
	}
	spec, handler := a.read("loopgen.yaml"), a.read("handler/sink.go")
	outcome(generated, "sinkPipeline")

	save("loopgen.yaml", spec+"colour: red\n")
	outcome(failed, `unknown key "colour"`)
	save("loopgen.yaml", strings.Replace(spec, "./handler", "./later", 1))
	outcome(failed, "there is no Go package at ./later")

	// A package that was not there, and then one that the spec does not name.
	save("later/sink.go", "package later\n\nimport \"example.com/app/handler\"\n\ntype Sink struct{ handler.Sink }\n")
	outcome(generated, "later.Sink")
	save("handler/sink.go", strings.Replace(handler, "Serve", "Other", 1))
	outcome(failed, "takes no messages")
	save("handler/sink.go", handler)
	outcome(generated, "later.Sink")

	testkit.Must(t, os.Remove(a.path("server_gen.go")))
	outcome(generated, "later.Sink")

	testkit.Must(t, p.Process.Signal(syscall.SIGINT))
	if code := p.ExitCode(); code != 0 || p.Log.String()[seen:] != "" {
		t.Errorf("exit code %d, after %q", code, p.Log.String()[seen:])
	}
}
