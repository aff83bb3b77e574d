package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/project"
	"github.com/loopgen/loopgen/templates/scaffold"
)

var initCommand = &command{
	name:    "init",
	args:    "DIR [-template NAME] [-module PATH] [-replace CLONE] [-deploy]",
	maxArgs: 1,
	summary: "start a server: a spec, handlers and a test",
	about: `Init writes a small server into DIR, generates it, and makes its module depend
on this loopgen. Inside a module it adds a package, and elsewhere it starts a
module. It overwrites no file, and a failure leaves nothing behind.

With -deploy it also writes a Dockerfile, systemd units and Kubernetes manifests.
If DIR has a spec already, it writes only those, to match that spec.

Templates:

  line     lines of text, echoed
  frames   a binary protocol that the spec describes, with a route for each op
  resp     a key-value store for Redis clients
  http     an HTTP service, with a route on the loop and a JSON one off it
  grpc     a gRPC service, with its .proto file, health and reflection
  udp      a reply to each datagram
  proxy    a TCP proxy with backpressure`,
	example: `loopgen init hello
loopgen init shop -template http -module example.com/shop
go tool loopgen init cmd/cache -template resp`,
	setup: func(flags *flag.FlagSet) action {
		var o project.Options
		flags.StringVar(&o.Template, "template", scaffold.Names[0], "start from the template of this `name`")
		flags.StringVar(&o.Module, "module", "", "start a module with this `path`, even inside another (default: DIR's name)")
		flags.BoolVar(&o.Deploy, "deploy", false, "add a Dockerfile, systemd units and Kubernetes manifests")
		clone := flags.String("replace", "", "take loopgen from the `clone` in this directory")
		return func(args []string, stdout, stderr io.Writer) (err error) {
			if len(args) == 0 || args[0] == "" {
				return usageError("init needs a directory, as in: loopgen init hello")
			}
			if err := checkTemplate(o.Template); err != nil {
				return err
			}
			if o.Deploy && project.HasSpec(args[0]) {
				if o.Template != scaffold.Names[0] || o.Module != "" || *clone != "" {
					return usageError(args[0] + " has a server already, so -deploy takes no other flag")
				}
				return addDeployment(args[0], stdout)
			}
			o.Dir, o.Origin, o.Progress = args[0], project.Self(), stderr
			if *clone != "" {
				o.Origin, err = project.Clone(*clone)
				if err != nil {
					return usageError("-replace: " + err.Error())
				}
			}
			ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			p, err := project.Create(ctx, o)
			if err != nil {
				return fmt.Errorf("loopgen: %w", err)
			}
			_, err = io.WriteString(stdout, whatNext(o.Dir, p))
			return err
		}
	},
}

func addDeployment(dir string, stdout io.Writer) error {
	p, err := project.AddDeployment(context.Background(), dir)
	if err != nil {
		return fmt.Errorf("loopgen: %w", err)
	}
	notes := append(p.Notes, "Each file begins with how to use it. They are yours to edit, and do not follow later changes to the spec.")
	_, err = fmt.Fprintf(stdout, "Wrote in %s:\n\n  %s\n\n%s\n", dir, strings.Join(p.Files, "\n  "), strings.Join(notes, "\n"))
	return err
}

func checkTemplate(name string) error {
	if slices.Contains(scaffold.Names, name) {
		return nil
	}
	if near, ok := diag.Nearest(name, scaffold.Names); ok {
		return usageError(fmt.Sprintf("unknown template %q; did you mean %s?", name, near))
	}
	return usageError(fmt.Sprintf("unknown template %q; expected %s", name, diag.OneOf(scaffold.Names)))
}

func whatNext(dir string, p *project.Project) string {
	var commands []string
	dir = filepath.Clean(dir)
	if dir != "." {
		commands = append(commands, "cd "+shellPath(dir))
	}
	commands = append(append(commands, p.Before...), "go test ./...", "go run .")
	return fmt.Sprintf(`
Wrote in %s:

  %s

%s

Test it and run it:

  %s

Try it from another terminal:

  %s

Then make it yours: edit loopgen.yaml and the handlers, and run go generate.
`, dir, strings.Join(p.Files, "\n  "), strings.Join(p.Notes, "\n"), strings.Join(commands, "\n  "), p.Try)
}

var shellWord = regexp.MustCompile(`^[\pL\pN_./:-]+$`)

// shellPath returns dir as an argument that can be pasted into a shell.
func shellPath(dir string) string {
	dir = filepath.ToSlash(dir)
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	if shellWord.MatchString(dir) {
		return dir
	}
	return "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
}
