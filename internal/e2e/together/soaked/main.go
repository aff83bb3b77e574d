// Command soaked runs a together.Site for bench/soak. It writes its authority to ca.pem. SIGHUP replaces
// the front, and SIGUSR2 the store. Both are in this process, so what a restart leaves behind adds up.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/loopgen/loopgen/internal/e2e/together"
	"github.com/loopgen/loopgen/internal/e2e/together/fixture"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGUSR2, syscall.SIGTERM)
	site, err := together.Open(fixture.Config{Logger: slog.Default()}, map[string]string{"MAX_BUFFERED": "8MiB", "WORKERS": "16", "QUEUE": "16"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, site.Close()) }()
	if err := os.WriteFile("ca.pem", site.Authority.PEM, 0o600); err != nil {
		return err
	}
	// The store has logged listeners of the same names.
	fmt.Printf("listener=front-web address=%s\nlistener=front-relay address=%s\n", site.Front.WebAddr(), site.Front.RelayAddr())
	for {
		switch old := site.Front; <-signals {
		case syscall.SIGHUP:
			err = errors.Join(site.NewFront(), old.Shutdown(context.Background()))
		case syscall.SIGUSR2:
			err = errors.Join(site.Store.Shutdown(context.Background()), site.NewStore())
		default:
			return nil
		}
		if err != nil {
			return err
		}
		fmt.Println("restarted")
	}
}
