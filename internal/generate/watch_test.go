package generate_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/testkit"
)

// The clock is fake, so a minute of polling shows what does not cause a run.
func TestWatchRunsOnlyForAChange(t *testing.T) {
	dir := testkit.Module(t, echo...)
	write := func(name, content string) { testkit.WriteFile(t, filepath.Join(dir, name), []byte(content)) }
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		runs := make(chan struct{}, 100)
		go generate.Watch(ctx, filepath.Join(dir, "loopgen.yaml"), nil, func() *generate.File {
			runs <- struct{}{}
			file := &generate.File{Path: filepath.Join(dir, generate.FileName), Content: []byte("// " + strconv.Itoa(1<<(4*len(runs))))}
			write(generate.FileName, string(file.Content))
			switch len(runs) {
			case 2:
				write("during.go", "package main\n")
			case 4:
				if err := os.Remove(file.Path); err != nil {
					t.Error(err)
				}
			case 5:
				write(generate.FileName, "// edited")
			}
			return file
		})
		expect := func(after string, want int) {
			t.Helper()
			time.Sleep(time.Minute)
			if len(runs) != want {
				t.Fatalf("after %s: %d runs, want %d", after, len(runs), want)
			}
		}
		expect("its own output", 1)
		for _, name := range []string{"main_test.go", ".main.go.swp", ".#main.go", "main.go~", "notes.txt"} {
			write(name, "x")
		}
		expect("files that no build reads", 1)
		write("one.go", "package main\n")
		write("two.go", "package main\n")
		expect("two edits at once, and one during their run", 3)
		write("three.go", "package main\n")
		expect("an edit, and the output removed and then edited as soon as it is written", 6)
	})
}

func TestWatchKnowsProtocols(t *testing.T) {
	const source = "version: 1\nname: s\nprotocols: [{name: p, request: A, types: {A: [id: u8, _: {type: u8, checksum: ./sums.Sum}]}}]\n"
	dir := testkit.Module(t, txtar.File{Name: "loopgen.yaml", Data: []byte(source)})
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		outcomes := make(chan error, 100)
		go generate.Watch(ctx, filepath.Join(dir, "loopgen.yaml"), nil, func() *generate.File {
			file, err := generate.Generate(dir)
			outcomes <- errors.Join(err, file.Write())
			return file
		})
		expect := func(after string, fails bool) {
			t.Helper()
			time.Sleep(time.Minute)
			if len(outcomes) != 1 {
				t.Fatalf("after %s: %d runs", after, len(outcomes))
			}
			if err := <-outcomes; (err != nil) != fails {
				t.Fatalf("after %s: %v", after, err)
			}
		}
		expect("the start", true)
		testkit.WriteFile(t, filepath.Join(dir, "sums/sums.go"), []byte("package sums\n\nfunc Sum([]byte) uint8 { return 0 }\n"))
		expect("the checksum was written", false)
		testkit.Must(t, os.RemoveAll(filepath.Join(dir, "p")))
		expect("the package was removed", false)
	})
}
