package main

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/loopgen/loopgen/internal/generate"
)

var generateCommand = &command{
	name:    "generate",
	args:    "[-watch] [-tags LIST] [SPEC]",
	maxArgs: 1,
	summary: "write the server that a spec describes",
	about: `Generate checks the spec against its handlers, and writes server_gen.go beside
the spec, or into its output: directory. A failure leaves the old file as it was.
Each protocol gets a package, which is written even if the handlers have errors.`,
	example: `loopgen generate
loopgen generate services/gateway
loopgen generate -watch
` + "//go:generate go tool loopgen generate    (in a Go file beside the spec)", // which must not begin a line here
	setup: func(flags *flag.FlagSet) action {
		watching := flags.Bool("watch", false, "go on, and generate again whenever the spec or its Go packages change")
		tags := tagsFlag(flags)
		return func(args []string, _, stderr io.Writer) error {
			if *watching {
				return watch(specPath(args), *tags, stderr)
			}
			file, err := compile(specPath(args), *tags, stderr)
			return errors.Join(err, write(file, stderr))
		}
	},
}

// specPath is the file or the directory of a command's optional SPEC argument.
func specPath(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

// tagsFlag declares -tags, for a command that loads Go.
func tagsFlag(flags *flag.FlagSet) *[]string {
	var tags []string
	flags.Func("tags", "the build tags that the server is built with, a `LIST` with commas as for go build", func(list string) error {
		tags = strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
		return nil
	})
	return &tags
}

// relative returns an absolute path as seen from the current directory.
func relative(path string) string {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // as the generator's paths are
	}
	if err == nil {
		if rel, err := filepath.Rel(dir, path); err == nil && strings.Count(rel, "..") <= 2 {
			return rel
		}
	}
	return path
}

// compile is the step that generate and check share. Beside an error, it may return
// protocols to write.
func compile(spec string, tags []string, stderr io.Writer) (*generate.File, error) {
	file, err := generate.Generate(spec, tags...)
	if file == nil {
		return nil, err
	}
	for _, warning := range file.Warnings {
		_, _ = io.WriteString(stderr, warning+"\n")
	}
	return file, err
}

// write is the step that generate and its -watch share.
func write(file *generate.File, stderr io.Writer) error {
	if err := file.Write(); err != nil {
		return err
	}
	if warning := file.Untidy(); warning != "" {
		_, _ = io.WriteString(stderr, warning+"\n")
	}
	return nil
}
