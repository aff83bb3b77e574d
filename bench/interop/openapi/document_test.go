//go:build interop

package openapi_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	_ "github.com/oapi-codegen/runtime" // which the generated clients import
	"github.com/pb33f/libopenapi"
	validator "github.com/pb33f/libopenapi-validator"
	"github.com/pb33f/libopenapi-validator/config"
	"github.com/pb33f/libopenapi/datamodel"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/openapi"
	"github.com/loopgen/loopgen/internal/testkit"
)

const (
	fixtureDir = "internal/e2e/openapi/fixture"
	typedDir   = "internal/e2e/typed/fixture"
)

// describe returns the document of the spec in a directory of the checkout.
func describe(t *testing.T, dir string) []byte {
	t.Helper()
	file, err := generate.Generate(filepath.Join(testkit.Root(t), dir))
	testkit.Must(t, err)
	document, _, err := openapi.Describe(file.Plan, openapi.Options{Version: "1.0.0"})
	testkit.Must(t, err)
	return document
}

func newValidator(t *testing.T, document []byte) validator.Validator {
	t.Helper()
	// It would take a tree with a required list of children for one with no end.
	parsed, err := libopenapi.NewDocumentWithConfiguration(document, &datamodel.DocumentConfiguration{SkipCircularReferenceCheck: true})
	testkit.Must(t, err)
	v, errs := validator.NewValidator(parsed, config.WithFormatAssertions(), config.WithURLEncodedBodyValidation())
	if errs != nil {
		t.Fatal(errs)
	}
	return v
}

// client returns the file, of package main, that oapi-codegen makes of a document.
func client(t *testing.T, document []byte) string {
	t.Helper()
	dir := t.TempDir()
	from, to := filepath.Join(dir, "openapi.json"), filepath.Join(dir, "client.go")
	testkit.WriteFile(t, from, document)
	testkit.Go(t, ".", "tool", "oapi-codegen", "-package", "main", "-generate", "types,client", "-o", to, from)
	return to
}

func TestOthersAcceptTheDocuments(t *testing.T) {
	for _, dir := range []string{"examples/orders", "examples/api", typedDir, fixtureDir} {
		t.Run(dir, func(t *testing.T) {
			document := describe(t, dir)
			if ok, errs := newValidator(t, document).ValidateDocument(); !ok {
				t.Errorf("libopenapi: %v", errs)
			}
			loaded, err := openapi3.NewLoader().LoadFromData(document)
			testkit.Must(t, err)
			if err := loaded.Validate(t.Context()); err != nil {
				t.Errorf("kin-openapi: %v", err)
			}
			if dir != typedDir { // which has a query, a header and a cookie that oapi-codegen would all name V
				testkit.Go(t, ".", "vet", client(t, document))
			}
		})
	}
}

func TestGeneratedClientCallsOrders(t *testing.T) {
	url := rig.Database(t)
	rig.ApplySchema(t, url)
	base := "http://" + rig.Orders(t, url).Addr("orders").String()

	generated := client(t, []byte(rig.Output(t, "", "curl", "--silent", "--fail", "--noproxy", "*", base+"/openapi.json")))
	caller := filepath.Join(filepath.Dir(generated), "main.go")
	source, err := os.ReadFile("testdata/orders/main.go")
	testkit.Must(t, err)
	testkit.WriteFile(t, caller, source)

	const want = `quote: 500 EUR
no token: 401 Unauthorized
create: /orders/1 ann 500 tea x2 true
list: 1
get: 1 500
bad limit: limit must be at most 100
bad item: items[0].sku
delete as ann: 403 only admin may do that
delete: 204
gone: 404 there is no such order
`
	if got := testkit.Go(t, ".", "run", caller, generated, base); got != want {
		t.Errorf("the client printed\n%s\nwant\n%s", got, want)
	}
}
