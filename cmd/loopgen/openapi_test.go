package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/testkit"
)

var described = txtar.Parse([]byte(`-- loopgen.yaml --
version: 1
name: shop
listeners:
  - name: public
    address: 8080
    handlers:
      - codec: http1
      - type: API
        routes:
          GET /a/{x}: {to: Get, use: [Alias], middleware: [Held]}
          GET /a/{x...}: Get
          GET example.com/a/{x}: Get
          PURGE /a/{x}: Get
  - name: private
    address: 8081
    handlers: [codec: http1, {type: API, routes: {GET /private: Get}}]
-- main.go --
package main

import (
	"context"
	_ "embed"
	"net/http"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

//go:embed openapi.json
var document []byte

type API struct{}

func (API) Get(context.Context) (http1.FieldError, error) { return http1.FieldError{}, nil }

//loopgen:security basic
type Alias = Auth

type Auth struct{}

func (Auth) OnMessage(_ loop.Conn[http1.Response], r http1.Request) (http1.Request, error) { return r, nil }

//loopgen:security query key
var Held = func(next http.Handler) http.Handler { return next }
`)).Files

func TestOpenAPI(t *testing.T) {
	t.Parallel()
	a := newApp(t, described...)
	flags := []string{"-listener", "public", "-version", "1.2.3", "-server", "https://api.example.com", "-server", "/api"}
	// The file that main.go embeds is not there yet.
	printed, warnings := a.loopgen(0, "openapi", ".", append(flags, "-o", a.path("openapi.json"))...)
	if want := `warning: the document leaves out "PURGE /a/{x}": OpenAPI 3.1 has no method PURGE
warning: the document leaves out "GET /a/{x...}": OpenAPI cannot tell it from GET /a/{x}
warning: the document leaves out "GET example.com/a/{x}": OpenAPI cannot tell it from GET /a/{x}
`; warnings != want || printed != "" {
		t.Errorf("it printed %q, and warned:\n%s", printed, warnings)
	}
	written := a.read("openapi.json")
	compact, err := json.Marshal(json.RawMessage(written))
	testkit.Must(t, err)
	for _, want := range []string{
		`"info":{"title":"shop","version":"1.2.3"},"servers":[{"url":"https://api.example.com"},{"url":"/api"}]`,
		`"security":[{"basicAuth":[],"query-key":[]}]`,
		`"Http1FieldError":{"type":"object","description":"A FieldError `, // a comment of another module
		`"x-omitted-routes":[{"pattern":"PURGE /a/{x}"`,
	} {
		if !strings.Contains(string(compact), want) || strings.Contains(written, "/private") {
			t.Errorf("there is no %s in\n%s", want, compact)
		}
	}
	if printed, _ = a.loopgen(0, "openapi", ".", flags...); printed != written {
		t.Errorf("it printed another document than it wrote:\n%s", printed)
	}

	testkit.Must(t, os.Symlink("openapi.json", a.path("link")))
	a.loopgen(0, "openapi", ".", "-listener", "private", "-o", a.path("link"))
	if !strings.Contains(a.read("openapi.json"), `"/private"`) {
		t.Error("it did not write through a link")
	}
}

func TestOpenAPIRefusals(t *testing.T) {
	t.Parallel()
	a := newApp(t, described...)
	a.write("openapi.json", "old")
	refuses := func(a app, code int, flags []string, wants ...string) {
		t.Helper()
		_, got := a.loopgen(code, "openapi", ".", flags...)
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%q: there is no %q in:\n%s", flags, want, got)
			}
		}
	}
	refuses(a, 1, nil, "choose one with -listener, which takes public or private")
	refuses(a, 1, []string{"-listener", "pub"}, `no listener named "pub"`)
	refuses(a, 1, []string{"-listener", "private", "-o", a.dir}, "is not a regular file")
	refuses(a, 2, []string{"-server", "api.example.com"}, "write a URL such as")
	refuses(a, 2, []string{"-version", ""}, "cannot be empty")
	refuses(newApp(t, sink...), 1, nil, "there is nothing to describe")

	a.write("main.go", strings.Replace(a.read("main.go"), "//loopgen:security basic", `//loopgen:security bearer

//loopgen:security bearer
func NewAuth() Auth { return Auth{} }

//loopgen:security oauth
// loopgen:security basic
//loopgen:security header X:Key`, 1))
	refuses(a, 1, []string{"-listener", "public", "-o", a.path("openapi.json")},
		"main.go:19:1: this //loopgen:security is not on a stage", "main.go:21:1: this //loopgen:security is not on a stage",
		`main.go:24:1: "oauth" is not a security scheme`, `main.go:25:1: "// loopgen:security basic" is not a directive`,
		`main.go:26:1: "X:Key" cannot be the name of a key`)
	if a.read("openapi.json") != "old" {
		t.Error("a failure changed the file")
	}
}
