//go:build interop

// Package grpc_test sets gRPC's clients, test suites and middleware against generated servers.
package grpc_test

import (
	"crypto/tls"
	"net"
	"path/filepath"
	"testing"

	orcagrpc "github.com/cncf/xds/go/xds/service/orca/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/encoding/gzip" // which a server has only if its program asks
	"google.golang.org/grpc/interop"

	"github.com/loopgen/loopgen/bench/interop/grpc/server"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/loopgrpc"
)

// An endpoint is one listener of a running server.
type endpoint struct {
	addr   *net.TCPAddr
	caFile string // empty without TLS
}

// start serves grpc-go's own test service, unless parts has another.
func start(t *testing.T, secure bool, parts server.Parts, options loopgrpc.Options) endpoint {
	if parts.Test == nil {
		parts.Test = interop.NewTestServer()
	}
	if parts.Load == nil {
		parts.Load = orcagrpc.UnimplementedOpenRcaServiceServer{}
	}
	authority := testcert.NewAuthority()
	s, err := server.New(server.Config{
		Logger:    testkit.NewLog(t).Logger(),
		SecureTLS: &tls.Config{Certificates: authority.Issue("localhost").Certificates()},
		Parts:     &parts,
		GRPC:      options,
	})
	testkit.Must(t, err)
	testkit.Start(t, s)
	if !secure {
		return endpoint{addr: s.PlainAddr().(*net.TCPAddr)}
	}
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	testkit.WriteFile(t, caFile, authority.PEM)
	return endpoint{s.SecureAddr().(*net.TCPAddr), caFile}
}

func withAndWithoutTLS(t *testing.T, test func(t *testing.T, secure bool)) {
	t.Run("plain", func(t *testing.T) { test(t, false) })
	t.Run("TLS", func(t *testing.T) { test(t, true) })
}

// dial returns a client of grpc-go without TLS.
func dial(t *testing.T, addr net.Addr, options ...grpc.DialOption) *grpc.ClientConn {
	options = append(options, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	c, err := grpc.NewClient("passthrough:///"+addr.String(), options...)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, c.Close()) })
	return c
}
