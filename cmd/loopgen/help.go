package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/loopgen/loopgen/spec"
)

// help prints the help of the command that args names, or else the overview.
func help(args []string, stdout io.Writer) error {
	text := overview()
	if len(args) > 1 {
		return usageError(fmt.Sprintf("unexpected argument %q", args[1]))
	}
	if len(args) == 1 && args[0] != "help" && !strings.HasPrefix(args[0], "-") {
		c, err := lookup(args[0])
		if err != nil {
			return err
		}
		text = c.help()
	}
	_, err := io.WriteString(stdout, text)
	return err
}

func overview() string {
	var b strings.Builder
	b.WriteString("loopgen compiles a YAML spec into an event loop server.\n\nUsage:\n\n  loopgen COMMAND [ARGUMENTS]\n\nCommands:\n\n")
	for _, c := range commands {
		fmt.Fprintf(&b, "  %-9s %s\n", c.name, c.summary)
	}
	b.WriteString("\nRun \"loopgen help COMMAND\" for its flags and examples.\n")
	return b.String()
}

func (c *command) synopsis() string { return strings.TrimSpace("loopgen " + c.name + " " + c.args) }

func (c *command) help() string {
	var b, defaults strings.Builder
	fmt.Fprintf(&b, "usage: %s\n\n%s\n", c.synopsis(), c.about)
	if strings.Contains(c.args, "SPEC") {
		b.WriteString("\nSPEC is a file, or a directory that holds " + spec.FileName + " or " + spec.ShortFileName + ".\nThe default is the current directory.\n")
	}
	flags, _ := c.flags()
	flags.SetOutput(&defaults)
	flags.PrintDefaults()
	if defaults.Len() > 0 {
		b.WriteString("\nFlags:\n\n" + defaults.String())
	}
	b.WriteString("\nExamples:\n\n  " + strings.ReplaceAll(c.example, "\n", "\n  ") + "\n")
	return b.String()
}
