package main

import (
	"strings"
	"testing"
)

func TestCommandsKnowGRPC_Slow(t *testing.T) {
	t.Parallel()
	s := newScenario(t, "explain_grpc.txtar")
	spec := s.read("loopgen.yaml")
	s.write("loopgen.yaml", strings.Replace(spec, "./rpc.Bench", "./rpc.Bench, ./rpc.Orders", 1))
	said, _ := s.stub(1, ".")
	s.got("stub", said)

	s.write("loopgen.yaml", spec)
	s.complete()
	text, _ := s.loopgen(0, "explain", ".")
	chart, _ := s.loopgen(0, "explain", ".", "-mermaid")
	s.got("text", text)
	s.got("mermaid", chart)
	s.compare()

	if document, warnings := s.loopgen(0, "openapi", "."); !strings.Contains(document, `"/ping"`) || strings.Contains(document+warnings, "grpc") {
		t.Errorf("got %s%s", document, warnings)
	}
}
