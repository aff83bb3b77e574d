package main

import (
	"flag"
	"io"

	"github.com/loopgen/loopgen/internal/explain"
	"github.com/loopgen/loopgen/internal/generate"
)

var explainCommand = &command{
	name:    "explain",
	args:    "[-mermaid] [-tags LIST] [SPEC]",
	maxArgs: 1,
	summary: "show what the generator decides",
	about: `Explain shows the server that generate would write: its groups and choosers, its
state, and each pipeline with its message types both ways, its routes and what
runs off the loop. For a protocol it draws the layout of each message. It writes
no file.`,
	example: `loopgen explain
loopgen explain -mermaid services/gateway > gateway.mmd`,
	setup: func(flags *flag.FlagSet) action {
		mermaid := flags.Bool("mermaid", false, "print a Mermaid flowchart in place of text")
		tags := tagsFlag(flags)
		return func(args []string, stdout, _ io.Writer) error {
			file, err := generate.Generate(specPath(args), *tags...)
			if err != nil {
				return err
			}
			render := explain.Text
			if *mermaid {
				render = explain.Mermaid
			}
			_, err = io.WriteString(stdout, render(file))
			return err
		}
	},
}
