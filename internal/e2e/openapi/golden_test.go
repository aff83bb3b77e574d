package openapi_test

import (
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/openapi"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestDocument(t *testing.T) {
	file, err := generate.Generate("fixture")
	testkit.Must(t, err)
	want := string(testkit.ReadFile(t, "fixture/openapi.json"))
	for range 10 { // so that the order of a map would show
		got, _, err := openapi.Describe(file.Plan, openapi.Options{Version: "0.0.0"})
		testkit.Must(t, err)
		if diff := udiff.Unified("want", "got", want, string(got)); diff != "" {
			t.Fatalf("%s\nrun go generate in fixture, and review the change", diff)
		}
	}
	if strings.Contains(want, testkit.Root(t)+"/") {
		t.Error("the document has a path of this machine")
	}
}
