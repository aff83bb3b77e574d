// Command loopgen compiles a YAML spec into an event loop server.
//
//	//go:generate go tool loopgen generate
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/loopgen/loopgen/internal/diag"
)

// commands are in the order that the help lists them.
var commands = []*command{
	initCommand,
	stubCommand,
	generateCommand,
	checkCommand,
	explainCommand,
	openAPICommand,
	schemaCommand,
	versionCommand,
}

// A command is the word after loopgen.
type command struct {
	name    string
	args    string // as in "[-watch] [SPEC]"
	maxArgs int    // not counting flags
	summary string // one line, for the list of commands
	about   string // paragraphs, for the command's own help
	example string // one on each line

	// setup declares the command's flags, and returns what runs once they are parsed.
	setup func(*flag.FlagSet) action
}

// An action is given the arguments that are not flags. Its error is printed as
// it is, and the exit code is 1, or 2 for a usageError.
type action func(args []string, stdout, stderr io.Writer) error

// A usageError is a mistake in the command line itself.
type usageError string

func (e usageError) Error() string { return string(e) }

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run returns the exit code: 1 for a failure, and 2 for wrong usage.
func run(args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		_, _ = io.WriteString(stderr, overview())
		return 2
	}
	var err error
	advice := `Run "loopgen help" for the commands.`
	c, unknown := lookup(args[0])
	switch {
	case slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]):
		err = help(args[1:], stdout)
	case unknown != nil:
		err = unknown
	default:
		advice = fmt.Sprintf("usage: %s\nRun \"loopgen help %s\" for more.", c.synopsis(), c.name)
		err = c.run(args[1:], stdout, stderr)
	}
	if _, misuse := errors.AsType[usageError](err); misuse {
		_, _ = fmt.Fprintf(stderr, "loopgen: %v\n%s\n", err, advice)
		return 2
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, err)
		return 1
	}
	return 0
}

func lookup(name string) (*command, error) {
	var names []string
	for _, c := range commands {
		if c.name == name {
			return c, nil
		}
		names = append(names, c.name)
	}
	message := fmt.Sprintf("unknown command %q", name)
	if near, ok := diag.Nearest(name, append(names, "help")); ok {
		message += "; did you mean " + near + "?"
	}
	return nil, usageError(message)
}

func (c *command) run(args []string, stdout, stderr io.Writer) error {
	flags, act := c.flags()
	args, err := parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, err = io.WriteString(stdout, c.help())
		return err
	case err != nil:
		return usageError(err.Error())
	case len(args) > c.maxArgs:
		return usageError(fmt.Sprintf("unexpected argument %q", args[c.maxArgs]))
	}
	return act(args, stdout, stderr)
}

func (c *command) flags() (*flag.FlagSet, action) {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags, c.setup(flags)
}

// parse takes flags from anywhere before a "--", and returns the other arguments.
func parse(flags *flag.FlagSet, args []string) (positional []string, err error) {
	var literal []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	for {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		if flags.NArg() == 0 {
			return append(positional, literal...), nil
		}
		positional, args = append(positional, flags.Arg(0)), flags.Args()[1:]
	}
}
