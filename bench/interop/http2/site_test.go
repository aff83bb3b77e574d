//go:build interop

// Package http2_test sets h2spec, curl, nghttp2's programs and Chromium against codec: http.
package http2_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/http2/server"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

// A site is one listener of a running server.
type site struct {
	*server.Shared
	addr   *net.TCPAddr
	url    string
	secure bool
	caFile string
	cert   tls.Certificate
}

func start(t *testing.T, secure bool) site {
	authority := testcert.NewAuthority()
	certificates := authority.Issue("localhost").Certificates()
	shared := &server.Shared{Events: make(chan string, 1), Abandoned: make(chan error, 1)}
	running, err := server.New(server.Config{
		Logger:    testkit.NewLog(t).Logger(),
		SecureTLS: &tls.Config{Certificates: certificates},
		Shared:    shared,
	})
	testkit.Must(t, err)
	testkit.Start(t, running)

	scheme, addr := "http://", running.PlainAddr()
	if secure {
		scheme, addr = "https://", running.SecureAddr()
	}
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	testkit.WriteFile(t, caFile, authority.PEM)
	return site{shared, addr.(*net.TCPAddr), scheme + addr.String(), secure, caFile, certificates[0]}
}

// withAndWithoutTLS runs test on a new server for each.
func withAndWithoutTLS(t *testing.T, test func(*testing.T, site)) {
	t.Run("plain", func(t *testing.T) { test(t, start(t, false)) })
	t.Run("TLS", func(t *testing.T) { test(t, start(t, true)) })
}

// lines is what /lines sends.
func lines(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintln(&text, "line", i+1)
	}
	return text.String()
}

// tempFile returns the path of a new file with that content.
func tempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "body")
	testkit.WriteFile(t, path, []byte(content))
	return path
}
