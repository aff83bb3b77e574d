package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

var checkCommand = &command{
	name:    "check",
	args:    "[-tags LIST] [SPEC]",
	maxArgs: 1,
	summary: "fail with a diff if the generated server is stale",
	about: `Check does all that generate does, but writes nothing. If server_gen.go is missing
or would change, it prints a unified diff and the exit code is 1. CRLF line ends
are no difference.`,
	example: `loopgen check
go tool loopgen check services/gateway    (in CI)`,
	setup: func(flags *flag.FlagSet) action {
		tags := tagsFlag(flags)
		return func(args []string, stdout, stderr io.Writer) error { return check(args, *tags, stdout, stderr) }
	},
}

func check(args, tags []string, stdout, stderr io.Writer) error {
	file, err := compile(specPath(args), tags, stderr)
	if err != nil {
		return err
	}
	name := relative(file.Path)
	label := filepath.ToSlash(name)
	oldLabel, state := label, "stale"
	content, err := os.ReadFile(file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		oldLabel, state = "/dev/null", "missing"
	} else if err != nil {
		return err
	}
	old := strings.ReplaceAll(string(content), "\r\n", "\n")
	if old == string(file.Content) {
		return nil
	}
	if _, err := io.WriteString(stdout, udiff.Unified(oldLabel, label, old, string(file.Content))); err != nil {
		return err
	}
	fix := []string{"loopgen generate"}
	if len(tags) > 0 {
		fix = append(fix, "-tags", strings.Join(tags, ","))
	}
	return fmt.Errorf("%s is %s: run %s", name, state, strings.Join(append(fix, args...), " "))
}
