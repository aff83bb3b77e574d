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
	if mistake := misuse(args); mistake != "" {
		_, _ = fmt.Fprintf(stderr, "loopgen: %s\n\n%s", mistake, usage)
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

// misuse says what is wrong with the arguments, if anything.
func misuse(args []string) string {
	flag := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch {
	case len(args) == 0:
		return "no command"
	case flag >= 0:
		return "unknown flag " + args[flag]
	case args[0] != "generate":
		return "unknown command " + args[0]
	case len(args) > 2:
		return "generate takes one spec"
	}
	return ""
}
