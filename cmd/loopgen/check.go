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

	"github.com/loopgen/loopgen/internal/generate"
)

var checkCommand = &command{
	name:    "check",
	args:    "[-tags LIST] [SPEC]",
	maxArgs: 1,
	summary: "fail with a diff if the generated server is stale",
	about: `Check does all that generate does, but writes nothing. If server_gen.go or a
protocol_gen.go is missing or would change, it prints a unified diff and the exit
code is 1. CRLF line ends are no difference.`,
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
	var faults []string
	for _, o := range file.Outputs() {
		fault, err := compare(o, stdout)
		if err != nil {
			return err
		}
		if fault != "" {
			faults = append(faults, fault)
		}
	}
	if faults == nil {
		return nil
	}
	fix := []string{"loopgen generate"}
	if len(tags) > 0 {
		fix = append(fix, "-tags", strings.Join(tags, ","))
	}
	return fmt.Errorf("%s: run %s", strings.Join(faults, ", and "), strings.Join(append(fix, args...), " "))
}

// compare prints how a file on disk differs from o, and says in words that it does.
func compare(o generate.Output, stdout io.Writer) (fault string, err error) {
	name := relative(o.Path)
	label := filepath.ToSlash(name)
	oldLabel, state := label, "stale"
	content, err := os.ReadFile(o.Path)
	if errors.Is(err, fs.ErrNotExist) {
		oldLabel, state = "/dev/null", "missing"
	} else if err != nil {
		return "", err
	}
	old := strings.ReplaceAll(string(content), "\r\n", "\n")
	if old == string(o.Content) {
		return "", nil
	}
	_, err = io.WriteString(stdout, udiff.Unified(oldLabel, label, old, string(o.Content)))
	return name + " is " + state, err
}
