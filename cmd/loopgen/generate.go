package main

import (
	"flag"
	"io"
	"os"
	"path/filepath"

	"github.com/loopgen/loopgen/internal/generate"
)

var generateCommand = &command{
	name:    "generate",
	args:    "[SPEC]",
	maxArgs: 1,
	summary: "write the server that a spec describes",
	about: `Generate checks the spec against its handlers, and writes server_gen.go beside
the spec, or into its output: directory. A failure leaves the old file as it was.`,
	example: `loopgen generate
loopgen generate services/gateway
//go:generate go tool loopgen generate    (in a Go file beside the spec)`,
	setup: func(*flag.FlagSet) action {
		return func(args []string, _, stderr io.Writer) error {
			file, err := compile(specPath(args), stderr)
			if err != nil {
				return err
			}
			return file.Write()
		}
	},
}

const specName = "loopgen.yaml"

// specPath is the file that a command's optional SPEC argument stands for.
func specPath(args []string) string {
	if len(args) == 0 {
		return specName
	}
	if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
		return filepath.Join(args[0], specName)
	}
	return args[0]
}

// compile is the step that generate and check share.
func compile(spec string, _ io.Writer) (*generate.File, error) {
	return generate.Generate(spec)
}
