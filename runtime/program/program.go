// Package program is the command line of a generated server: its flags, its
// signals, its exit code and its dealings with systemd. It is for generated code;
// programs call the generated Main.
package program

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/internal/supervisor"
)

// A Server runs until its context ends.
type Server interface {
	Run(context.Context) error
}

// Main parses the command line, with any flags that the program has defined,
// and runs the server until SIGINT or SIGTERM. It returns after a graceful stop.
// A second signal, a failure, a stop that had to abort connections, or an argument
// that is no flag exits the process.
func Main(flags Flags, build func() (Server, error)) {
	flags.define(flag.CommandLine)
	flag.Parse()
	if flag.NArg() > 0 { // flags after it would be ignored, as would an address without -listen
		_, _ = fmt.Fprintf(flag.CommandLine.Output(), "unexpected argument %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}
	// Go dies of a write to a closed stdout or stderr, unless the program asks for the
	// signal. To ignore it would pass that on to child processes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err := run(build); err != nil {
		slog.Error("server failed", "error", err)
		exit(1)
	}
	flushLogs()
}

func run(build func() (Server, error)) error {
	manager, err := supervisor.FromEnvironment()
	if err != nil {
		return err
	}
	s, err := build()
	if err != nil {
		return err
	}
	ctx, stop := untilSignal()
	defer stop()
	return s.Run(server.With(ctx, server.Environment{Supervisor: manager}))
}

func exit(code int) {
	flushLogs()
	os.Exit(code)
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
			exit(128 + int(second))
		}
	}()
	return ctx, func() { signal.Stop(signals); close(signals) }
}
