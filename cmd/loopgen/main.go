// Command loopgen compiles a YAML spec into an event loop server.
//
//	//go:generate go tool loopgen generate
package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/generate"
)

const usage = `loopgen compiles a YAML spec into an event loop server.

Usage:

	loopgen generate [SPEC]

writes server_gen.go beside SPEC (loopgen.yaml by default), or into its output:
directory. To run it from go generate, put this in a Go file beside the spec:

	//go:generate go tool loopgen generate
`

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run returns the exit code: 1 for a failure, and 2 for wrong usage.
func run(args []string, stdout, stderr io.Writer) int {
	if slices.ContainsFunc(args, func(arg string) bool { return slices.Contains([]string{"help", "-h", "-help", "--help"}, arg) }) {
		_, _ = io.WriteString(stdout, usage)
		return 0
	}
	if len(args) == 0 || args[0] != "generate" || len(args) > 2 || strings.HasPrefix(args[len(args)-1], "-") {
		_, _ = io.WriteString(stderr, usage)
		return 2
	}
	specPath := "loopgen.yaml"
	if len(args) == 2 {
		specPath = args[1]
	}
	file, err := generate.Generate(specPath)
	if err == nil {
		err = file.Write()
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, err)
		return 1
	}
	return 0
}
