package tls_test

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"log/slog"
	"os"

	"github.com/loopgen/loopgen/internal/e2e/tls/fixture"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptls"
)

func Example_state() {
	onOpen := func(c loop.Conn[[]byte]) error {
		defer c.Close(nil)
		state, _ := looptls.State(c)
		return c.Write([]byte("we speak " + state.NegotiatedProtocol))
	}

	// Package fixture is a generated server, with a field in Config for each tls.
	authority := testcert.NewAuthority()
	ours := &tls.Config{
		Certificates: authority.Issue("server").Certificates(), NextProtos: []string{"chat/2"},
		RootCAs: authority.Pool, ClientCAs: authority.Pool,
	}
	srv, err := fixture.New(fixture.Config{
		FilesTLS: ours, GivenTLS: ours, MutualTLS: ours, OptionalTLS: ours, StrictTLS: ours,
		LinesTLS: ours, WebTLS: ours, UpstreamTLS: ours, NamedTLS: ours,
		Hooks: &fixture.Hooks{Open: onOpen}, Logger: slog.New(slog.DiscardHandler),
	})
	if err == nil {
		err = srv.Start()
	}
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = srv.Shutdown(context.Background()) }()

	c, err := tls.Dial("tcp", srv.FilesAddr().String(), &tls.Config{RootCAs: authority.Pool, ServerName: "localhost", NextProtos: []string{"chat/2"}})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = c.Close() }()
	_, _ = io.Copy(os.Stdout, c)
	// Output: we speak chat/2
}
