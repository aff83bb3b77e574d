package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/internal/generate"
)

// watch generates after each change, and reports each outcome, until a signal.
func watch(path string, tags []string, stderr io.Writer) error {
	spec, err := generate.Find(path)
	if err != nil {
		return err
	}
	if _, err := os.Stat(spec); err != nil { // more likely a slip than a file to come
		return fmt.Errorf("cannot read the spec: %w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal does not wait for the go command

	_, _ = fmt.Fprintf(stderr, "watching %s and its handlers; press Ctrl-C to stop\n", spec)
	generate.Watch(ctx, spec, tags, func() *generate.File {
		file, err := compile(spec, tags, stderr)
		if failure := write(file, stderr); failure != nil {
			file, err = nil, errors.Join(err, failure)
		}
		switch now := time.Now().Format(time.TimeOnly); {
		case err == nil:
			var names []string
			for _, o := range file.Outputs() {
				names = append(names, relative(o.Path))
			}
			_, _ = fmt.Fprintf(stderr, "%s generated %s\n", now, strings.Join(names, ", "))
		case ctx.Err() == nil: // Ctrl-C reaches the go command too, and fails it
			_, _ = fmt.Fprintf(stderr, "%v\n%s failed; waiting for a change\n", err, now)
		}
		return file
	})
	return nil
}
