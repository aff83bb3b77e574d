// Package program is the command line of a generated server: its flags, its
// signals, its exit code and its dealings with systemd. It is for generated code;
// programs call the generated Main.
package program

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/loopgen/loopgen/runtime/internal/supervisor"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Flags says which flags a server has, and where their values go.
type Flags struct {
	Listeners []Listener
	Threads   *int     // nil if the spec fixes every count
	Admin     Listener // zero if the spec has no admin
}

// A Listener is an address that -listen or -admin can set.
type Listener struct {
	Name, Default string
	Addr          *string
}

// A Server runs until its context ends.
type Server interface {
	Run(context.Context) error
}

// Main parses the command line, with any flags that the program has defined,
// and runs the server until SIGINT or SIGTERM. It returns after a graceful stop.
// A second signal, a failure, or an argument that is no flag exits the process.
func Main(flags Flags, build func() (Server, error)) {
	flags.define(flag.CommandLine)
	flag.Parse()
	if flag.NArg() > 0 { // flags after it would be ignored, as would an address without -listen
		_, _ = fmt.Fprintf(flag.CommandLine.Output(), "unexpected argument %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}
	var server Server
	manager, err := fromEnvironment()
	if err == nil {
		server, err = build()
	}
	if err == nil {
		ctx, stop := untilSignal()
		err = server.Run(supervisor.With(ctx, manager))
		stop()
	}
	if err != nil && onlyTimedOut(err) {
		slog.Warn("stopped", "error", err)
	} else if err != nil {
		slog.Error("server failed", "error", err)
		os.Exit(1)
	}
}

// onlyTimedOut reports whether err says no more than that the stop which was
// asked for had to cut something off.
func onlyTimedOut(err error) bool {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return errors.Is(err, loop.ErrShutdownTimeout)
	}
	for _, err := range joined.Unwrap() {
		if !onlyTimedOut(err) {
			return false
		}
	}
	return true
}

func untilSignal() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		if second, ok := (<-signals).(syscall.Signal); ok {
			slog.Warn("stopping at once", "signal", second.String())
			os.Exit(128 + int(second))
		}
	}()
	return ctx, func() { signal.Stop(signals); close(signals) }
}

func (f Flags) define(set *flag.FlagSet) {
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
	usage := "listen on this `address`: ADDR for the first listener, or NAME=ADDR, repeated; the defaults are"
	for _, l := range f.Listeners {
		usage += fmt.Sprintf("\n  %s=%s", l.Name, l.Default)
	}
	return usage
}

func (f Flags) setListen(text string) error {
	name, addr, named := strings.Cut(text, "=")
	if !named || strings.Contains(name, "://") {
		name, addr = f.Listeners[0].Name, text
	}
	if addr == "" {
		return errors.New("want an address, such as 127.0.0.1:7400")
	}
	var names []string
	for _, l := range f.Listeners {
		if l.Name == name {
			*l.Addr = addr
			return nil
		}
		names = append(names, l.Name)
	}
	return fmt.Errorf("there is no listener %q, only %s", name, strings.Join(names, ", "))
}
