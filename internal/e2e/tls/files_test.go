package tls_test

import (
	"bytes"
	"crypto/tls"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/tls/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptls"
)

func TestStartUpErrors(t *testing.T) {
	for want, spoil := range map[string]func(*fixture.Config){
		"listener given: tls: there is no certificate: set cert and key under tls: in the spec, or Config.GivenTLS": func(c *fixture.Config) {
			c.GivenTLS = nil
		},
		"listener given: tls: there is no certificate":                 func(c *fixture.Config) { c.GivenTLS = new(tls.Config) },
		"listener files: tls: open key.pem: no such file or directory": func(*fixture.Config) { _ = os.Remove("key.pem") },
		"cert.pem and key.pem: tls: private key does not match":        func(*fixture.Config) { write(t, "key.pem", clientPair.Key) },
		"cert.pem is empty, or not in PEM format":                      func(*fixture.Config) { write(t, "cert.pem", []byte("\x30\x82")) },
		"cert.pem has a PEM block that is damaged or cut short":        func(*fixture.Config) { write(t, "cert.pem", serverPair.Cert, authority.PEM[:99]) },
		"client upstream: tls: ca.pem holds no certificate":            func(*fixture.Config) { write(t, "ca.pem", clientPair.Key) },
	} {
		t.Run(want, func(t *testing.T) {
			_, config := configure(t, Hooks{}, []func(*fixture.Config){spoil})
			testkit.NoLeaks(t)
			s, err := fixture.New(config)
			testkit.Must(t, err)
			says(t, s.Start(), want)
			testkit.Receive(t, "Done", s.Done())
		})
	}
}

func TestClientAuthNeedsACA(t *testing.T) {
	p := looptls.Listener(looptls.Options{Config: givenTLS, Field: "TLS", ClientAuth: tls.RequireAndVerifyClientCert})
	says(t, p.Start(slog.Default()), "client_auth has no CA to verify clients with: set client_ca in the spec, or ClientCAs in Config.TLS")
}

func TestConfigOverridesTheFiles(t *testing.T) {
	s := start(t, Hooks{}, func(c *fixture.Config) {
		c.FilesTLS, c.MutualTLS, c.StrictTLS, c.OptionalTLS = givenTLS, givenTLS, givenTLS, &tls.Config{ClientCAs: stranger.Pool, Certificates: givenTLS.Certificates}
		c.LinesTLS, c.WebTLS = givenTLS, givenTLS
		testkit.Must(t, os.Remove("cert.pem")) // so it is not even read
	})
	equal(t, "the certificate", dial(t, s.FilesAddr(), trusting(0)).serverName(), "from the Config")

	// What it leaves unset still holds.
	says(t, dial(t, s.MutualAddr(), trusting(0)).refusal(), "certificate required")
	says(t, dial(t, s.StrictAddr(), trusting(tls.VersionTLS12)).refusal(), "protocol version not supported")
	equal(t, "the caller's is untouched", givenTLS.ClientAuth, tls.NoClientCert)

	config := trusting(0)
	config.Certificates = stranger.Issue("stranger").Certificates()
	dial(t, s.OptionalAddr(), config).ping()
}

func TestFilesFromWindows(t *testing.T) {
	s := start(t, Hooks{}, func(*fixture.Config) {
		write(t, "cert.pem", []byte("\uFEFF"), bytes.ReplaceAll(serverPair.Cert, []byte("\n"), []byte("\r\n")))
	})
	equal(t, "the certificate", dial(t, s.FilesAddr(), trusting(0)).serverName(), "from the files")
}

func TestReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := simulate(t, Hooks{})
		expect := func(name string, warnings int) {
			t.Helper()
			for range 2 {
				n.Advance(time.Second)
				equal(t, "the certificate", over(t, n.Dial().Conn(), trusting(0)).serverName(), name)
			}
			equal(t, "the warnings", strings.Count(s.log.String(), "cannot reload"), warnings)
		}
		old, renewed := over(t, n.Dial().Conn(), trusting(0)), authority.Issue("renewed")
		old.ping()

		write(t, "cert.pem", renewed.Cert)
		n.Advance(10 * time.Second)
		equal(t, "it looked while idle", strings.Contains(s.log.String(), "reload"), false)
		expect("from the files", 1) // the key does not match yet

		write(t, "key.pem", renewed.Key)
		write(t, "cert.pem", renewed.Cert, authority.PEM[:200])
		expect("from the files", 2)

		testkit.Must(t, os.Remove("cert.pem"))
		expect("from the files", 3)

		write(t, "cert.pem", renewed.Cert, authority.PEM)
		expect("renewed", 3)
		equal(t, "the reloads", strings.Count(s.log.String(), "reloaded the TLS files"), 1)
		old.ping()
	})
}

func TestReloadOfTheClientCA(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := simulate(t, Hooks{})
		known, unknown := trusting(0), trusting(0)
		known.Certificates, unknown.Certificates = clientPair.Certificates(), stranger.Issue("stranger").Certificates()
		known.ClientSessionCache = tls.NewLRUClientSessionCache(1) // a ticket must not outlive its CA
		over(t, n.DialTo(s.MutualAddr()).Conn(), known).ping()

		write(t, "ca.pem", stranger.PEM)
		n.Advance(time.Second)
		over(t, n.DialTo(s.MutualAddr()).Conn(), unknown).ping()
		says(t, over(t, n.DialTo(s.MutualAddr()).Conn(), known).refusal(), "certificate required")
	})
}
