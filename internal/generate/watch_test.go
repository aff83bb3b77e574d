package generate_test

import (
	"context"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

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
		go generate.Watch(ctx, filepath.Join(dir, "loopgen.yaml"), func() {
			runs <- struct{}{}
			write(generate.FileName, "// "+strconv.Itoa(1<<(4*len(runs))))
			if len(runs) == 2 {
				write("during.go", "package main\n")
			}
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
	})
}
