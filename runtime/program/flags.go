package program

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Flags says which flags a server has, and where their values go.
type Flags struct {
	Listeners []Listener
	Threads   *int     // nil if the spec fixes every count
	Admin     Listener // zero if the spec has no admin
	Variables []string // for -h: each is a name, a tab, and what it is for
}

// A Listener is an address that -listen or -admin can set.
type Listener struct {
	Name, Default string
	Addr          *string
}

func (f Flags) define(set *flag.FlagSet) {
	if usage := set.Usage; f.Variables != nil {
		set.Usage = func() {
			usage()
			list := strings.ReplaceAll(strings.Join(f.Variables, "\n  "), "\t", "\n    \t")
			_, _ = fmt.Fprintf(set.Output(), "Environment variables:\n  %s\n", list)
		}
	}
	if len(f.Listeners) > 0 {
		set.Func("listen", f.listenUsage(), f.setListen)
	}
	if f.Admin.Addr != nil {
		set.StringVar(f.Admin.Addr, "admin", "", "serve /healthz, /readyz and /metrics on this `address`, or off; "+
			"a port alone is on loopback, and 0.0.0.0:PORT on every interface (default "+f.Admin.Default+")")
	}
	if f.Threads != nil {
		set.Func("threads", "run this `number` of loops in each worker group whose size the spec leaves open", func(text string) (err error) {
			if *f.Threads, err = strconv.Atoi(text); err != nil || *f.Threads < 0 {
				return errors.New("want a number of threads, such as 4")
			}
			return nil
		})
	}
}

func (f Flags) listenUsage() string {
	if len(f.Listeners) == 1 {
		return fmt.Sprintf("listen on this `address` (default %s)", f.Listeners[0].Default)
	}
	usage := "give a listener an address, as `NAME=ADDR`, once for each; the defaults are"
	for _, l := range f.Listeners {
		usage += fmt.Sprintf("\n  %s=%s", l.Name, l.Default)
	}
	return usage
}

func (f Flags) setListen(text string) error {
	var names []string
	for _, l := range f.Listeners {
		names = append(names, l.Name)
	}
	name, addr, named := strings.Cut(text, "=")
	if !named || strings.Contains(name, "://") {
		if len(names) > 1 {
			return fmt.Errorf("there are several listeners, so write NAME=%s, where NAME is one of %s", text, strings.Join(names, ", "))
		}
		name, addr = names[0], text
	}
	i := slices.Index(names, name)
	if i < 0 {
		return fmt.Errorf("there is no listener %q, only %s", name, strings.Join(names, ", "))
	}
	if addr == "" {
		return errors.New("want an address, such as 127.0.0.1:7400")
	}
	*f.Listeners[i].Addr = addr
	return nil
}
