package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestExplain(t *testing.T) {
	t.Parallel()
	s := newScenario(t, "explain.txtar")
	before := len(s.files())
	text, _ := s.loopgen(0, "explain", ".")
	chart, _ := s.loopgen(0, "explain", ".", "-mermaid")
	s.got("text", text)
	s.got("mermaid", chart)
	s.compare()

	if len(s.files()) != before {
		t.Error("explain wrote a file")
	}
	if strings.ContainsAny(text, "\x1b\t\u202e") {
		t.Errorf("a terminal would act on %q", text)
	}
	// Outside its labels the chart has none of the user's text, and inside no markup.
	bare := regexp.MustCompile(`"(?:[\w .,/()\[\]=]|: |#\d+;|<br>)*"`).ReplaceAllString(chart, "")
	if strings.ContainsAny(bare, "\"`%#&;") || strings.Contains(bare, "img") || strings.Contains(chart, "direction TB") {
		t.Errorf("without its labels, the chart is\n%s", bare)
	}
}

func TestExplainShowsGuards(t *testing.T) {
	t.Parallel()
	s := newScenario(t, "explain_groups.txtar")
	text, _ := s.loopgen(0, "explain", ".")
	chart, _ := s.loopgen(0, "explain", ".", "-mermaid")
	s.got("text", text)
	s.got("mermaid", chart)
	s.compare()
}

func TestExplainListsVariables(t *testing.T) {
	t.Parallel()
	s := newScenario(t, "explain_variables.txtar")
	text, _ := s.loopgen(0, "explain", ".")
	s.got("text", text)
	s.compare()
}
