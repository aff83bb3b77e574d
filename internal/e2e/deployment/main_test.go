package deployment

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/deployment/activated"
	"github.com/loopgen/loopgen/internal/e2e/deployment/delayed"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/kerneltest"
)

// TestMain doubles as the programs.
func TestMain(m *testing.M) {
	switch os.Getenv("BE_THE_PROGRAM") {
	case "activated":
		activated.Main(func(*activated.Config) error {
			fmt.Printf("children would see LISTEN_FDS=%q\n", os.Getenv("LISTEN_FDS"))
			return nil
		})
		return
	case "delayed":
		delayed.Main()
		return
	}
	os.Exit(kerneltest.RunOnEach(m.Run))
}

func start[C any, S testkit.Server](t *testing.T, build func(C) (S, error), config C) S {
	t.Helper()
	s, err := build(config)
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

// shutDown begins a stop, and returns a wait for its result.
func shutDown(ctx context.Context, t *testing.T, s testkit.Server) (wait func() error) {
	result := make(chan error, 1)
	go func() { result <- s.Shutdown(ctx) }()
	return func() error { return testkit.Receive(t, "the stop", result) }
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("want %q in: %s", want, text)
	}
}

// ask sends a line to a Probe, and returns its answer.
func ask(c *testkit.Client, line string) string {
	c.Send(line + "\n")
	return c.Line()
}

// socketPath is short, unlike t.TempDir, since sockets allow about 100 bytes.
func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "sock") //nolint:usetesting // see above
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

// A held socket is open for the whole test, as a service manager would keep it.
type held struct {
	*os.File
	addr net.Addr
	url  string // fd://N
}

func hold(t *testing.T, network string) held {
	t.Helper()
	address := "127.0.0.1:0"
	if strings.HasPrefix(network, "unix") {
		address = socketPath(t)
	}
	if network == "udp" || network == "unixgram" {
		conn, err := net.ListenPacket(network, address)
		testkit.Must(t, err)
		return keep(t, conn.(filer), conn.LocalAddr())
	}
	ln, err := net.Listen(network, address)
	testkit.Must(t, err)
	if ln, ok := ln.(*net.UnixListener); ok {
		ln.SetUnlinkOnClose(false)
	}
	return keep(t, ln.(filer), ln.Addr())
}

type filer interface {
	File() (*os.File, error)
	Close() error
}

func keep(t *testing.T, s filer, addr net.Addr) held {
	t.Helper()
	file, err := s.File()
	testkit.Must(t, err)
	testkit.Must(t, s.Close())
	t.Cleanup(func() { _ = file.Close() })
	return held{file, addr, fmt.Sprint("fd://", file.Fd())}
}
