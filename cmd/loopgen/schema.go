package main

import (
	"flag"
	"io"

	"github.com/loopgen/loopgen/spec"
)

var schemaCommand = &command{
	name:    "schema",
	summary: "print the spec's JSON Schema, for editors",
	about: `Schema prints a JSON Schema (draft-07), with which an editor completes, describes
and checks a spec's keys. It knows the usual spelling of each key and value. The
rules between keys, and those that need Go types, are left to generate and check.`,
	example: `loopgen schema > loopgen.schema.json
# yaml-language-server: $schema=loopgen.schema.json    (the spec's first line)`,
	setup: func(*flag.FlagSet) action {
		return func(_ []string, stdout, _ io.Writer) error {
			_, err := stdout.Write(spec.Schema())
			return err
		}
	},
}
