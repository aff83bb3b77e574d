package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/gofile"
)

func TestWarningsDoNotFail(t *testing.T) {
	t.Parallel()
	a := newApp(t, sink...)
	a.write("handler/sink.go", strings.Replace(a.read("handler/sink.go"),
		"(context.Context, []byte) error { return nil }", "(_ context.Context, b []byte) error { last = b; return nil }\n\nvar last []byte", 1))
	for _, command := range []string{"generate", "check"} {
		const want = "handler/sink.go:7:63: warning: b is borrowed, but it is stored in last\n"
		if stdout, stderr := a.loopgen(0, command, "."); stdout != "" || !strings.HasPrefix(stderr, want) {
			t.Errorf("%s printed %q and\n%s", command, stdout, stderr)
		}
	}
}

func TestAKeyOfBothAFieldAndAParameterWarns(t *testing.T) {
	t.Parallel()
	a := newApp(t, sink...)
	a.write("handler/store.go", "package handler\n\ntype Store struct{ DSN string }\n\nfunc NewStore(dsn string) *Store { return &Store{dsn} }\n")
	a.write("loopgen.yaml", a.read("loopgen.yaml")+"state: [{type: ./handler.Store, scope: server, with: {dsn: x}}]\n")
	const want = "handler/store.go:5:15: warning: NewStore does not get the dsn of with:, but Config.DSN\n"
	if _, stderr := a.loopgen(0, "generate", "."); !strings.HasPrefix(stderr, want) {
		t.Errorf("got\n%s", stderr)
	}
}

func TestGenerateSaysWhenToTidy(t *testing.T) {
	t.Parallel()
	a := newApp(t, sink...)
	a.write("go.sum", regexp.MustCompile(`(?m)^github.com/prometheus/client_golang \S+[^d] .*\n`).ReplaceAllString(a.read("go.sum"), ""))
	if _, said := a.loopgen(0, "generate", "."); said != "" {
		t.Errorf("without admin, generate said %q", said)
	}
	a.write("loopgen.yaml", a.read("loopgen.yaml")+"admin: {}\n")
	const want = "server_gen.go: warning: this file now needs packages that the module lacks\n  run go mod tidy\n"
	if _, said := a.loopgen(0, "generate", "."); said != want {
		t.Errorf("generate said %q, want %q", said, want)
	}
}

func TestALargeTreeIsNotSearchedForLeftovers(t *testing.T) {
	t.Parallel()
	a := newApp(t, sink...)
	for i := range 300 {
		a.write(fmt.Sprintf("many/%d/file", i), "")
	}
	for _, dir := range []string{"many/99/imported", "many/99/far"} {
		a.write(dir+"/protocol_gen.go", gofile.Header("../../../loopgen.yaml")+"\n\npackage old\n")
	}
	a.write("near/protocol_gen.go", gofile.Header("../loopgen.yaml")+"\n\npackage old\n")
	a.write("server_gen.go", gofile.Header("loopgen.yaml")+"\n\npackage app\n\nimport \"example.com/app/many/99/imported\"\n")
	_, said := a.loopgen(0, "generate", ".")
	if got := regexp.MustCompile(`\S+/protocol_gen.go`).FindAllString(said, -1); fmt.Sprint(got) != "[many/99/imported/protocol_gen.go near/protocol_gen.go]" {
		t.Errorf("generate said %q", said)
	}
}
