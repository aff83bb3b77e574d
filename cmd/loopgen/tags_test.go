package main

import (
	"strings"
	"testing"
)

const audited = `//go:build audit && extra

package handler

import "github.com/loopgen/loopgen/runtime/loop"

func (Sink) OnOpen(loop.Conn[[]byte]) error { return nil }
`

func TestTags(t *testing.T) {
	t.Parallel()
	a := newApp(t, sink...)
	a.write("handler/audit.go", audited)
	const warning = "handler/audit.go:7:13: warning: build constraints exclude this file, so the server does not use Sink.OnOpen\n"
	if _, stderr := a.loopgen(0, "generate", "."); !strings.HasPrefix(stderr, warning) {
		t.Errorf("without the tags, generate printed\n%s", stderr)
	}
	diff, stderr := a.loopgen(1, "check", ".", "-tags", "audit,extra")
	if !strings.Contains(diff, ".OnOpen(") || !strings.Contains(stderr, "run loopgen generate -tags audit,extra") {
		t.Errorf("check printed\n%s%s", diff, stderr)
	}
	if _, stderr := a.loopgen(0, "generate", ".", "-tags=audit,extra"); stderr != "" {
		t.Errorf("with the tags, generate printed\n%s", stderr)
	}
	a.loopgen(0, "check", ".", "-tags", "audit extra")
	a.goCommand("vet", "-tags=audit,extra", "./...")
}

func TestTagsOfExplainAndStub(t *testing.T) {
	t.Parallel()
	a := newApp(t, sink...)
	a.write("handler/sink.go", "//go:build audit\n\n"+a.read("handler/sink.go"))
	a.write("handler/audit.go", audited)
	if text, _ := a.loopgen(0, "explain", ".", "-tags=audit,extra"); !strings.Contains(text, "OnOpen") {
		t.Errorf("explain printed\n%s", text)
	}
	if text, _ := a.loopgen(0, "stub", ".", "-tags=audit"); text != "nothing is missing\n" {
		t.Errorf("stub printed\n%s", text)
	}
}
