package main

import (
	"strings"
	"testing"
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
