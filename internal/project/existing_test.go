package project

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

const (
	oldModule = "// The app.\nmodule example.com/app\n\ngo 1.22\n"
	// A module that requires one that is beside it.
	libModule = oldModule + "\nrequire example.com/lib v1.0.0\n\nreplace example.com/lib => ../lib\n"
	usesLib   = "package app\n\nimport _ \"example.com/lib\"\n"
)

func withLib(t *testing.T) shell {
	home := newHome(t)
	home.write(t, "lib/go.mod", "module example.com/lib\n\ngo 1.22\n", "lib/lib.go", "package lib\n")
	return home
}

func TestInModule_Slow(t *testing.T) {
	t.Parallel()
	app := newHome(t)
	app.write(t, "go.mod", oldModule, "app.go", "package app\n")
	server := app.cd("cmd/handler")
	contains(t, create(t, options(t, server.dir)), "Added package example.com/app/cmd/handler", "Upgraded go from 1.22 to "+goVersion)
	contains(t, app.read(t, "go.mod"), "// The app.\n")
	if exists(filepath.Join(server.dir, "go.mod")) {
		t.Error("the package has a go.mod of its own")
	}
	server.works(t)
	app.isTidy(t)

	nested := options(t, app.cd("nested").dir)
	nested.Module = "example.com/nested"
	create(t, nested)
	contains(t, app.read(t, "nested/go.mod"), "module example.com/nested\n")
}

func TestOlderPatchReleasesAreRuledOut_Slow(t *testing.T) {
	t.Parallel()
	for _, lines := range []string{"", "go 1.26\n", "go 1.26.0\n", "go 1.26.1\n", "go 1.25.0\n\ntoolchain go1.26.1\n"} {
		app := newHome(t)
		app.write(t, "go.mod", "module example.com/app\n\n"+lines)
		create(t, options(t, app.dir))
		app.requiresGo(t)
		app.isTidy(t)
	}
}

func TestUnusedRequirementIsKept_Slow(t *testing.T) {
	t.Parallel()
	app := withLib(t).cd("app")
	app.write(t, "go.mod", libModule)
	create(t, options(t, app.dir))
	contains(t, app.read(t, "go.mod"), "example.com/lib v1.0.0")
	app.works(t)
}

func TestWorkspace_Slow(t *testing.T) {
	t.Parallel()
	home := withLib(t)
	home.write(t, "go.work", "go 1.22\n\nuse ./app\n\nuse ./lib\n", "app/go.mod", oldModule, "app/app.go", usesLib)
	for _, dir := range []string{"app/server", "fresh"} {
		contains(t, create(t, options(t, home.cd(dir).dir)), "workspace")
		home.cd(dir).works(t)
	}
	home.run(t, "go", "build", "./app")
}

func TestVendor_Slow(t *testing.T) {
	t.Parallel()
	const patched, patch = "vendor/example.com/lib/lib.go", "package lib // patched\n"
	for _, word := range []string{"mod", "work"} {
		t.Run(word, func(t *testing.T) {
			t.Parallel()
			home := withLib(t)
			app := home.cd("app")
			app.write(t, "go.mod", libModule, "app.go", usesLib)
			root := app
			if word == "work" {
				root = home
				root.write(t, "go.work", "go 1.22\n\nuse ./app\n")
			}
			root.run(t, "go", word, "vendor")
			contains(t, create(t, options(t, app.cd("first").dir)), "Ran go "+word+" vendor")
			root.run(t, "go", "list", "-mod=vendor", "-deps", "-test", "example.com/app/...", loopgenTool)

			root.write(t, patched, patch)
			p, err := Create(t.Context(), options(t, app.cd("second").dir))
			testkit.Must(t, err)
			if got := root.read(t, patched); got != patch || !slices.Equal(p.Before, []string{"go " + word + " vendor"}) {
				t.Errorf("the patch is now %q, and the user is told to run %q", got, p.Before)
			}
		})
	}
}

