package main

import (
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/stub"
)

var stubCommand = &command{
	name:    "stub",
	args:    "[-tags LIST] [SPEC]",
	maxArgs: 1,
	summary: "add the types and methods that a spec names and the code lacks",
	about: `Stub adds the handlers, routes, state and other types that the spec names, with
the signatures that their neighbours call for, and lists what it added. Each new
method fails with "not implemented". It never changes or removes what is there.
If the spec would still not generate, it says why and the exit code is 1.`,
	example: `loopgen stub && loopgen generate && go build ./...
loopgen stub services/gateway`,
	setup: func(flags *flag.FlagSet) action {
		tags := tagsFlag(flags)
		return func(args []string, stdout, _ io.Writer) error { return addStubs(specPath(args), *tags, stdout) }
	},
}

func addStubs(spec string, tags []string, stdout io.Writer) error {
	changes, err := stub.Changes(spec, tags...)
	if err != nil {
		return fmt.Errorf("%w\nnothing was added", err)
	}
	for _, c := range changes {
		if err := c.Write(); err != nil {
			return err
		}
		_, _ = fmt.Fprintf(stdout, "added to %s:\n  %s\n", relative(c.Path), strings.Join(c.Added, "\n  "))
	}
	if _, err := generate.Generate(spec, tags...); err != nil {
		return fmt.Errorf("stub cannot do the rest:\n%w", err)
	}
	if len(changes) == 0 {
		_, _ = fmt.Fprintln(stdout, "nothing is missing")
	}
	return nil
}
