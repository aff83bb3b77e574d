package generate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestOnlyASpecWithGRPCLinksIt(t *testing.T) {
	t.Parallel()
	for path := range strings.FieldsSeq(testkit.Go(t, "", "list", "-deps", gotype.Module+"/generated/api")) {
		if strings.Contains(path, "grpc") {
			t.Errorf("a server of plain HTTP imports %s", path)
		}
	}
}

// Not parallel, because it sets the environment.
func TestAModuleThatLacksGRPCIsToldWhatToDo_Slow(t *testing.T) {
	const spec = "version: 1\nname: app\noutput: ./generated\nlisteners:\n  - {address: 0, handlers: [codec: http, grpc: {health: true, reflection: true}]}\n"
	dir := testkit.Module(t, txtar.File{Name: "loopgen.yaml", Data: []byte(spec)})
	t.Setenv("GOFLAGS", "-mod=vendor")
	testkit.Go(t, dir, "mod", "vendor")
	if _, err := os.Stat(filepath.Join(dir, "vendor", gotype.GRPC)); err == nil {
		t.Error("the tool alone brings in gRPC")
	}
	got, _ := generateIn(t, dir, "loopgen.yaml")
	wanted := []string{gotype.GRPC, gotype.GRPCHealth, gotype.GRPCReflection}
	if want := "import " + strings.Join(wanted, ", ") + " as _"; !strings.Contains(string(got), want) {
		t.Fatalf("got %s\nwant %s", got, want)
	}
	for _, missing := range wanted {
		testkit.WriteFile(t, filepath.Join(dir, filepath.Base(missing)+".go"), []byte("package app\n\nimport _ \""+missing+"\"\n"))
	}
	testkit.Go(t, dir, "mod", "vendor")
	mustGenerate(t, dir)
	testkit.Go(t, dir, "mod", "vendor")
	testkit.Go(t, dir, "list", "-deps", "./generated")
}

const streamHandlers = `package app

import (
	"context"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/http2"
	"github.com/loopgen/loopgen/runtime/codec/requestid"
	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[http1.Response]

type API struct{}

func (API) Get(conn, http1.Request) error { return nil }

type Stage struct{}

func (Stage) OnMessage(_ conn, r http1.Request) (http1.Request, error) { return r, nil }

type Stamp struct{}

func (Stamp) OnWrite(r http1.Response) (http1.Response, error) { return r, nil }

type Opens struct {
	API
	Stage
}

func (Opens) OnOpen(conn) error { return nil }

type Closes struct{ API }

func (Closes) OnClose(conn, error) {}

type Errs struct{ API }

func (Errs) OnError(_ conn, err error) error { return err }

type Codec struct{ http2.Codec }

type ID struct{ requestid.RequestID }

type Session struct{}

type Keeps struct{ API }

func NewKeeps(*Session) Keeps { return Keeps{} }

type Request struct{ http1.Request }

func (Request) Context(ctx context.Context) context.Context { return ctx }

type Wraps struct{}

func (Wraps) OnMessage(_ conn, r http1.Request) (Request, error) { return Request{r}, nil }
`

// The pipeline of such a call goes on to serve another client.
func TestACallIsUnseenOnlyIfNoCodeOfTheUsersMeetsItsStream_Slow(t *testing.T) {
	t.Parallel()
	const (
		health = "grpc: {health: true}"
		last   = "{" + health + "}"
		beside = "{" + health + ", type: ./app.API, routes: {/a: "
	)
	dir := testkit.Module(t, txtar.File{Name: "app/app.go", Data: []byte(streamHandlers)})
	for handlers, want := range map[string]bool{
		"codec: http, " + last:                                                     true,
		"codec: http, codec: request_id, " + last:                                  true,
		"codec: http, " + beside + "{use: ./app.Stage, routes: {GET /b: Get}}}}":   true,
		"codec: http, " + beside + "{use: ./app.Stamp, routes: {GET /b: Get}}}}":   true,
		"codec: http, " + beside + "{use: ./app.Opens, routes: {GET /b: Get}}}}":   false,
		"codec: http, " + beside + "{type: ./app.Closes, routes: {GET /b: Get}}}}": false,
		"codec: http, " + beside + "{type: ./app.Keeps, routes: {GET /b: Get}}}}":  false,
		"codec: http, type: ./app.Stage, " + last:                                  false,
		"codec: http, type: ./app.Stamp, " + last:                                  false,
		"codec: http, type: ./app.Wraps, " + last:                                  false,
		"codec: http, type: ./app.ID, " + last:                                     false,
		"type: ./app.Codec, " + last:                                               false,
		"codec: http, {use: ./app.Stamp, " + health + "}":                          false,
		"codec: http, routes: {/: {use: ./app.Stage, " + health + "}}":             false,
		"codec: http, {type: ./app.Errs, routes: {GET /b: Get}, " + health + "}":   false,
	} {
		spec := "version: 1\nname: app\noutput: ./generated\nlisteners:\n  - {address: 0, handlers: [" + handlers + "]}\n"
		if strings.Contains(handlers, "Keeps") {
			spec += "state: [{type: ./app.Session, scope: connection}]\n"
		}
		testkit.WriteFile(t, filepath.Join(dir, "loopgen.yaml"), []byte(spec))
		file, err := generate.Generate(filepath.Join(dir, "loopgen.yaml"))
		if err != nil {
			t.Errorf("%s: %v", handlers, err)
		} else if got := strings.Contains(string(file.Content), "Unseen: true"); got != want {
			t.Errorf("%s: unseen is %t", handlers, got)
		}
	}
}