// The go command writes such a path to vendor/modules.txt, and cannot read it back.
func TestVendorRefusesCloneWithSpace(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	home.write(t, "go.mod", oldModule, "vendor/modules.txt", "")
	before, o := tree(t, home.dir), options(t, home.cd("server").dir)
	o.Origin.replace.Path = "/a clone"
	_, err := Create(t.Context(), o)
	contains(t, fmt.Sprint(err), "cannot vendor /a clone")
	sameTree(t, home.dir, before)
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		files       []string
		dir, module string
		says        string
	}{
		{[]string{"a/loopgen.yaml", "", "a/main.go", ""}, "a", "", "already has loopgen.yaml, main.go\n"},
		{[]string{"a/loopgen.yml", ""}, "a", "", "already has loopgen.yml\n"},
		{[]string{"a/lib.go", ""}, "a", "", "already has lib.go\n"},
		{[]string{"a/handler/mine.go", ""}, "a", "", "already has handler/mine.go\n"},
		{[]string{"a/generated/server_gen.go", ""}, "a", "", "already has generated/server_gen.go\n"},
		{[]string{"a/handler", ""}, "a", "", "already has handler\n"},
		{[]string{"a/a/notes", ""}, "a", "", "already has a\n"},
		{[]string{"a/go.sum", ""}, "a", "", "already has go.sum\n"},
		{[]string{"a", ""}, "a/b", "", "a is not a directory"},
		{[]string{"go.mod", oldModule}, "my app", "", "such as cmd/my-app"},
		{[]string{"go.mod", oldModule}, "vendor/a", "", "cannot be a package"},
		{[]string{"go.mod", oldModule}, "go.mod", "", "is not a directory"},
		{[]string{"go.mod", oldModule}, "a/go.mod", "", "would write the program over go.mod"},
		{[]string{"go.mod", oldModule}, "main.go", "", "would write the program over main.go"},
		{[]string{"go.mod", oldModule}, ".", "other", "is module example.com/app already"},
		{[]string{"go.mod", "modul x\n"}, "a", "", "go.mod:1"},
		{nil, "a", "my app", "like example.com/my-app"},
		{nil, "a", "net/http", "in the standard library"},
		{nil, "a", "example.com/a/v1", "cannot end in that version"},
		{nil, "a", loopgenModule, "is loopgen itself"},
	} {
		home := newHome(t)
		home.write(t, c.files...)
		before, o := tree(t, home.dir), options(t, home.cd(c.dir).dir)
		o.Module = c.module
		_, err := Create(t.Context(), o)
		contains(t, fmt.Sprint(err), c.says)
		sameTree(t, home.dir, before)
	}
}

func TestLinkToNothingIsNotWrittenThrough(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	testkit.Must(t, os.Symlink("elsewhere", filepath.Join(home.dir, "go.mod")))
	before := tree(t, home.dir)
	_, err := Create(t.Context(), options(t, home.dir))
	contains(t, fmt.Sprint(err), "already has go.mod")
	sameTree(t, home.dir, before)
}

// cancelWriter interrupts Create as it begins to write.
type cancelWriter context.CancelFunc

func (w cancelWriter) Write(p []byte) (int, error) {
	w()
	return len(p), nil
}

func TestFailureLeavesNothing(t *testing.T) {
	t.Parallel()
	// A loopgen that fails at the last step, after it has written its output.
	broken := newHome(t).cd("a clone")
	broken.write(t, "go.mod", "module "+loopgenModule+"\n\ngo 1.22\n", "runtime/loop/loop.go", "package loop\n",
		"cmd/loopgen/main.go", `package main; import "os"; func main() { os.WriteFile("generated/server_gen.go", nil, 0o666); panic("broken") }`)
	failing, err := Clone(broken.dir)
	testkit.Must(t, err)

	for _, files := range [][]string{nil, {"go.mod", oldModule, "go.sum", "", "go.work", "go 1.22\n"}} {
		for says, spoil := range map[string]func(*Options, context.CancelFunc){
			"-replace DIR":       func(o *Options, _ context.CancelFunc) { o.Origin = Origin{} },
			"cannot get loopgen": func(o *Options, _ context.CancelFunc) { o.Origin = Origin{version: "v0.99.0"} },
			"panic: broken":      func(o *Options, _ context.CancelFunc) { o.Origin = failing },
			"interrupted":        func(o *Options, cancel context.CancelFunc) { o.Progress = cancelWriter(cancel) },
		} {
			home := newHome(t)
			home.write(t, files...)
			before, o := tree(t, home.dir), options(t, home.cd("deep/down").dir)
			ctx, cancel := context.WithCancel(t.Context())
			spoil(&o, cancel)
			_, err := Create(ctx, o)
			cancel()
			if err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("got %v, want %q", err, says)
			}
			sameTree(t, home.dir, before)
		}
	}
}

func TestInModuleWithOutputThatNeedsMoreModules_Slow(t *testing.T) {
	t.Parallel()
	app := newHome(t)
	app.write(t, "go.mod", oldModule, "app.go", "package app\n")
	server := app.cd("cmd/server")
	o := options(t, server.dir)
	o.Template, o.Deploy = "grpc", true
	create(t, o)
	server.works(t)
}
