package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/openapi"
)

var openAPICommand = &command{
	name:    "openapi",
	args:    "[FLAGS] [SPEC]",
	maxArgs: 1,
	summary: "print an OpenAPI document of the HTTP routes",
	about: `Openapi prints OpenAPI 3.1 as JSON, from the routes, their types, the rules of
those and their doc comments. A stage or a middleware says what credentials it
wants with a line such as //loopgen:security bearer in its doc comment.`,
	example: `loopgen openapi
loopgen openapi -o openapi.json -version 1.4.0 -server https://api.example.com`,
	setup: func(flags *flag.FlagSet) action {
		var options openapi.Options
		output := flags.String("o", "", "write the document to this `FILE`, in one step")
		flags.StringVar(&options.Listener, "listener", "", "the `NAME` of the listener, if several have HTTP routes")
		flags.StringVar(&options.Version, "version", "0.0.0", "the `VERSION` of the API")
		flags.Func("server", "a `URL` at which clients reach the API; it may be repeated", func(text string) error {
			options.Servers = append(options.Servers, text)
			return checkServer(text)
		})
		tags := tagsFlag(flags)
		return func(args []string, stdout, stderr io.Writer) error {
			if options.Version == "" {
				return usageError("-version cannot be empty")
			}
			file, err := generate.Generate(specPath(args), *tags...)
			if err != nil {
				return err
			}
			if file.Plan == nil {
				return errors.New("the spec has only protocols, and so no HTTP routes to describe")
			}
			document, omitted, err := openapi.Describe(file.Plan, options)
			if err != nil {
				return err
			}
			for _, o := range omitted {
				_, _ = fmt.Fprintf(stderr, "warning: the document leaves out %q: %s\n", o.Pattern, o.Reason)
			}
			if *output != "" {
				return writeDocument(*output, document)
			}
			_, err = stdout.Write(document)
			return err
		}
	},
}

func checkServer(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" && !strings.HasPrefix(text, "/") || u.User != nil || strings.ContainsAny(text, "?#{") {
		return errors.New("write a URL such as https://api.example.com or /api, with no user and no query")
	}
	return nil
}

// writeDocument replaces a file, or the one that a link leads to, and nothing else.
func writeDocument(name string, document []byte) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; leave -o out to print the document", name)
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	return (&generate.File{Path: name, Content: document}).Write()
}
